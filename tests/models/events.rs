//! Motion, zones, excluded areas and static objects.

use bgsubd::events::CameraState::{Learning, Ready};
use bgsubd::events::EventKind;
use bgsubd::frame::Size;
use bgsubd::lighting::Cause;
use bgsubd::mask::{Blob, Zone, polygon_mask};
use bgsubd::model::ModelKind;
use bgsubd::pipeline::Settings;
use bgsubd::scene::{Actor, Scene};

use crate::replay::{Replay, columns, street, walker};

fn with_zones() -> Settings {
    let sky = vec![[0.0, 0.0], [1.0, 0.0], [1.0, 0.3], [0.0, 0.3]];

    let zones = [("left", columns(0.0, 0.5)), ("right", columns(0.7, 1.0)), ("sky", sky)];
    Settings { zones: zones.map(|(name, polygon)| Zone { name: name.into(), polygon }).into(), ..Settings::default() }
}

fn holds(blob: &Blob, [x, y]: [u32; 2]) -> bool {
    (blob.x..blob.x + blob.width).contains(&x) && (blob.y..blob.y + blob.height).contains(&y)
}

fn static_objects(replay: &Replay) -> Vec<(f64, Vec<Blob>)> {
    replay.pick(None, |kind| if let EventKind::ObjectStatic { boxes } = kind { Some(boxes.clone()) } else { None })
}

/// A walker is in the zone `left`, and has been reported there.
fn in_motion() -> Replay {
    let mut replay = Replay::with(street().actor(walker(4.0)), with_zones());
    replay.until(6.0);
    assert!(matches!(replay.motions(Some("left"))[..], [(_, f64::INFINITY)]));
    replay
}

#[track_caller]
fn assert_ended_at_once(replay: &Replay, zones: &[Option<&str>]) {
    for &zone in zones {
        assert!(replay.motions(zone)[0].1 <= 6.0, "{zone:?}: {:?}", replay.motions(zone));
    }
}

#[test]
fn a_walker_is_one_motion_in_the_picture_and_in_each_zone_on_the_way() {
    let mut replay = Replay::with(street().actor(walker(4.0)), with_zones());
    replay.until(15.0);
    for (zone, enters, leaves) in [(None, 4.2, 11.8), (Some("left"), 4.2, 8.1), (Some("right"), 9.2, 11.8)] {
        let motions = replay.motions(zone);
        let is_timely = |start, end| (enters..enters + 1.0).contains(&start) && (leaves..leaves + 2.0).contains(&end);
        assert!(matches!(motions[..], [(start, end)] if is_timely(start, end)), "{zone:?}: {motions:?}");
    }
    assert_eq!(replay.motions(Some("sky")), []);
    let starts = replay.pick(Some("right"), |kind| {
        if let EventKind::MotionStart { boxes } = kind { Some(boxes.clone()) } else { None }
    });
    assert!(holds(&starts[0].1[0], [220, 175]), "{starts:?}");
}

#[test]
fn fast_cars_and_far_figures_are_motion_at_any_rate() {
    for fps in [2.0, 10.0, 30.0] {
        let car = Actor::car(0.1).at(4.0, [0.05, 0.7]).at(5.5, [0.95, 0.7]);
        let far = Actor::person(0.06).at(9.0, [0.5, 0.76]).at(12.0, [0.4, 0.76]);
        let scene = Scene::new(Size::new(640, 360), fps).actor(car).actor(far);
        Replay::new(scene).until(10.5).assert_motion_only_at(&[4.0, 9.0]);
    }
}

#[test]
fn there_is_no_motion_while_learning() {
    let mut replay = Replay::new(street().actor(walker(-1.0)));
    replay.watch(6.0, |_, detection| assert_eq!(detection.masks.learning, detection.state == Learning));
    let ready = replay.pick(None, |kind| (*kind == EventKind::CameraState { state: Ready }).then_some(()))[0].0;
    replay.assert_motion_only_at(&[ready]);
}

#[test]
fn an_interruption_ends_motion_once() {
    let mut replay = in_motion();
    let ends = replay.pipeline.interrupt();
    replay.events.extend(ends);
    assert_ended_at_once(&replay, &[None, Some("left")]);
    assert_eq!(replay.pipeline.interrupt(), []);
    assert_eq!(replay.until(7.0).motions(None).len(), 2);
}

#[test]
fn relearning_ends_motion() {
    let mut replay = in_motion();
    replay.pipeline.relearn();
    assert_ended_at_once(replay.until(6.1), &[None, Some("left")]);
    assert_eq!(replay.states(), [Learning, Ready, Learning]);
}

