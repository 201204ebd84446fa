//! The observer on drawn boxes with perfect masks, so that no model's errors are in play.

use super::{CameraState, Event, EventKind, Observation, Observer, TrackedObject};
use crate::frame::{BitMask, Plane, Size, Stamp};
use crate::lighting::Cause;
use crate::mask::{Blobs, Zone};

const SIZE: Size = Size::new(160, 120);
const RATES: [f64; 5] = [1.0, 2.0, 10.0, 25.0, 60.0];

#[derive(Clone, Copy, PartialEq)]
enum Look {
    /// Dark and patterned, and in the mask.
    Body,
    /// The scenery, twice as bright, and in the mask.
    Light,
    /// A pattern that is not in the mask.
    Unmasked,
}

/// Left, top, width and height in pixels.
type Figure = (Look, [f32; 4]);

fn person(x: f32) -> Figure {
    (Look::Body, [x, 50.0, 14.0, 44.0])
}

fn pattern(x: usize, y: usize) -> u8 {
    fastrand::Rng::with_seed((x / 3 * 1000 + y / 3) as u64).u8(..60)
}

struct Stage {
    observer: Observer,
    fps: f64,
    index: u64,
    confidence: Option<f32>,
    excluded: Option<BitMask>,
    /// It comes with the next frame.
    scene_change: Option<Cause>,
    events: Vec<Event>,
}

impl Stage {
    /// After two empty seconds.
    fn new(fps: f64) -> Self {
        let (observer, events) = Default::default();
        let mut stage = Self { observer, fps, index: 0, confidence: None, excluded: None, scene_change: None, events };
        stage.play(2.0, |_| []);
        stage
    }

    /// `figures` is given the seconds since this call.
    fn play<F: AsRef<[Figure]>>(&mut self, seconds: f64, figures: impl Fn(f32) -> F) -> &mut Self {
        for frame in 0..(seconds * self.fps).round() as u32 {
            self.show(figures(frame as f32 / self.fps as f32).as_ref());
        }
        self
    }

    fn show(&mut self, figures: &[Figure]) {
        let scenery = |index: usize| 60 + pattern(index % SIZE.width, index / SIZE.width);
        let (mut luma, mut foreground): (Vec<_>, _) = ((0..SIZE.area()).map(scenery).collect(), BitMask::new(SIZE));
        for &(look, [left, top, width, height]) in figures {
            for y in top as usize..((top + height) as usize).min(SIZE.height) {
                for x in left as usize..((left + width) as usize).min(SIZE.width) {
                    let (level, own) = (&mut luma[y * SIZE.width + x], [x as f32 - left, y as f32 - top]);
                    *level = if look == Look::Light { 2 * *level } else { pattern(own[0] as usize, own[1] as usize) };
                    foreground.set(x, y, look != Look::Unmasked);
                }
            }
        }
        let (mut blobs, stamp) = (Blobs::default(), Stamp::at_rate(self.index, self.fps));
        blobs.label(&foreground);
        let confidences = self.confidence.map(|confidence| vec![confidence; blobs.blobs().len()]);
        self.observer.observe(&Observation {
            stamp,
            seconds: self.fps.recip() as f32,
            luma: Plane::new(&luma, SIZE, SIZE.width).unwrap(),
            foreground: &foreground,
            blobs: &blobs,
            confidence: confidences.as_deref(),
            excluded: self.excluded.as_ref(),
            shake: [0; 2],
            tolerance: 1.0,
            learning: false,
            scene_change: self.scene_change.take(),
            upset: false,
        });
        self.events.extend(self.observer.drain("camera", stamp));
        self.index += 1;
    }

    /// The times of the events of one type in the whole picture.
    fn times(&self, name: &str) -> Vec<f64> {
        let chosen = self.events.iter().filter(|event| event.kind.name() == name && event.zone.is_none());
        chosen.map(|event| event.time).collect()
    }

    /// From left to right.
    fn ids(&self) -> Vec<u64> {
        let mut objects: Vec<TrackedObject> = self.observer.objects().collect();
        objects.sort_by_key(|object| object.bounds.x);
        objects.iter().map(|object| object.id).collect()
    }

    /// With a person who has walked from 10 to 50.
    fn entered(fps: f64) -> Self {
        let mut stage = Self::new(fps);
        stage.play(2.0, |time| [person(10.0 + 20.0 * time)]);
        stage
    }
}

#[test]
fn walking_creeping_and_approaching_are_one_object_at_any_rate() {
    let paths: [fn(f32) -> Figure; 3] = [
        |time| person(10.0 + 25.0 * time),
        |time| person(70.0 + 2.0 * time),
        |time| (Look::Body, [70.0 - 2.0 * time, 50.0 - 4.0 * time, 14.0 + 4.0 * time, 44.0 + 8.0 * time]),
    ];
    for (fps, path) in RATES.into_iter().flat_map(|fps| paths.map(|path| (fps, path))) {
        let mut stage = Stage::new(fps);
        stage.play(4.0, |time| [path(time)]);
        let starts = stage.times("motion_start");
        assert!(matches!(starts[..], [2.0..=4.0]) && stage.ids() == [1], "{fps} fps: {starts:?}, {:?}", stage.ids());
    }
}

#[test]
fn a_stop_is_static_once_and_keeps_the_id_and_the_visit() {
    for fps in [1.0, 10.0] {
        let mut stage = Stage::entered(fps);
        stage.play(12.0, |_| [person(50.0)]).play(2.0, |time| [person(50.0 + 20.0 * time)]);
        let counts = ["motion_start", "object_static", "visit_start"].map(|name| stage.times(name).len());
        assert_eq!((counts, stage.ids()), ([2, 1, 1], vec![1]), "{fps} fps");
    }
}

