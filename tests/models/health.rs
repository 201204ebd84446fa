//! Covered lenses, frozen pictures, damaged frames and saved backgrounds.

use bgsubd::events::CameraState::{Covered, Frozen, Learning, Ready, Stalled};
use bgsubd::frame::{PictureBuf, Range, Size, Stamp};
use bgsubd::model::Background;
use bgsubd::pipeline::{Pipeline, Settings};
use bgsubd::scene::{Actor, Effect, Scene};
use bgsubd::workers::Workers;

use crate::replay::{Replay, street, walker};

#[test]
fn a_covered_lens_is_reported_and_is_neither_learned_nor_motion() {
    for noise in [0.0, 1.5] {
        let scene = street().noise(noise).effect(Effect::Covered, 4.0..40.0).actor(walker(40.0));
        let mut replay = Replay::new(scene.effect(Effect::Clock { milliseconds: false }, ..));
        let before = replay.until(4.0).pipeline.background();
        assert_eq!(replay.until(5.5).last.state, Covered);
        assert!(replay.until(40.0).pipeline.background() == before, "the background changed");
        replay.until(43.0).assert_motion_only_at(&[40.2]);
        assert_eq!((replay.states(), replay.scene_changes(..)), (vec![Learning, Ready, Covered, Ready], vec![]));
    }
}

#[test]
fn a_frozen_picture_is_reported_and_ends_motion() {
    for fps in [2.0, 25.0] {
        let scene = Scene::new(Size::new(320, 240), fps).actor(walker(4.0)).effect(Effect::Frozen, 7.0..15.0);
        let mut replay = Replay::new(scene);
        assert_eq!(replay.until(11.0).last.state, Frozen);
        assert!(matches!(replay.motions(None)[..], [(_, end)] if end < 11.0));
        assert_eq!(replay.until(17.0).states(), [Learning, Ready, Frozen, Ready]);
    }
}

#[test]
fn a_quiet_scene_without_noise_is_neither_and_is_still_analysed() {
    let mut replay = Replay::new(street().noise(0.0).actor(walker(4.0)).actor(walker(25.0)));
    replay.until(27.0).assert_motion_only_at(&[4.2, 25.2]);
    assert_eq!(replay.states(), [Learning, Ready]);
}

#[test]
fn a_view_that_was_always_flat_is_not_covered() {
    let picture = PictureBuf::new(Size::new(160, 120), Range::Limited);
    let mut pipeline = Pipeline::new(Settings::default(), Workers::default());
    for index in 0..100 {
        let state = pipeline.process(&picture.view(), Stamp::at_rate(index, 10.0)).unwrap().state;
        assert!(state == Ready || state == Learning && index < 50, "{state:?} at frame {index}");
    }
}

#[test]
fn damaged_frames_neither_alarm_nor_teach() {
    let mut replay = Replay::new(street().actor(walker(4.0)).effect(Effect::Infrared, 4.0..13.0));
    replay.damaged = 4.0..13.0;
    let before = replay.until(4.0).pipeline.background();
    assert!(replay.until(13.0).pipeline.background() == before, "the background changed");
    replay.until(15.0).assert_motion_only_at(&[]);
    assert_eq!((replay.scene_changes(..), replay.states()), (vec![], vec![Learning, Ready, Stalled, Ready]));
}

#[test]
fn a_damaged_first_frame_is_not_the_background() {
    let mut replay = Replay::new(street());
    replay.damaged = 0.0..0.3;
    assert!(replay.until(0.3).pipeline.background().is_none());
    assert_eq!((replay.last.masks.foreground.size(), replay.states()), (street().size(), vec![Learning]));
}

fn restored(background: &Background, scene: Scene) -> Replay {
    let mut replay = Replay::new(scene);
    replay.pipeline.restore(background.clone());
    replay.until(0.1);
    replay
}

#[test]
fn a_saved_background_is_adopted_in_any_light_and_whoever_is_in_view() {
    let saved = Replay::new(street()).until(5.0).pipeline.background().unwrap();
    let crowd = [0.2, 0.5, 0.8].map(|x| Actor::person(0.6).at(0.0, [x, 0.95]).stay());
    let scenes = [
        street(),
        street().effect(Effect::Light { gain: 0.4 }, ..),
        street().effect(Effect::Infrared, ..),
        street().effect(Effect::Lamp, ..),
        crowd.into_iter().fold(street(), Scene::actor),
    ];
    for scene in scenes {
        let replay = restored(&saved, scene.clone());
        assert_eq!((replay.last.restored, replay.states()), (Some(true), vec![Ready]), "{scene:?}");
    }
}

#[test]
fn a_saved_background_of_another_view_is_refused() {
    let saved = Replay::new(street()).until(5.0).pipeline.background().unwrap();
    let scenes = [
        street().seed(2),
        street().effect(Effect::Shake { reach: 0.2 }, ..),
        street().effect(Effect::Covered, ..),
        Scene::new(Size::new(426, 240), 10.0),
    ];
    for scene in scenes {
        let replay = restored(&saved, scene.clone());
        assert_eq!((replay.last.restored, replay.states()), (Some(false), vec![Learning]), "{scene:?}");
    }
}
