//! No counter or fixed-point value wraps or drifts. Tests are built with overflow checks, so a wrap would panic.

use bgsubd::events::EventKind;
use bgsubd::frame::{PictureBuf, Size, Stamp};
use bgsubd::pipeline::{Pipeline, Settings};
use bgsubd::scene::{Actor, Effect, Scene};
use bgsubd::score::{Counts, Truth};
use bgsubd::workers::Workers;

use crate::replay::OUR_MODELS;

/// The slowest rate at which the models' own clocks still follow the stream's.
const FPS: f64 = 0.5;
/// In each round of this many seconds, somebody crosses.
const ROUND: f32 = 120.0;

fn film_round(scene: Scene) -> Vec<(PictureBuf, Truth)> {
    let scene = scene.actor(Actor::person(0.6).at(60.0, [0.05, 0.95]).at(90.0, [1.1, 0.95]));
    let mut film = scene.film();
    let frame = |index| {
        let shot = film.shot(index);
        (PictureBuf::from(&shot.picture), Truth::exact(shot.foreground()))
    };
    (0..scene.frames(ROUND)).map(frame).collect()
}

/// Plays days of `rounds` each, the second half of each in dim light. The last day must be as good as the second.
fn assert_steady(days: usize, rounds: usize) {
    let street = Scene::new(Size::new(96, 54), FPS);
    let [day, night] = [street.clone(), street.effect(Effect::Light { gain: 0.5 }, ..)].map(film_round);
    for kind in OUR_MODELS {
        let (mut pipeline, mut index) = (Pipeline::new(Settings::for_model(kind), Workers::default()), 0);
        let play_day = |_| {
            let (mut counts, mut motions) = (Counts::default(), 0);
            for (picture, truth) in (0..rounds).flat_map(|round| if round < rounds / 2 { &day } else { &night }) {
                let detection = pipeline.process(&picture.view(), Stamp::at_rate(index, FPS)).unwrap();
                counts.add(&detection.masks.foreground, truth);
                motions += detection.events.iter().filter(|e| matches!(e.kind, EventKind::MotionStart { .. })).count();
                index += 1;
            }
            (counts.measures().f.unwrap(), motions)
        };
        let scores: Vec<_> = (0..days).map(play_day).collect();
        println!("{kind}: F and motions on each day: {scores:.3?}");
        let ((early, _), (late, motions)) = (scores[1], scores[days - 1]);
        assert!(late > 0.5 && (late - early).abs() < 0.01 && motions == rounds, "{kind}: {scores:?}");
    }
}

#[test]
fn a_few_short_days() {
    assert_steady(4, 6);
}

#[test]
#[ignore = "takes minutes: scripts/test --test models -- --ignored"]
fn a_whole_week() {
    assert_steady(7, 24 * 3600 / ROUND as usize);
}