#[test]
fn an_id_outlasts_a_second_behind_something() {
    let mut stage = Stage::entered(10.0);
    stage.play(1.0, |_| []).play(1.0, |time| [person(70.0 + 20.0 * time)]);
    assert_eq!((stage.ids(), stage.times("motion_start").len()), (vec![1], 1));
}

#[test]
fn a_mask_that_falls_apart_is_still_one_object() {
    let halves = |time: f32| [50.0, 75.0].map(|top| (Look::Body, [50.0 + 20.0 * time, top, 14.0, 19.0]));
    assert_eq!(Stage::entered(10.0).play(3.0, halves).ids(), [1]);
}

#[test]
fn two_who_pass_each_other_keep_their_ids() {
    let mut stage = Stage::new(10.0);
    stage.play(2.0, |time| [person(10.0 + 20.0 * time), person(136.0 - 20.0 * time)]);
    let before = stage.ids();
    stage.play(3.0, |time| [person(50.0 + 20.0 * time), person(96.0 - 20.0 * time)]);
    assert_eq!(stage.ids(), [before[1], before[0]]);
}

#[test]
fn a_patch_of_light_is_neither_motion_nor_static() {
    for fps in [1.0, 10.0] {
        let mut stage = Stage::new(fps);
        stage.play(12.0, |_| [(Look::Light, [30.0, 40.0, 60.0, 50.0])]);
        assert_eq!(stage.events.len(), 1, "{:?}", stage.events);
        assert_eq!(stage.events[0].kind, EventKind::CameraState { state: CameraState::Ready });
    }
}

#[test]
fn a_blob_that_the_model_doubts_takes_longer_and_is_still_found() {
    let [sure, doubted] = [0.95, 0.1].map(|confidence| {
        let mut stage = Stage { confidence: Some(confidence), ..Stage::new(10.0) };
        stage.play(3.0, |time| [person(10.0 + 20.0 * time)]).times("motion_start")[0]
    });
    assert!(sure < 2.5 && doubted > sure, "{sure}, {doubted}");
}

#[test]
fn what_stirs_in_an_excluded_area_changes_nothing_beside_it() {
    let events = |is_excluded: bool, jitter: f32| {
        let excluded = is_excluded.then(|| BitMask::from_fn(SIZE, |x, _| !(60..78).contains(&x)));
        let beside = |time: f32| {
            let left = jitter * (time * 7.0).sin() - 40.0;
            [(Look::Unmasked, [left, 0.0, 60.0 - left, 120.0]), (Look::Unmasked, [78.0, left, 82.0, 200.0])]
        };
        let mut stage = Stage { excluded, ..Stage::new(10.0) };
        stage
            .play(6.0, beside)
            .play(3.0, |time| [&beside(time)[..], &[person(62.0 + 2.0 * (time * 5.0).sin())]].concat());
        stage.times("motion_start")
    };
    let calm = events(false, 0.0);
    assert_eq!(calm.len(), 1);
    assert_ne!(events(false, 9.0), calm);
    assert_eq!(events(true, 9.0), calm);
}

#[test]
fn a_new_view_forgets_its_objects_even_when_the_change_is_not_announced() {
    let mut stage = Stage::entered(10.0);
    stage.scene_change = Some(Cause::Light);
    assert_eq!(stage.play(0.5, |time| [person(50.0 + 20.0 * time)]).ids(), [1]);
    stage.scene_change = Some(Cause::View);
    assert_eq!(stage.play(0.1, |_| [person(60.0)]).ids().len(), 0);
    assert_eq!(stage.times("scene_change"), [4.0]);
}

#[test]
fn a_zone_is_occupied_by_somebody_who_stands_still_and_the_stay_is_timed() {
    let mut stage = Stage::new(10.0);
    let polygon = vec![[0.25, 0.0], [0.5, 0.0], [0.5, 1.0], [0.25, 1.0]];
    stage.observer.configure(&[Zone { name: "mat".into(), polygon }], &[], 1.0);
    stage.play(2.0, |time| [person(10.0 + 20.0 * time)]).play(10.0, |_| [person(50.0)]);
    assert_eq!((stage.observer.occupied().collect(), stage.times("motion_end").len()), (vec!["mat"], 1));
    stage.play(8.0, |time| [person(50.0 + 20.0 * time)]);
    assert_eq!(stage.observer.occupied().count(), 0);
    let Some(EventKind::VisitEnd(visit)) =
        stage.events.iter().map(|event| &event.kind).rfind(|kind| kind.name() == "visit_end")
    else {
        panic!("{:?}", stage.events)
    };
    assert!((visit.start - 2.0).abs() < 0.01 && (visit.zones[0].seconds - 12.5).abs() < 0.3, "{visit:?}");
}

#[test]
fn a_disarmed_camera_has_motion_and_no_visit() {
    let mut stage = Stage::new(10.0);
    stage.observer.set_armed(false);
    stage.play(2.0, |time| [person(10.0 + 20.0 * time)]);
    assert_eq!((stage.times("motion_start").len(), stage.times("visit_start")), (1, vec![]));
    stage.observer.set_armed(true);
    stage.play(1.0, |time| [person(50.0 + 20.0 * time)]);
    assert_eq!(stage.times("visit_start"), [4.0]);
}
