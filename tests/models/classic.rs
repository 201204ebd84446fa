//! What `gmm`, `w4` and `ica` each promise.

use bgsubd::frame::Size;
use bgsubd::lighting::Cause;
use bgsubd::model::Estimator;
use bgsubd::model::ModelKind::{self, Gmm, Ica, W4};
use bgsubd::model::{ModelSettings, ReferencePicture};
use bgsubd::pipeline::Settings;
use bgsubd::scene::{Actor, Effect, Scene};

use crate::replay::{Replay, street, walker};

fn replay(kind: ModelKind, scene: Scene) -> Replay {
    Replay::with(scene, Settings::for_model(kind))
}

fn replay_with(model: ModelSettings, scene: Scene) -> Replay {
    Replay::with(scene, Settings { model, ..Settings::default() })
}

#[test]
fn a_walker_is_found() {
    for kind in [Gmm, W4, Ica] {
        let mut replay = replay(kind, street().actor(walker(4.0)));
        let f = replay.until(5.0).f_until(11.0);
        assert!(f > 0.7, "{kind}: F is {f}");
        replay.assert_motion_only_at(&[4.2]);
    }
}

#[test]
fn a_light_switch_is_one_scene_change_and_clears_within_three_frames() {
    for kind in [Gmm, W4, Ica] {
        let mut replay = replay(kind, street().effect(Effect::Light { gain: 0.4 }, 6.0..12.0));
        for switch in [6.0, 12.0] {
            let peak = replay.until(switch + 0.3).peak_share_until(switch + 6.0);
            assert!(peak < 0.02, "{kind}: {peak} of the picture is foreground");
        }
        assert_eq!(replay.scene_changes(..), [Cause::Light; 2], "{kind}");
        replay.assert_motion_only_at(&[]);
    }
}

#[test]
fn a_camera_that_is_turned_is_learned_anew() {
    for kind in [ModelKind::Fused, Gmm, W4, Ica] {
        let mut replay = replay(kind, street());
        let elsewhere = street().seed(5).effect(Effect::Upended, ..);
        let peak = replay.until(6.0).cut_to(elsewhere).until(7.0).peak_share_until(12.0);
        assert!(peak < 0.02, "{kind}: {peak} of the picture is foreground");
        assert_eq!(replay.scene_changes(..), [Cause::View], "{kind}");
    }
}

#[test]
fn traffic_during_training_is_not_learned() {
    for kind in [W4, Ica] {
        let car = Actor::car(0.13).at(0.0, [0.2, 0.7]).at(3.0, [1.2, 0.7]);
        let peak = replay(kind, street().actor(car)).until(3.5).peak_share_until(6.0);
        assert_eq!(peak, 0.0, "{kind}");
    }
}

#[test]
fn a_left_object_joins_the_background_and_a_removed_one_leaves_no_ghost() {
    for kind in [W4, Ica] {
        let car = Actor::car(0.13).at(4.0, [-0.15, 0.7]).at(6.0, [0.5, 0.7]).at(40.0, [0.5, 0.7]).at(42.0, [1.2, 0.7]);
        let mut replay = replay(kind, Scene::new(Size::new(320, 240), 5.0).actor(car));
        let parked = replay.until(7.0).f_until(15.0);
        let [settled, left] = [35.0, 48.0].map(|time| replay.until(time).peak_share_until(time + 4.0));
        assert!(parked > 0.7 && settled < 0.002 && left < 0.002, "{kind}: {parked}, {settled}, {left}");
    }
}

#[test]
fn ica_follows_the_light_alone_with_every_estimator() {
    for estimator in [Estimator::Derivative, Estimator::Wavelet, Estimator::Cluster, Estimator::Density] {
        let model = ModelSettings { kind: Ica, estimator, follow_light: false, ..ModelSettings::default() };
        let scene = street().actor(walker(4.0)).effect(Effect::ExposureDrift { period: 12.0 }, 4.0..);
        let f = replay_with(model, scene).until(5.0).f_until(11.0);
        assert!(f > 0.7, "{estimator:?}: F is {f}");
    }
}

#[test]
fn ica_with_a_given_reference_finds_whoever_is_there_from_the_start() {
    let mut film = street().film();
    let (empty, file) = (film.shot(0).picture, tempfile::Builder::new().suffix(".png").tempfile().unwrap());
    let rgb = |x: u32, y: u32| {
        let (x, [luma, u, v]) = (x as usize, empty.row(y as usize));
        let [luma, u, v] = [f32::from(luma[x]) - 16.0, f32::from(u[x / 2]) - 128.0, f32::from(v[x / 2]) - 128.0];
        image::Rgb([1.596 * v, -0.392 * u - 0.813 * v, 2.017 * u].map(|tint| (1.164 * luma + tint).round() as u8))
    };
    image::RgbImage::from_fn(320, 240, rgb).save(file.path()).unwrap();
    let reference = Some(ReferencePicture::read(file.path()).unwrap());
    let model = ModelSettings { kind: Ica, reference, ..ModelSettings::default() };
    let mut replay = replay_with(model, street().actor(Actor::person(0.4).at(0.0, [0.5, 0.9]).stay()));
    let (at_first, later) = (replay.f_until(1.0), replay.until(29.0).f_until(30.0));
    assert!(at_first > 0.7 && later > 0.7, "F is {at_first}, then {later}");
}

#[test]
fn the_denoiser_comes_on_in_a_dark_noisy_scene_and_pays() {
    let scene = street().noise(9.0).effect(Effect::Light { gain: 0.3 }, ..).actor(walker(4.0));
    let [without, automatic] = [Some(false), None].map(|denoise| {
        let model = ModelSettings { kind: W4, denoise, ..ModelSettings::default() };
        replay_with(model, scene.clone()).until(5.0).f_until(10.0)
    });
    assert!(automatic > without + 0.1, "F is {automatic}, and {without} without it");
}
