//! The synchronous step that every command shares: a frame in, a detection out.

use crate::events::{CameraState, Event, EventKind, Health, Objects, Reporter, Tracker};
use crate::frame::{BitMask, Picture, Range, Size, Stamp};
use crate::lighting::Cause;
use crate::mask::{Blob, Blobs, Polygon, Zone, polygon_mask};
use crate::model::{self, Background, Laps, Model, ModelError, ModelKind, ModelSettings, Segmentation, Step};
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

impl Settings {
    /// The defaults, with another model.
    pub fn for_model(kind: ModelKind) -> Self {
        Self { model: ModelSettings { kind, ..ModelSettings::default() }, ..Self::default() }
    }

    /// The factor on all thresholds: 2 at sensitivity 0, and a half at 100.
    fn tolerance(&self) -> f32 {
        ((50.0 - self.sensitivity) / 50.0).exp2()
    }
}

/// What was found in one frame.
#[derive(Clone, Debug, Default)]
pub struct Detection {
    pub stamp: Stamp,
    /// A damaged frame repeats the masks of the frame before.
    pub masks: Segmentation,
    /// Every connected part of the foreground, whether or not it counts as motion.
    pub blobs: Vec<Blob>,
    /// `Learning`, `Ready`, `Frozen` or `Covered`.
    pub state: CameraState,
    pub events: Vec<Event>,
    /// On the frame that judged a background from [`Pipeline::restore`]: whether it fitted and was adopted.
    pub restored: Option<bool>,
}

/// A background that waits for the next model.
enum Offer {
    /// From the model before, which has just been looking at this view.
    HandedOver(Background),
    /// From some earlier time.
    Saved(Background),
}

/// Background subtraction for one camera.
pub struct Pipeline {
    settings: Settings,
    workers: Workers,
    /// Of the last frame.
    format: Option<(Size, Range)>,
    model: Option<Box<dyn Model>>,
    offer: Option<Offer>,
    learn: bool,
    /// The ignored and private pixels, once they have been drawn.
    excluded: Option<BitMask>,
    blobs: Blobs,
    health: Health,
    tracker: Tracker,
    reporter: Reporter,
    laps: Laps,
    detection: Detection,
}

impl Pipeline {
    pub fn new(settings: Settings, workers: Workers) -> Self {
        Self {
            reporter: Reporter::new(&settings.zones),
            settings,
            workers,
            format: None,
            model: None,
            offer: None,
            learn: true,
            excluded: None,
            blobs: Blobs::default(),
            health: Health::default(),
            tracker: Tracker::default(),
            laps: Laps::default(),
            detection: Detection::default(),
        }
    }

    /// Analyses the next frame. A picture of a new size starts the learning again.
    pub fn process(&mut self, picture: &Picture, stamp: Stamp) -> Result<&Detection, ModelError> {
        self.laps.restart();
        let seconds = ((stamp.time - self.detection.stamp.time) as f32).clamp(0.001, 2.0);
        (self.detection.stamp, self.detection.restored, self.detection.masks.scene_change) = (stamp, None, None);
        self.follow_format(picture);
        if stamp.damaged {
            self.reporter.set_state(self.detection.state);
            self.reporter.observe(&Objects::default(), &self.detection.masks.foreground, seconds);
        } else {
            let was_frozen = self.health.is_frozen();
            self.health.look(picture.luma(), seconds);
            if self.health.is_frozen() && !was_frozen {
                self.tracker = Tracker::default();
            }
            self.laps.lap("health");
            self.segment(picture, seconds)?;
            self.blobs.label(&self.detection.masks.foreground);
            self.blobs.blobs().clone_into(&mut self.detection.blobs);
            self.laps.lap("blobs");
            self.interpret(picture, seconds);
        }
        self.detection.events.clear();
        self.detection.events.extend(self.reporter.drain(&self.settings.camera, stamp));
        self.laps.lap("events");
        Ok(&self.detection)
    }

    fn follow_format(&mut self, picture: &Picture) {
        let format = (picture.size(), picture.range());
        let before = self.format.replace(format);
        if before == Some(format) {
            return;
        }
        self.drop_model();
        if before.is_some_and(|(size, _)| size != picture.size()) {
            self.reporter.announce(EventKind::SceneChange { cause: Cause::Size });
        }
        let detection = &mut self.detection;
        (detection.masks, detection.state) = (Segmentation::new(picture.size()), CameraState::Learning);
        detection.blobs.clear();
        self.excluded = None;
    }

