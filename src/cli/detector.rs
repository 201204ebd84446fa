//! The options that say what to look for in a recording, and how.

use std::path::{Path, PathBuf};

use super::UsageError;
use crate::capture::{Options, Source};
use crate::config::{CameraConfig, Config};
use crate::events::Line;
use crate::frame::Size;
use crate::mask::{Polygon, Zone, polygon_mask};
use crate::model::ModelKind;
use crate::pipeline::Settings;

#[derive(clap::Args)]
pub struct DetectorArgs {
    /// Take the name, model, sensitivity, areas and lines of a camera in this file
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Which camera of the file [default: the only one, or the one whose source is the input]
    #[arg(long, value_name = "NAME", requires = "config")]
    camera: Option<String>,
    /// The background model
    #[arg(long, value_name = "NAME")]
    model: Option<ModelKind>,
    /// From 0 to 100; higher finds fainter and smaller things [default: 50]
    #[arg(long, value_name = "S", value_parser = |text: &str| number_in(text, 0.0, 100.0))]
    sensitivity: Option<f64>,
    /// A named area, in fractions of the width and height: two opposite corners of a box, or those of a polygon
    #[arg(long, value_name = "NAME=X,Y,X,Y...", value_parser = zone)]
    zone: Vec<Zone>,
    /// An area in which nothing counts, with corners as for a zone
    #[arg(long, value_name = "X,Y,X,Y...", value_parser = polygon)]
    ignore: Vec<Polygon>,
    /// A named line whose crossings are counted, from one end to the other
    #[arg(long, value_name = "NAME=X,Y,X,Y", value_parser = line)]
    line: Vec<Line>,
    /// A visit ends when nothing has been present for this long [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = |text: &str| number_in(text, 0.0, 3600.0))]
    visit_gap: Option<f64>,
    /// The true frame rate, in place of the input's own [default for a folder of images: 25]
    #[arg(long, value_name = "RATE", value_parser = |text: &str| number_in(text, 0.001, 1000.0))]
    fps: Option<f64>,
}

impl DetectorArgs {
    /// The camera of the configuration, if there is one, with the other options laid over it.
    pub fn resolve(&self, input: &Source) -> Result<(Settings, Options), UsageError> {
        let path = if let Source::Path(path) = input { Some(path.as_path()) } else { None };
        let (mut settings, fps) = match (self.camera(path)?, path.and_then(Path::file_stem)) {
            // The rate that is asked of a camera says nothing about a video.
            (Some(camera), _) if camera.source.is_live() && !path.is_some_and(Path::is_dir) => (camera.settings, None),
            (Some(camera), _) => (camera.settings, camera.options.fps),
            (None, Some(name)) => (Settings { camera: name.to_string_lossy().into(), ..Settings::default() }, None),
            (None, None) => (Settings::default(), None),
        };
        settings.model.kind = self.model.unwrap_or(settings.model.kind);
        settings.sensitivity = self.sensitivity.map_or(settings.sensitivity, |sensitivity| sensitivity as f32);
        settings.visit_gap_seconds = self.visit_gap.map_or(settings.visit_gap_seconds, |seconds| seconds as f32);
        settings.ignore.extend_from_slice(&self.ignore);
        add_named(&mut settings.zones, &self.zone, |zone| &zone.name)?;
        add_named(&mut settings.lines, &self.line, |line| &line.name)?;
        Ok((settings, Options { fps: self.fps.or(fps), ..Options::default() }))
    }

    fn camera(&self, input: Option<&Path>) -> Result<Option<CameraConfig>, UsageError> {
        let Some(path) = &self.config else { return Ok(None) };
        let mut cameras = Config::load_for_recordings(path).map_err(UsageError::new)?.cameras;
        let input = input.and_then(|input| input.canonicalize().ok());
        let plays_input = |camera: &CameraConfig| match &camera.source {
            Source::Path(file) => input.is_some() && file.canonicalize().ok() == input,
            _ => false,
        };
        let names: Vec<_> = cameras.iter().map(|camera| camera.name().to_owned()).collect();
        match &self.camera {
            Some(name) => cameras.retain(|camera| camera.name() == name),
            None if cameras.len() > 1 => cameras.retain(plays_input),
            None => return Ok(cameras.pop()),
        }
        match cameras.len() {
            1 => Ok(cameras.pop()),
            _ => Err(UsageError(format!("{}: expected --camera to name one of {names:?}", path.display()))),
        }
    }
}

fn add_named<T: Clone>(known: &mut Vec<T>, more: &[T], name: impl Fn(&T) -> &String) -> Result<(), UsageError> {
    for new in more {
        if known.iter().any(|old| name(old) == name(new)) {
            return Err(UsageError(format!("{:?} is taken, expected a name of its own", name(new))));
        }
        known.push(new.clone());
    }
    Ok(())
}

pub fn number_in(text: &str, low: f64, high: f64) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number| (low..=high).contains(number));
    number.ok_or(format!("expected a number from {low} to {high}"))
}

fn points(text: &str) -> Result<Vec<[f32; 2]>, String> {
    let fractions = text.split(',').map(|part| Ok(number_in(part, 0.0, 1.0)? as f32));
    match fractions.collect::<Result<Vec<_>, String>>().as_deref().map(<[_]>::as_chunks) {
        Ok((points, [])) => Ok(points.into()),
        _ => Err("expected pairs of x and y, as fractions of the width and height from 0 to 1".into()),
    }
}

fn polygon(text: &str) -> Result<Polygon, String> {
    let corners = match points(text)?[..] {
        [[left, top], [right, bottom]] => vec![[left, top], [right, top], [right, bottom], [left, bottom]],
        ref corners => corners.into(),
    };
    let area = polygon_mask([&corners], Size::new(1000, 1000)).count();
    if area > 0 { Ok(corners) } else { Err("the corners enclose nothing".into()) }
}

fn named(text: &str) -> Result<(String, &str), String> {
    let parts = text.rsplit_once('=').filter(|(name, _)| !name.trim().is_empty());
    parts.map(|(name, rest)| (name.trim().into(), rest)).ok_or("expected a name and = before the numbers".into())
}

fn zone(text: &str) -> Result<Zone, String> {
    let (name, corners) = named(text)?;
    Ok(Zone { name, polygon: polygon(corners)? })
}

fn line(text: &str) -> Result<Line, String> {
    let (name, ends) = named(text)?;
    match points(ends)?[..] {
        [from, to] if from != to => Ok(Line { name, from, to }),
        _ => Err("expected two different points".into()),
    }
}
