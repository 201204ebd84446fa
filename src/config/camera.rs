//! The `[[camera]]` tables.

use std::time::Duration;

use clap::ValueEnum;
use toml_edit::{Item, Value};

use super::services::login;
use super::table::{Result, Table, number};
use crate::capture::{Options, Source, Transport};
use crate::frame::{MAX_SIDE, Size};
use crate::mask::{Polygon, Zone};
use crate::model::{ModelKind, ModelSettings, ReferencePicture};
use crate::pipeline::Settings;
use crate::signal::demix::Estimator;

pub const MAX_CAMERAS: usize = 128;
/// Of each kind, on one camera.
pub const MAX_AREAS: usize = 32;
pub const MAX_CORNERS: usize = 256;
pub const MAX_NAME_LETTERS: usize = 64;

pub(super) const KEYS: &[&str] = &[
    "name",
    "source",
    "username",
    "password",
    "password_file",
    "model",
    "sensitivity",
    "components",
    "reference",
    "estimator",
    "follow_light",
    "denoise",
    "max_height",
    "max_fps",
    "transport",
    "timeout_seconds",
    "hardware_decoding",
    "webcam_format",
    "webcam_size",
    "fps",
    "zone",
    "ignore",
    "privacy",
];

#[derive(Clone, Debug, PartialEq)]
pub struct CameraConfig {
    pub source: Source,
    pub options: Options,
    pub settings: Settings,
}

impl CameraConfig {
    pub fn name(&self) -> &str {
        &self.settings.camera
    }
}

pub(super) fn all(root: &Table) -> Result<Vec<CameraConfig>> {
    let mut cameras: Vec<CameraConfig> = Vec::new();
    for table in root.tables("camera", KEYS, MAX_CAMERAS)? {
        let name = name(&table, cameras.iter().map(CameraConfig::name))?;
        let (source, options) = (source(&table)?, options(&table)?);
        cameras.push(CameraConfig { source, options, settings: settings(&table, name)? });
    }
    Ok(cameras)
}

fn name<'a>(table: &Table, mut taken: impl Iterator<Item = &'a str>) -> Result<String> {
    // A browser would read a name of dots alone as a step in the path of a URL.
    let is_name = |name: &&str| {
        (1..=MAX_NAME_LETTERS).contains(&name.chars().count())
            && !name.contains(char::is_control)
            && !matches!(*name, "." | "..")
    };
    let expected = format!("1 to {MAX_NAME_LETTERS} characters on one line, and not . or ..");
    let name = table.parsed("name", &expected, |text| Some(text.trim()).filter(is_name))?;
    match name.ok_or_else(|| table.missing("name"))? {
        name if taken.any(|other| other == name) => {
            Err(table.error("name", format!("{name:?} is taken, expected a name of its own")))
        }
        name => Ok(name.into()),
    }
}

fn source(table: &Table) -> Result<Source> {
    let text = table.text("source")?.ok_or_else(|| table.missing("source"))?;
    let (username, password) = login(table)?;
    match Source::parse(text).map_err(|error| table.error("source", format!("is not valid: {error}")))? {
        source @ Source::Network(_) => Ok(source.with_login(username, password)),
        _ if username.is_some() || password.is_some() => {
            Err(table.error("source", "has a login but is no URL, expected one such as rtsp://host/path"))
        }
        Source::Stdin => Err(table.error("source", "is standard input, expected a URL, a device or a file")),
        Source::Path(path) => Ok(Source::Path(table.folder.join(path))),
        webcam => Ok(webcam),
    }
}

