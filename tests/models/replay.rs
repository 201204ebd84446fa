//! Plays a scene through a pipeline and keeps what came out.

use std::ops::RangeBounds;

use bgsubd::events::{CameraState, Event, EventKind};
use bgsubd::frame::{Size, Stamp};
use bgsubd::lighting::Cause;
use bgsubd::mask::Polygon;
use bgsubd::model::ModelKind;
use bgsubd::pipeline::{Detection, Pipeline, Settings};
use bgsubd::scene::{Actor, Film, Scene, Shot};
use bgsubd::score::{Counts, Truth};
use bgsubd::workers::Workers;

/// A small street at a low rate, which is quick to replay.
pub fn street() -> Scene {
    Scene::new(Size::new(320, 240), 10.0)
}

/// Crosses the whole square from left to right in 8 seconds.
pub fn walker(start: f32) -> Actor {
    Actor::person(0.3).at(start, [-0.05, 0.92]).at(start + 8.0, [1.05, 0.92])
}

pub fn columns(left: f32, right: f32) -> Polygon {
    vec![[left, 0.0], [right, 0.0], [right, 1.0], [left, 1.0]]
}

/// Every model but OpenCV's.
pub const OUR_MODELS: [ModelKind; 4] = [ModelKind::Fused, ModelKind::Gmm, ModelKind::W4, ModelKind::Ica];

pub struct Replay {
    pub pipeline: Pipeline,
    pub events: Vec<Event>,
    pub last: Detection,
    /// Stream seconds whose frames are flagged as damaged.
    pub damaged: std::ops::Range<f64>,
    scene: Scene,
    film: Film,
    next: u64,
}

impl Replay {
    pub fn new(scene: Scene) -> Self {
        Self::with(scene, Settings::default())
    }

    pub fn with(scene: Scene, settings: Settings) -> Self {
        let pipeline = Pipeline::new(settings, Workers::default());
        Self {
            pipeline,
            events: Vec::new(),
            last: Detection::default(),
            damaged: 0.0..0.0,
            film: scene.film(),
            scene,
            next: 0,
        }
    }

    /// Goes on with the pictures of another scene of the same rate.
    pub fn cut_to(&mut self, scene: Scene) -> &mut Self {
        (self.film, self.scene) = (scene.film(), scene);
        self
    }

    /// Plays the frames before `seconds`, and shows each to `watch`.
    pub fn watch(&mut self, seconds: f32, mut watch: impl FnMut(&Shot, &Detection)) -> &mut Self {
        let end = self.scene.frames(seconds);
        for index in std::mem::replace(&mut self.next, end)..end {
            let shot = self.film.shot(index);
            let stamp = Stamp { damaged: self.damaged.contains(&shot.stamp.time), ..shot.stamp };
            let detection = self.pipeline.process(&shot.picture, stamp).unwrap();
            self.events.extend_from_slice(&detection.events);
            watch(&shot, detection);
            if index + 1 == end {
                self.last = detection.clone();
            }
        }
        self
    }

    pub fn until(&mut self, seconds: f32) -> &mut Self {
        self.watch(seconds, |_, _| {})
    }

    /// Plays on, and returns the F of those frames.
    pub fn f_until(&mut self, seconds: f32) -> f64 {
        let mut counts = Counts::default();
        self.watch(seconds, |shot, detection| {
            counts.add(&detection.masks.foreground, &Truth::exact(shot.foreground()));
        });
        counts.measures().f.unwrap()
    }

    /// Plays on, and returns the largest share of the picture that was foreground.
    pub fn peak_share_until(&mut self, seconds: f32) -> f32 {
        let mut peak = 0.0_f32;
        self.watch(seconds, |_, detection| peak = peak.max(detection.masks.foreground.share()));
        peak
    }

    /// The time and the picked detail of some events of a zone, or of the whole picture.
    pub fn pick<T>(&self, zone: Option<&str>, pick: impl Fn(&EventKind) -> Option<T>) -> Vec<(f64, T)> {
        let of_zone = self.events.iter().filter(|event| event.zone.as_deref() == zone);
        of_zone.filter_map(|event| Some((event.time, pick(&event.kind)?))).collect()
    }

    /// The start and end of each motion, having checked that they alternate. Motion under way ends at infinity.
    pub fn motions(&self, zone: Option<&str>) -> Vec<(f64, f64)> {
        let edges = self.pick(zone, |kind| match kind {
            EventKind::MotionStart { boxes } => Some((true, boxes.len())),
            EventKind::MotionEnd { boxes } => Some((false, boxes.len())),
            _ => None,
        });
        for (index, &(time, (is_start, boxes))) in edges.iter().enumerate() {
            assert!(is_start == (index % 2 == 0) && boxes > 0, "unpaired or boxless motion at {time}: {edges:?}");
        }
        edges.chunks(2).map(|pair| (pair[0].0, pair.get(1).map_or(f64::INFINITY, |end| end.0))).collect()
    }

    /// Each state that was announced.
    pub fn states(&self) -> Vec<CameraState> {
        let states =
            self.pick(None, |kind| if let EventKind::CameraState { state } = kind { Some(*state) } else { None });
        states.into_iter().map(|(_, state)| state).collect()
    }

    pub fn scene_changes(&self, during: impl RangeBounds<f64>) -> Vec<Cause> {
        let changes =
            self.pick(None, |kind| if let EventKind::SceneChange { cause } = kind { Some(*cause) } else { None });
        changes.into_iter().filter(|(time, _)| during.contains(time)).map(|(_, cause)| cause).collect()
    }

    /// Demands one motion in the whole picture for each of `entrances`, starting within a second, and no other.
    #[track_caller]
    pub fn assert_motion_only_at(&self, entrances: &[f64]) {
        let motions = self.motions(None);
        let is_prompt = |((start, _), entrance): (&(f64, f64), &f64)| (0.0..=1.001).contains(&(start - entrance));
        let (size, fps) = (self.scene.size(), self.scene.fps());
        assert!(
            motions.len() == entrances.len() && motions.iter().zip(entrances).all(is_prompt),
            "{size} at {fps} fps: motion was {motions:.2?}, expected it to start within 1 s of {entrances:?}"
        );
    }
}
