//! The synchronous step that every command shares: a frame in, a detection out.

use crate::events::{CameraState, Event};
use crate::frame::{Picture, Range, Size, Stamp};
use crate::mask::{Blob, Blobs, Polygon, Zone};
use crate::model::{self, Background, Laps, Model, ModelError, ModelSettings, Segmentation, Step};
use crate::workers::Workers;

/// Everything that decides what a pipeline detects.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The name in its events.
    pub camera: String,
    pub model: ModelSettings,
    /// From 0 to 100. Higher finds fainter and smaller things.
    pub sensitivity: f32,
    pub zones: Vec<Zone>,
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
            ignore: Vec::new(),
            privacy: Vec::new(),
        }
    }
}

/// What was found in one frame.
#[derive(Clone, Debug, Default)]
pub struct Detection {
    pub stamp: Stamp,
    pub masks: Segmentation,
    pub blobs: Vec<Blob>,
    /// `Learning`, `Ready`, `Frozen` or `Covered`.
    pub state: CameraState,
    pub events: Vec<Event>,
}

/// Background subtraction for one camera.
pub struct Pipeline {
    settings: Settings,
    workers: Workers,
    model: Option<(Box<dyn Model>, Size, Range)>,
    offered: Option<Background>,
    learn: bool,
    blobs: Blobs,
    laps: Laps,
    detection: Detection,
}

impl Pipeline {
    pub fn new(settings: Settings, workers: Workers) -> Self {
        Self {
            settings,
            workers,
            model: None,
            offered: None,
            learn: true,
            blobs: Blobs::default(),
            laps: Laps::default(),
            detection: Detection::default(),
        }
    }

    /// Analyses the next frame. A picture of a new size starts the learning again.
    pub fn process(&mut self, picture: &Picture, stamp: Stamp) -> Result<&Detection, ModelError> {
        self.laps.restart();
        let seconds = ((stamp.time - self.detection.stamp.time) as f32).clamp(0.001, 2.0);
        let format = (picture.size(), picture.range());
        let (model, ..) = match &mut self.model {
            Some(current) if (current.1, current.2) == format => current,
            slot => {
                let mut model = model::build(&self.settings.model, picture)?;
                if let Some(background) = self.offered.take().filter(|offered| offered.picture.size() == format.0) {
                    model.adopt(&background);
                }
                self.detection.masks = Segmentation::new(format.0);
                slot.insert((model, format.0, format.1))
            }
        };
        let tolerance = ((50.0 - self.settings.sensitivity) / 50.0).exp2();
        let mut step = Step { seconds, learn: self.learn, tolerance, workers: &self.workers, laps: &mut self.laps };
        let detection = &mut self.detection;
        detection.masks.scene_change = None;
        model.segment(picture, &mut step, &mut detection.masks)?;
        self.blobs.label(&detection.masks.foreground);
        self.blobs.blobs().clone_into(&mut detection.blobs);
        detection.stamp = stamp;
        detection.state = if detection.masks.learning { CameraState::Learning } else { CameraState::Ready };
        self.laps.lap("blobs");
        Ok(&self.detection)
    }

    /// Ends the motion that is under way. Call it when the stream ends or breaks off; frames may follow later.
    pub fn interrupt(&mut self) -> Vec<Event> {
        Vec::new()
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes the settings from the next frame on, keeping the learned background.
    pub fn reconfigure(&mut self, settings: Settings) {
        if settings.model != self.settings.model {
            self.offered = self.background();
            self.model = None;
        }
        self.settings = settings;
    }

    /// Forgets the background.
    pub fn relearn(&mut self) {
        (self.model, self.offered) = (None, None);
    }

    /// Freezes or resumes learning. While it is frozen, an object that stops stays foreground.
    pub fn set_learning(&mut self, learn: bool) {
        self.learn = learn;
    }

    /// The empty scene as it is known now, once there has been a frame.
    pub fn background(&self) -> Option<Background> {
        let Some((model, size, range)) = &self.model else { return self.offered.clone() };
        let mut background = Background::new(*size, *range);
        model.background(&mut background);
        Some(background)
    }

    /// Starts from a saved background, if the next frame shows the same scene.
    pub fn restore(&mut self, background: Background) {
        (self.model, self.offered) = (None, Some(background));
    }

    /// Where the time of the last frame went.
    pub fn laps(&self) -> &Laps {
        &self.laps
    }

    /// The memory that the model holds between frames.
    pub fn state_bytes(&self) -> usize {
        self.model.as_ref().map_or(0, |(model, ..)| model.state_bytes())
    }
}
