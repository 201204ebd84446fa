//! The synchronous step that every command shares: a frame in, a detection out.

mod detection;
mod settings;
mod stages;
pub(crate) mod training;

pub use self::detection::Detection;
pub use self::settings::Settings;
use self::stages::Stages;
use crate::events::{CameraState, Condition, Event, Observation, Observer};
use crate::frame::{Background, Picture, Range, Size, Stamp};
use crate::laps::Laps;
use crate::lighting::{Advice, Cause, is_same_view};
use crate::mask::{Blobs, Segmentation};
use crate::model::ModelError;
use crate::prepare::{Clock, Damage};
use crate::raster::Tones;
use crate::step::Step;
use crate::workers::Workers;

/// A background that waits for the next model.
enum Offer {
    /// From the model before, which has just been looking at this view.
    HandedOver(Background),
    /// From some earlier time.
    Saved(Background),
}

/// What the stages have to say about a frame, beside its masks.
#[derive(Default)]
struct News {
    shake: [isize; 2],
    scene_change: Option<Cause>,
    has_light_jumped: bool,
}

/// Background subtraction for one camera.
pub struct Pipeline {
    settings: Settings,
    workers: Workers,
    /// Of the last frame.
    format: Option<(Size, Range)>,
    stages: Option<Stages>,
    offer: Option<Offer>,
    learn: bool,
    clock: Clock,
    damage: Damage,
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
            stages: None,
            offer: None,
            learn: true,
            clock: Clock::default(),
            damage: Damage::default(),
            laps: Laps::default(),
            detection: Detection::default(),
        }
    }

    /// Analyses the next frame. A picture of a new size starts the learning again.
    pub fn process(&mut self, picture: &Picture, mut stamp: Stamp) -> Result<&Detection, ModelError> {
        self.laps.restart();
        let (seconds, mut damage) = (self.clock.step(stamp), std::mem::take(&mut self.damage));
        let mended =
            damage.mend(self.workers.level(), picture, &mut stamp, seconds, || Some(self.background()?.picture));
        self.run_stages(&mended, stamp, seconds)?;
        self.damage = damage;
        Ok(&self.detection)
    }

    fn run_stages(&mut self, picture: &Picture, stamp: Stamp, seconds: f32) -> Result<&Detection, ModelError> {
        self.begin(picture, stamp);
        let condition = (!stamp.damaged).then(|| self.observer.examine(picture.luma(), seconds));
        if condition.is_none_or(|condition| condition == Condition::Blank) {
            return Ok(self.pass_over(picture, seconds));
        }
        let mut stages = self.stages.take().map_or_else(|| self.build_stages(picture), Ok)?;
        let Stages { prepare, lighting, model, masking, excluded } = &mut stages;
        let mut step = Step {
            seconds,
            learn: model.is_learning() || self.learn && condition == Some(Condition::Sound),
            tolerance: self.settings.tolerance(),
            excluded: excluded.as_ref().map(|excluded| &excluded.working),
            tones: Tones::of(&model.background().picture.view()),
            workers: &self.workers,
            laps: &mut self.laps,
        };
        step.laps.lap("health");

        let (mut working, placement, detail) = prepare.run(picture, model.background(), &mut step);

        let (advice, scene_change) = match lighting {
            Some(lighting) => {
                lighting.follow(&working, &model.background().picture.view(), &masking.raw.foreground, &step)
            }
            None => (Advice::Keep, None),
        };
        let has_light_jumped = matches!(advice, Advice::Relight { at_once: true, .. });
        match advice {
            Advice::Keep => {}
            Advice::Provisional(unlit) => (working, step.learn) = (unlit, model.is_learning()),
            Advice::Relight { lit, at_once } => model.relight(&lit, at_once, &step),
            Advice::Rebuild => return self.rebuild(picture, seconds),
        }
        step.laps.lap("lighting");

        model.classify(&working, &masking.rates, &mut step, &mut masking.raw)?;
        step.laps.lap("classify");

        let tracked = self.observer.objects().map(|object| placement.in_cells(object.bounds));
        masking.clean([&working, &model.background().picture.view()], tracked, has_light_jumped, &mut step);
        let (pixels, hidden) =
            (detail.map(|detail| [picture.luma(), detail]), excluded.as_ref().map(|areas| &areas.full));
        masking.publish(placement, pixels, hidden, &step, &mut self.detection.masks);
        self.detection.masks.learning = model.is_learning();
        step.laps.lap("outline");

        if step.learn {
            model.learn(&working, &masking.rates, &step);
            prepare.follow(picture, &masking.rates.held, has_light_jumped, seconds);
        }
        step.laps.lap("learn");

        self.stages = Some(stages);
        Ok(self.interpret(picture, seconds, News { shake: placement.shake, scene_change, has_light_jumped }))
    }

    fn begin(&mut self, picture: &Picture, stamp: Stamp) {
        (self.detection.stamp, self.detection.restored) = (stamp, None);
        let format = (picture.size(), picture.range());
        let before = self.format.replace(format);
        if before != Some(format) {
            self.drop_stages();
            if before.is_some_and(|(size, _)| size != picture.size()) {
                self.observer.resize();
            }
            self.detection.masks = Segmentation::new(picture.size());
        }
    }

    /// A damaged frame repeats the masks, and a blank one has none.
    fn pass_over(&mut self, picture: &Picture, seconds: f32) -> &Detection {
        if !self.detection.stamp.damaged {
            self.detection.masks.foreground.clear();
            self.detection.masks.shadow.clear();
            self.stages.iter_mut().for_each(|stages| stages.masking.forget_blobs());
        }
        self.interpret(picture, seconds, News::default())
    }

    /// The view is another, so learning starts again with this frame.
    fn rebuild(&mut self, picture: &Picture, seconds: f32) -> Result<&Detection, ModelError> {
        self.stages = Some(self.build_stages(picture)?);
        self.detection.masks = Segmentation::new(picture.size());
        Ok(self.interpret(picture, seconds, News { scene_change: Some(Cause::View), ..News::default() }))
    }

    fn build_stages(&mut self, first: &Picture) -> Result<Stages, ModelError> {
        let background = match self.offer.take() {
            Some(Offer::HandedOver(background)) => Some(background)
                .filter(|known| (known.picture.size(), known.picture.view().range()) == (first.size(), first.range())),
            Some(Offer::Saved(background)) => {
                let (fits, camera) =
                    (is_same_view(self.workers.level(), &background.picture.view(), first), &self.settings.camera);
                if fits {
                    tracing::info!("{camera}: the saved background still fits, and is restored");
                } else {
                    tracing::info!("{camera}: the saved background does not fit this view, so a new one is learned");
                }
                self.detection.restored = Some(fits);
                fits.then_some(background)
            }
            None => None,
        };
        Stages::new(&self.settings, first, background, &self.workers)
    }

    /// Works out the objects, the state and the events of a frame whose masks are known.
    fn interpret(&mut self, picture: &Picture, seconds: f32, news: News) -> &Detection {
        let (Self { detection, observer, stages, settings, .. }, none) = (&mut *self, Blobs::default());
        let (blobs, confidences) = stages.as_ref().map_or((&none, &[][..]), |stages| stages.masking.blobs());
        observer.observe(&Observation {
            stamp: detection.stamp,
            seconds,
            luma: picture.luma(),
            foreground: &detection.masks.foreground,
            blobs,
            confidence: Some(confidences).filter(|confidences| !confidences.is_empty()),
            excluded: stages.as_ref().and_then(|stages| Some(&stages.excluded.as_ref()?.full)),
            shake: news.shake,
            tolerance: settings.tolerance(),
            learning: detection.masks.learning,
            scene_change: news.scene_change,
            upset: news.has_light_jumped,
        });
        detection.blobs.splice(.., observer.blobs(blobs));
        confidences.clone_into(&mut detection.confidences);
        detection.objects.splice(.., observer.objects());
        detection.occupied.splice(.., observer.occupied().map(Into::into));
        (detection.visit, detection.is_best_frame) = (observer.visit().cloned(), observer.is_best_frame());
        detection.state = observer.state();
        detection.events.splice(.., observer.drain(&settings.camera, detection.stamp));
        self.laps.lap("events");
        &self.detection
    }

    fn drop_stages(&mut self) {
        self.stages = None;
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
        if settings.model != self.settings.model && self.stages.is_some() {
            self.offer = self.background().filter(|_| !self.detection.masks.learning).map(Offer::HandedOver);
            self.stages = None;
        }
        self.observer.configure(&settings.zones, &settings.lines, settings.visit_gap_seconds);
        if let Some((stages, (size, _))) = self.stages.as_mut().zip(self.format) {
            stages.exclude(&settings, size);
        }
        self.settings = settings;
    }

    pub fn set_workers(&mut self, workers: Workers) {
        self.workers = workers;
    }

    /// Forgets the background. Motion that is under way ends with the next frame.
    pub fn relearn(&mut self) {
        self.drop_stages();
        self.offer = None;
    }

    /// Freezes or resumes learning. While it is frozen, an object that stops stays foreground.
    pub fn set_learning(&mut self, learn: bool) {
        self.learn = learn;
    }

    /// The empty scene as it is known now, once there has been a frame.
    pub fn background(&self) -> Option<Background> {
        let Some(Stages { prepare, model, .. }) = &self.stages else {
            return self.offer.as_ref().map(|(Offer::HandedOver(waiting) | Offer::Saved(waiting))| waiting.clone());
        };
        Some(prepare.enlarge(self.workers.level(), model.background()))
    }

    /// Takes `background` for the empty scene of the frames to come, with no learning period and no test of its fit.
    pub fn start_from(&mut self, background: Background) {
        self.drop_stages();
        self.offer = Some(Offer::HandedOver(background));
    }

    /// Starts from a saved background, if the next frame shows the same view. [`Detection::restored`] tells.
    pub fn restore(&mut self, background: Background) {
        self.drop_stages();
        self.offer = Some(Offer::Saved(background));
    }

    /// Where the time of the last frame went.
    pub fn laps(&self) -> &Laps {
        &self.laps
    }

    /// The memory that the stages hold between frames.
    pub fn state_bytes(&self) -> usize {
        self.stages.as_ref().map_or(0, Stages::bytes)
    }
}
