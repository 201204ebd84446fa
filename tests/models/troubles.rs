//! Nothing that the camera, the light or the weather does is motion, and none of it hides a dim figure.

use bgsubd::events::CameraState::{Learning, Ready};
use bgsubd::frame::Size;
use bgsubd::lighting::Cause;
use bgsubd::scene::{Actor, Effect, Scene};

use crate::replay::{Replay, street, walker};

/// A different street at each of several sizes and rates.
fn streets() -> impl Iterator<Item = Scene> {
    let formats = [(320, 240, 30.0), (426, 240, 8.0), (640, 360, 5.0)];
    formats
        .into_iter()
        .zip(1..)
        .map(|((width, height, fps), seed)| Scene::new(Size::new(width, height), fps).seed(seed))
}

/// A tenth of the picture high, strolling for two seconds where the lamp shines.
fn dim_figure(start: f32) -> Actor {
    Actor::dim_person(0.1).at(start, [0.25, 0.88]).at(start + 2.0, [0.35, 0.88])
}

/// The effect lasts from 5 s to 18 s. A dim figure comes during it, and another after it.
fn passing(effect: Effect) -> Vec<Replay> {
    replay_streets(&[13.0, 20.0], |scene| scene.effect(effect, 5.0..18.0))
}

/// The effect is there from the first frame.
fn lasting(effect: Effect) -> Vec<Replay> {
    replay_streets(&[20.0], |scene| scene.effect(effect, ..))
}

fn replay_streets(entrances: &[f64], stage: impl Fn(Scene) -> Scene) -> Vec<Replay> {
    let check = |scene| {
        let mut replay =
            Replay::new(entrances.iter().map(|&time| dim_figure(time as f32)).fold(stage(scene), Scene::actor));
        replay.until(entrances[entrances.len() - 1] as f32 + 1.5).assert_motion_only_at(entrances);
        assert_eq!(replay.states(), [Learning, Ready]);
        replay
    };
    streets().map(check).collect()
}

fn assert_one_change_each_way(effect: Effect, cause: Cause) {
    for replay in passing(effect) {
        assert_eq!(replay.scene_changes(..), [cause, cause]);
        assert_eq!(replay.scene_changes(5.0..=7.0), [cause]);
    }
}

#[test]
fn a_dim_figure_in_a_calm_street() {
    replay_streets(&[5.0], |scene| scene);
}

#[test]
fn a_dim_figure_in_large_pictures() {
    for (size, fps) in [(Size::new(1920, 1080), 5.0), (Size::new(3840, 2160), 2.0)] {
        Replay::new(Scene::new(size, fps).actor(dim_figure(4.0))).until(5.5).assert_motion_only_at(&[4.0]);
    }
}

#[test]
fn lights_off() {
    assert_one_change_each_way(Effect::Light { gain: 0.45 }, Cause::Light);
}

#[test]
fn lights_on() {
    assert_one_change_each_way(Effect::Light { gain: 1.5 }, Cause::Light);
}

#[test]
fn the_infrared_switch() {
    assert_one_change_each_way(Effect::Infrared, Cause::Infrared);
}

#[test]
fn a_dim_figure_that_comes_with_a_switch() {
    for effect in [Effect::Light { gain: 0.45 }, Effect::Infrared] {
        replay_streets(&[5.0], |scene| scene.effect(effect, 5.0..));
    }
}

#[test]
fn a_walker_stays_in_the_mask_through_a_switch() {
    for effect in [Effect::Light { gain: 0.45 }, Effect::Infrared] {
        let mut replay = Replay::new(street().actor(walker(4.0)).effect(effect, 7.0..));
        let f = replay.until(7.0).f_until(11.0);
        assert!(f > 0.8, "{effect:?}: F is {f}");
        replay.assert_motion_only_at(&[4.2]);
    }
}

#[test]
fn a_lamp() {
    passing(Effect::Lamp);
}

#[test]
fn a_patch_of_glare() {
    passing(Effect::Glare);
}

#[test]
fn flashes() {
    for replay in passing(Effect::Flash { period: 2.0 }) {
        assert!(replay.scene_changes(..).len() <= 2, "{:?}", replay.scene_changes(..));
    }
}

#[test]
fn flipping_at_dusk() {
    for replay in passing(Effect::DuskFlipping { period: 2.0 }) {
        let changes = replay.scene_changes(..);
        assert!(changes.len() <= 4 && !changes.contains(&Cause::View), "13 flips gave {changes:?}");
    }
}

#[test]
fn drifting_exposure() {
    passing(Effect::ExposureDrift { period: 6.5 });
}

#[test]
fn a_lorry_that_fills_the_picture_is_motion_and_is_not_learned() {
    for scene in streets() {
        let lorry =
            Actor::lorry(1.2).at(5.0, [-0.85, 1.1]).at(7.0, [0.6, 1.1]).at(10.0, [0.8, 1.1]).at(12.0, [2.0, 1.1]);
        let mut replay = Replay::new(scene.actor(lorry).actor(dim_figure(16.0)));
        let f = replay.until(7.0).f_until(10.0);
        assert!(f > 0.9, "F is {f}");
        let left_behind = replay.until(12.5).peak_share_until(15.0);
        assert!(left_behind < 0.01, "{left_behind} of the picture is a ghost");
        replay.until(17.5).assert_motion_only_at(&[5.0, 16.0]);
        assert_eq!((replay.scene_changes(..), replay.states()), (vec![], vec![Learning, Ready]));
    }
}

#[test]
fn pitch_dark_with_noise() {
    for scene in streets() {
        let mut replay = Replay::new(scene.effect(Effect::PitchDark, 5.0..15.0).actor(dim_figure(18.0)));
        replay.until(19.5).assert_motion_only_at(&[18.0]);
        assert!(replay.states().iter().all(|state| [Learning, Ready].contains(state)), "{:?}", replay.states());
    }
}

#[test]
fn a_noisy_sensor() {
    replay_streets(&[12.0], |scene| scene.noise(8.0));
}

#[test]
fn keyframe_pulsing() {
    lasting(Effect::KeyframePulse { period: 2.0 });
}

#[test]
fn a_burnt_in_clock() {
    lasting(Effect::Clock { milliseconds: false });
    lasting(Effect::Clock { milliseconds: true });
}

#[test]
fn rain() {
    passing(Effect::Rain);
}

#[test]
fn a_moth() {
    passing(Effect::Moth);
}

#[test]
fn a_swaying_web() {
    passing(Effect::Web);
}

#[test]
fn a_tree_in_the_wind() {
    lasting(Effect::Foliage);
}

#[test]
fn a_shaking_camera() {
    passing(Effect::Shake { reach: 0.01 });
}

#[test]
fn a_figure_in_the_first_frame_leaves_no_ghost() {
    let figure = Actor::person(0.3).at(0.0, [0.4, 0.9]).at(4.0, [0.4, 0.9]).at(8.0, [1.1, 0.9]);
    let mut replay = Replay::new(street().actor(figure));
    let f = replay.until(6.0).f_until(8.0);
    assert!(f > 0.8, "F is {f}");
    assert_eq!(replay.until(8.5).peak_share_until(12.0), 0.0);
    replay.assert_motion_only_at(&[4.0]);
}
