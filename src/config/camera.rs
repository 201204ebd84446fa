//! The `[[camera]]` tables.

use super::areas;
use super::error::Result;
use super::login::login;
use super::table::Table;
use crate::capture::{Options, Source, Transport};
use crate::frame::{MAX_SIDE, Size};
use crate::model::{ModelKind, ModelSettings, ReferencePicture};
use crate::pipeline::Settings;
use crate::signal::demix::Estimator;

pub const MAX_CAMERAS: usize = 128;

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
    "visit_gap_seconds",
    "clips",
    "clip_source",
    "zone",
    "line",
    "ignore",
    "privacy",
];

#[derive(Clone, Debug, PartialEq)]
pub struct CameraConfig {
    pub source: Source,
    pub options: Options,
    pub settings: Settings,
    /// Whether a video of each visit is kept.
    pub clips: bool,
    /// What clips are made from, if that is not `source`.
    pub clip_source: Option<Source>,
}

impl CameraConfig {
    pub fn name(&self) -> &str {
        &self.settings.camera
    }
}

pub(super) fn all(
    root: &Table,
    has_history: bool,
    usual_source: Option<Source>,
    state_dir: &std::path::Path,
) -> Result<Vec<CameraConfig>> {
    let mut cameras: Vec<CameraConfig> = Vec::new();
    for table in root.tables("camera", KEYS, MAX_CAMERAS)? {
        let name = table.name(cameras.iter().map(CameraConfig::name))?;
        let source = source(&table, usual_source.clone())?;
        let clips = table.flag("clips")?.unwrap_or(false);
        if clips && !has_history {
            return Err(table.error("clips", "cannot be kept without visits, and history.enabled is false"));
        }
        cameras.push(CameraConfig {
            options: Options { certificates: Some(state_dir.join("certificates")), ..options(&table)? },
            settings: settings(&table, name)?,
            clips,
            clip_source: clip_source(&table, &source)?,
            source,
        });
    }
    Ok(cameras)
}

fn source(table: &Table, usual: Option<Source>) -> Result<Source> {
    let source = source_at(table, "source")?.or(usual).ok_or_else(|| table.missing("source"))?;
    match (source, login(table)?) {
        (source @ Source::Network(_), (username, password)) => Ok(source.with_login(username, password)),
        (source, (None, None)) => Ok(source),
        _ => Err(table.error("source", "has a login but is no URL, expected one such as rtsp://host/path")),
    }
}

/// A URL with no login of its own takes the camera's, if it is on the same host.
fn clip_source(table: &Table, camera: &Source) -> Result<Option<Source>> {
    Ok(source_at(table, "clip_source")?.map(|source| match (&source, camera) {
        (Source::Network(own), Source::Network(camera))
            if (own.username(), own.password()) == (None, None)
                && own.host_name().eq_ignore_ascii_case(camera.host_name()) =>
        {
            source.with_login(camera.username().map(String::from), camera.password().cloned())
        }
        _ => source,
    }))
}

fn source_at(table: &Table, key: &str) -> Result<Option<Source>> {
    let Some(text) = table.text(key)? else { return Ok(None) };
    match Source::parse(text).map_err(|error| table.error(key, format!("is not valid: {error}")))? {
        Source::Stdin => Err(table.error(key, "is standard input, expected a URL, a device or a file")),
        Source::Path(path) => Ok(Some(Source::Path(table.folder.join(path)))),
        live => Ok(Some(live)),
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
    let timeout = table.seconds("timeout_seconds", 1.0..=600.0)?.unwrap_or(usual.read_timeout);
    let transport = match table.choice("transport", &["tcp", "udp"])? {
        Some("udp") => Transport::Udp,
        _ => Transport::Tcp,
    };
    Ok(Options {
        max_height: table.whole("max_height", 32..=MAX_SIDE as i64)?,
        max_fps: table.number("max_fps", 0.1..=1000.0)?,
        hardware_decoding: table.flag("hardware_decoding")?.unwrap_or(usual.hardware_decoding),
        transport,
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
    model.kind = table.choice("model", ModelKind::ALL)?.unwrap_or(model.kind);
    model.components = table.whole("components", 1..=ModelSettings::MAX_COMPONENTS as i64)?.unwrap_or(model.components);
    model.estimator = table.choice("estimator", Estimator::ALL)?.unwrap_or(model.estimator);
    let reference = table.path("reference")?.map(|path| ReferencePicture::read(&path)).transpose();
    model.reference = reference.map_err(|error| table.error("reference", format!("is not usable: {error}")))?;
    model.denoise = table.flag("denoise")?.or(model.denoise);
    model.follow_light = table.flag("follow_light")?.unwrap_or(model.follow_light);
    settings.sensitivity = table.number("sensitivity", 0.0..=100.0)?.map_or(settings.sensitivity, |level| level as f32);
    let gap = table.number("visit_gap_seconds", 0.0..=3600.0)?;
    settings.visit_gap_seconds = gap.map_or(settings.visit_gap_seconds, |seconds| seconds as f32);
    (settings.zones, settings.lines) = (areas::zones(table)?, areas::lines(table)?);
    (settings.ignore, settings.privacy) = (areas::unnamed(table, "ignore")?, areas::unnamed(table, "privacy")?);
    Ok(settings)
}