#[test]
fn removing_a_zone_ends_its_motion_and_no_other() {
    let mut replay = in_motion();
    replay.pipeline.reconfigure(Settings::default());
    assert_ended_at_once(replay.until(7.0), &[Some("left")]);
    assert!(matches!(replay.motions(None)[..], [(_, f64::INFINITY)]));
}

#[test]
fn a_new_size_ends_motion_and_keeps_the_zones() {
    let mut replay = in_motion();
    replay.cut_to(Scene::new(Size::new(427, 241), 10.0).actor(walker(10.0))).until(17.0);
    assert_ended_at_once(&replay, &[None, Some("left")]);
    assert_eq!(
        (replay.scene_changes(..), replay.states()),
        (vec![Cause::Size], vec![Learning, Ready, Learning, Ready])
    );
    assert!(matches!(replay.motions(Some("right"))[..], [(15.0..16.0, _)]));
}

#[test]
fn any_model_takes_over_the_background_without_learning() {
    for &kind in ModelKind::ALL {
        let mut replay = Replay::new(street().actor(walker(4.0)));
        replay.until(6.0).pipeline.reconfigure(Settings::for_model(kind));
        let f = replay.f_until(7.0);
        assert!(f > 0.6, "{kind}: F is {f}");
        assert_eq!(replay.states(), [Learning, Ready], "{kind}");
    }
}

#[test]
fn ignored_and_private_areas_are_never_foreground() {
    let (ignore, privacy) = (vec![columns(0.0, 0.3)], vec![columns(0.3, 0.6)]);
    let excluded = polygon_mask([&columns(0.0, 0.6)], street().size());
    let mut replay = Replay::with(street().actor(walker(4.0)), Settings { ignore, privacy, ..Settings::default() });
    replay.watch(11.0, |_, detection| {
        let mut leaked = detection.masks.foreground.clone();
        leaked.add(&detection.masks.shadow);
        leaked.intersect(&excluded);
        assert_eq!(leaked.count(), 0);
    });
    replay.assert_motion_only_at(&[8.5]);
}

#[test]
fn a_left_bag_is_one_static_object_and_does_not_prolong_motion() {
    let bag = Actor::bag(0.08).at(8.0, [0.5, 0.93]).stay();
    let mut replay = Replay::new(street().actor(walker(4.0)).actor(bag));
    replay.until(30.0);
    let found = static_objects(&replay);
    assert!(matches!(&found[..], [(13.0..15.0, boxes)] if holds(&boxes[0], [160, 215])), "{found:?}");
    assert!(matches!(replay.motions(None)[..], [(_, 11.8..14.0)]), "{:?}", replay.motions(None));
}

#[test]
fn a_car_that_parks_is_static_and_is_motion_again_when_it_leaves() {
    let car = Actor::car(0.13).at(4.0, [-0.15, 0.7]).at(6.0, [0.5, 0.7]).at(14.0, [0.5, 0.7]).at(16.0, [1.2, 0.7]);
    let mut replay = Replay::new(street().actor(car));
    replay.until(16.0).assert_motion_only_at(&[4.1, 14.0]);
    assert!(matches!(static_objects(&replay)[..], [(10.5..12.0, _)]), "{:?}", static_objects(&replay));
}

#[test]
fn a_parked_car_stays_foreground_while_learning_is_frozen() {
    let car = Actor::car(0.13).at(4.0, [-0.15, 0.7]).at(6.0, [0.5, 0.7]).stay();
    let mut replay = Replay::new(Scene::new(Size::new(320, 240), 2.0).actor(car));
    replay.until(4.0).pipeline.set_learning(false);
    let f = replay.until(295.0).f_until(300.0);
    assert!(f > 0.8, "F is {f}");
    replay.pipeline.set_learning(true);
    assert_eq!(replay.until(595.0).peak_share_until(600.0), 0.0);
}

#[test]
fn sensitivity_decides_how_small_an_object_counts() {
    let found = [0.0, 50.0, 100.0].map(|sensitivity| {
        let is_found = |&height: &f32| {
            let figure = Actor::person(height).at(4.0, [0.5, 0.76]).at(8.0, [0.35, 0.76]);
            let scene = Scene::new(Size::new(426, 300), 5.0).actor(figure);
            !Replay::with(scene, Settings { sensitivity, ..Settings::default() }).until(8.0).motions(None).is_empty()
        };
        [0.02, 0.06, 0.2].into_iter().find(is_found)
    });
    assert_eq!(found, [Some(0.2), Some(0.06), Some(0.02)]);
}
