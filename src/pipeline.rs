//! The synchronous step that every command shares: a frame in, a detection out.

use crate::events::{CameraState, Condition, Event, Line, Observation, Observer, TrackedObject, Visit};
use crate::frame::{BitMask, Picture, Range, Size, Stamp};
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
    /// What has arrived and is still there, moving or not.
    pub objects: Vec<TrackedObject>,
    /// The names of the zones that hold an object.
    pub occupied: Vec<String>,
    /// The visit that is under way, so far.
    pub visit: Option<Visit>,
    /// No earlier frame of the visit shows its subject as well.
    pub is_best_frame: bool,
    /// `Learning`, `Ready`, `Frozen` or `Covered`, or `Stalled` while all frames are damaged.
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
    observer: Observer,
    laps: Laps,
    detection: Detection,
}

impl Pipeline {
    pub fn new(settings: Settings, workers: Workers) -> Self {
        let mut observer = Observer::default();
        observer.configure(&settings.zones, &settings.lines, settings.visit_gap_seconds);
        Self {
            observer,
            settings,
            workers,
            format: None,
            model: None,
            offer: None,
            learn: true,
            excluded: None,
            blobs: Blobs::default(),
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
        if !stamp.damaged {
            let condition = self.observer.examine(picture.luma(), seconds);
            self.laps.lap("health");
            self.segment(picture, seconds, condition)?;
            self.blobs.label(&self.detection.masks.foreground);
            self.laps.lap("blobs");
        }
        self.interpret(picture, seconds);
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
            self.observer.resize();
        }
        (self.detection.masks, self.blobs) = (Segmentation::new(picture.size()), Blobs::default());
        self.excluded = None;
    }

    fn segment(&mut self, picture: &Picture, seconds: f32, condition: Condition) -> Result<(), ModelError> {
        if condition == Condition::Blank {
            self.detection.masks.foreground.clear();
            self.detection.masks.shadow.clear();
            return Ok(());
        }
        let mut model = match self.model.take() {
            Some(model) => model,
            None => self.build_model(picture)?,
        };
        let (settings, masks) = (&self.settings, &mut self.detection.masks);
        let learn = self.learn && condition == Condition::Sound;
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
        let Self { detection, observer, blobs, settings, .. } = self;
        observer.observe(&Observation {
            stamp: detection.stamp,
            seconds,
            luma: picture.luma(),
            foreground: &detection.masks.foreground,
            blobs,
            confidence: None,
            shake: detection.masks.shake,
            tolerance: settings.tolerance(),
            learning: detection.masks.learning,
            scene_change: detection.masks.scene_change,
            upset: false,
        });
        detection.blobs.splice(.., observer.blobs(blobs));
        detection.objects.splice(.., observer.objects());
        detection.occupied.splice(.., observer.occupied().map(Into::into));
        (detection.visit, detection.is_best_frame) = (observer.visit().cloned(), observer.is_best_frame());
        detection.state = observer.state();
        detection.events.splice(.., observer.drain(&settings.camera, detection.stamp));
    }

    fn drop_model(&mut self) {
        self.model = None;
        self.observer.forget_view();
    }

    /// Ends the motion and the visit that are under way. Call it when the stream ends; frames may follow later.
    pub fn interrupt(&mut self) -> Vec<Event> {
        self.observer.interrupt(None);
        self.observer.drain(&self.settings.camera, self.detection.stamp).collect()
    }

    /// As [`Self::interrupt`], for a camera that is `Connecting`, `Stalled` or `Offline` until its next frame.
    pub fn break_off(&mut self, state: CameraState) -> Vec<Event> {
        self.observer.interrupt(Some(state));
        self.observer.drain(&self.settings.camera, self.detection.stamp).collect()
    }

    /// Disarming ends the visit, and no other starts until the camera is armed. Motion, occupancy and lines go on.
    pub fn set_armed(&mut self, is_armed: bool) -> Vec<Event> {
        self.observer.set_armed(is_armed);
        self.observer.drain(&self.settings.camera, self.detection.stamp).collect()
    }

    pub fn state(&self) -> CameraState {
        self.observer.state()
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
        self.observer.configure(&settings.zones, &settings.lines, settings.visit_gap_seconds);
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