    fn segment(&mut self, picture: &Picture, seconds: f32) -> Result<(), ModelError> {
        if self.health.is_blank() {
            self.detection.masks.foreground.clear();
            self.detection.masks.shadow.clear();
            return Ok(());
        }
        let mut model = match self.model.take() {
            Some(model) => model,
            None => self.build_model(picture)?,
        };
        let (settings, masks) = (&self.settings, &mut self.detection.masks);
        let learn = self.learn && !self.health.is_frozen();
        let mut step =
            Step { seconds, learn, tolerance: settings.tolerance(), workers: &self.workers, laps: &mut self.laps };
        model.segment(picture, &mut step, masks)?;
        self.model = Some(model);
        if !settings.ignore.is_empty() || !settings.privacy.is_empty() {
            let polygons = settings.ignore.iter().chain(&settings.privacy);
            let excluded = self.excluded.get_or_insert_with(|| polygon_mask(polygons, picture.size()));
            masks.foreground.remove(excluded);
            masks.shadow.remove(excluded);
        }
        Ok(())
    }

    fn build_model(&mut self, first: &Picture) -> Result<Box<dyn Model>, ModelError> {
        let mut model = model::build(&self.settings.model, first)?;
        self.detection.masks = Segmentation::new(first.size());
        match self.offer.take() {
            Some(Offer::HandedOver(background)) if background.picture.size() == first.size() => {
                model.adopt(&background)
            }
            Some(Offer::Saved(background)) => {
                let (fits, camera) = (background.fits(first), &self.settings.camera);
                if fits {
                    model.adopt(&background);
                    tracing::info!("{camera}: the saved background still fits, and is restored");
                } else {
                    tracing::info!("{camera}: the saved background does not fit this view, so a new one is learned");
                }
                self.detection.restored = Some(fits);
            }
            _ => {}
        }
        Ok(model)
    }

    /// Works out the state and the events of a frame whose blobs are known.
    fn interpret(&mut self, picture: &Picture, seconds: f32) {
        let Self { detection, health, tracker, reporter, .. } = self;
        if let Some(cause) = detection.masks.scene_change {
            reporter.announce(EventKind::SceneChange { cause });
            health.forget_noise();
            if cause == Cause::View {
                *tracker = Tracker::default();
            }
        }
        let found: usize = detection.blobs.iter().map(|blob| blob.area as usize).sum();
        if !health.is_blank() && found < picture.size().area() / 5 {
            health.learn_detail(seconds);
        }
        let objects = if detection.masks.learning {
            &Objects::default()
        } else {
            tracker.update(&self.blobs, picture.luma(), detection.masks.shake, seconds, self.settings.tolerance())
        };
        if health.is_frozen() && !objects.moving.is_empty() {
            health.forget_noise();
        }
        detection.state = if health.is_covered() {
            CameraState::Covered
        } else if health.is_frozen() {
            CameraState::Frozen
        } else if detection.masks.learning {
            CameraState::Learning
        } else {
            CameraState::Ready
        };
        reporter.set_state(detection.state);
        if detection.state == CameraState::Ready {
            reporter.observe(objects, &detection.masks.foreground, seconds);
        }
    }

    fn drop_model(&mut self) {
        (self.model, self.health, self.tracker) = Default::default();
        self.reporter.end_motion();
    }

    /// Ends the motion that is under way. Call it when the stream ends or breaks off; frames may follow later.
    pub fn interrupt(&mut self) -> Vec<Event> {
        self.tracker = Tracker::default();
        self.reporter.end_motion();
        self.reporter.drain(&self.settings.camera, self.detection.stamp).collect()
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Changes the settings from the next frame on, keeping the learned background.
    pub fn reconfigure(&mut self, settings: Settings) {
        if settings.model != self.settings.model && self.model.is_some() {
            self.offer = self.background().filter(|_| !self.detection.masks.learning).map(Offer::HandedOver);
            self.model = None;
        }
        self.reporter.set_zones(&settings.zones);
        (self.settings, self.excluded) = (settings, None);
    }

    pub fn set_workers(&mut self, workers: Workers) {
        self.workers = workers;
    }

    /// Forgets the background. Motion that is under way ends with the next frame.
    pub fn relearn(&mut self) {
        self.drop_model();
        self.offer = None;
    }

    /// Freezes or resumes learning. While it is frozen, an object that stops stays foreground.
    pub fn set_learning(&mut self, learn: bool) {
        self.learn = learn;
    }

    /// The empty scene as it is known now, once there has been a frame.
    pub fn background(&self) -> Option<Background> {
        let Some((model, (size, range))) = self.model.as_ref().zip(self.format) else {
            return self.offer.as_ref().map(|(Offer::HandedOver(waiting) | Offer::Saved(waiting))| waiting.clone());
        };
        let mut background = Background::new(size, range);
        model.background(&mut background);
        Some(background)
    }

    /// Starts from a saved background, if the next frame shows the same view. [`Detection::restored`] tells.
    pub fn restore(&mut self, background: Background) {
        self.drop_model();
        self.offer = Some(Offer::Saved(background));
    }

    /// Where the time of the last frame went.
    pub fn laps(&self) -> &Laps {
        &self.laps
    }

    /// The memory that the model holds between frames.
    pub fn state_bytes(&self) -> usize {
        self.model.as_ref().map_or(0, |model| model.state_bytes())
    }
}
