//! What a pipeline is told to detect.

use crate::events::Line;
use crate::mask::{Polygon, Zone};
use crate::model::{ModelKind, ModelSettings};

/// Everything that decides what a pipeline detects.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The name in its events.
    pub camera: String,
    pub model: ModelSettings,
    /// From 0 to 100. Higher finds fainter and smaller things.
    pub sensitivity: f32,
    pub zones: Vec<Zone>,
    pub lines: Vec<Line>,
    /// A visit ends when nothing has been present for this long.
    pub visit_gap_seconds: f32,
    /// Areas that are never foreground.
    pub ignore: Vec<Polygon>,
    /// Areas that are never foreground, and are blanked in every picture that is published.
    pub privacy: Vec<Polygon>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            camera: "camera".into(),
            model: ModelSettings::default(),
            sensitivity: 50.0,
            zones: Vec::new(),
            lines: Vec::new(),
            visit_gap_seconds: 10.0,
            ignore: Vec::new(),
            privacy: Vec::new(),
        }
    }
}

impl Settings {
    /// The defaults, with another model.
    pub fn for_model(kind: ModelKind) -> Self {
        Self { model: ModelSettings { kind, ..ModelSettings::default() }, ..Self::default() }
    }

    /// The factor on all thresholds: 2 at sensitivity 0, and a half at 100.
    pub(super) fn tolerance(&self) -> f32 {
        ((50.0 - self.sensitivity) / 50.0).exp2()
    }
}