fn options(table: &Table) -> Result<Options> {
    let usual = Options::default();
    let size = |text: &str| {
        let (width, height) = text.split_once(['x', 'X', '×'])?;
        let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
        Some(Size::new(side(width)?, side(height)?))
    };
    let format = |text: &str| {
        let is_word = !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        is_word.then(|| text.to_ascii_lowercase())
    };
    let timeout = table.number("timeout_seconds", 1.0..=600.0)?.map_or(usual.read_timeout, Duration::from_secs_f64);
    Ok(Options {
        max_height: table.whole("max_height", 32..=MAX_SIDE as i64)?,
        max_fps: table.number("max_fps", 0.1..=1000.0)?,
        hardware_decoding: table.flag("hardware_decoding")?.unwrap_or(usual.hardware_decoding),
        transport: table.choice("transport", &names::<Transport>())?.unwrap_or(usual.transport),
        fps: table.number("fps", 0.1..=1000.0)?,
        webcam_format: table.parsed("webcam_format", "a name such as \"mjpeg\" or \"yuyv422\"", format)?,
        webcam_size: table.parsed("webcam_size", "a size such as \"1280x720\"", size)?,
        open_timeout: usual.open_timeout.max(timeout),
        read_timeout: timeout,
        ..usual
    })
}

fn settings(table: &Table, camera: String) -> Result<Settings> {
    let mut settings = Settings { camera, ..Settings::default() };
    let model = &mut settings.model;
    model.kind = table.choice("model", &names::<ModelKind>())?.unwrap_or(model.kind);
    model.components = table.whole("components", 1..=ModelSettings::MAX_COMPONENTS as i64)?.unwrap_or(model.components);
    model.estimator = table.choice("estimator", &names::<Estimator>())?.unwrap_or(model.estimator);
    let reference = table.path("reference")?.map(|path| ReferencePicture::read(&path)).transpose();
    model.reference = reference.map_err(|error| table.error("reference", format!("is not usable: {error}")))?;
    model.denoise = table.flag("denoise")?.or(model.denoise);
    model.follow_light = table.flag("follow_light")?.unwrap_or(model.follow_light);
    settings.sensitivity = table.number("sensitivity", 0.0..=100.0)?.map_or(settings.sensitivity, |level| level as f32);
    for zone in table.tables("zone", &["name", "polygon"], MAX_AREAS)? {
        let name = name(&zone, settings.zones.iter().map(|zone| zone.name.as_str()))?;
        settings.zones.push(Zone { name, polygon: polygon(&zone)? });
    }
    let areas = |key| table.tables(key, &["polygon"], MAX_AREAS)?.iter().map(polygon).collect::<Result<_>>();
    (settings.ignore, settings.privacy) = (areas("ignore")?, areas("privacy")?);
    Ok(settings)
}

fn names<T: ValueEnum>() -> Vec<(String, T)> {
    let named = |value: &T| Some((value.to_possible_value()?.get_name().into(), value.clone()));
    T::value_variants().iter().filter_map(named).collect()
}

fn polygon(table: &Table) -> Result<Polygon> {
    let expected = format!("3 to {MAX_CORNERS} corners, each [x, y] in fractions of the width and height from 0 to 1");
    let refuse = |finding: String| Err(table.error("polygon", format!("{finding}, expected {expected}")));
    let item = table.get("polygon", &expected, |item| item.is_array().then_some(item))?;
    let Some(corners) = corners(item.ok_or_else(|| table.missing("polygon"))?) else {
        return refuse("holds something other than pairs of numbers".into());
    };
    if !(3..=MAX_CORNERS).contains(&corners.len()) {
        return refuse(format!("has {} corners", corners.len()));
    }
    if let Some(corner) = corners.iter().find(|corner| !corner.iter().all(|part| (0.0..=1.0).contains(part))) {
        return refuse(format!("has the corner {corner:?}"));
    }
    let [x, y] = corners[0];
    let turns =
        |pair: &[[f32; 2]]| ((pair[0][0] - x) * (pair[1][1] - y) - (pair[1][0] - x) * (pair[0][1] - y)).abs() > 1e-7;
    if corners.windows(2).any(turns) { Ok(corners) } else { refuse("has all its corners on one line".into()) }
}

pub(super) fn corners(item: &Item) -> Option<Polygon> {
    let corner = |corner: &Value| {
        let parts = corner.as_array()?.iter().map(|part| Some(number(part)? as f32));
        parts.collect::<Option<Vec<_>>>()?.try_into().ok()
    };
    item.as_array()?.iter().map(corner).collect()
}
