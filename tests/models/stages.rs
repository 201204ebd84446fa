//! What holds for every model because the stages are called in one line.

use bgsubd::frame::{PictureBuf, Size, Stamp};
use bgsubd::model::ModelKind;
use bgsubd::pipeline::{Pipeline, Settings};
use bgsubd::scene::{Effect, Scene};
use bgsubd::workers::Workers;

use crate::replay::{OUR_MODELS, Replay, columns, street};

#[test]
fn nothing_changes_a_frozen_background() {
    for effect in [Effect::Light { gain: 0.45 }, Effect::Infrared, Effect::Glare, Effect::Upended] {
        for kind in OUR_MODELS {
            let mut replay = Replay::with(street().effect(effect, 6.0..), Settings::for_model(kind));
            replay.until(5.0).pipeline.set_learning(false);
            let frozen = replay.pipeline.background();
            assert!(replay.until(9.0).pipeline.background() == frozen, "{kind} learned {effect:?}");
        }
    }
}

#[test]
fn a_switch_that_is_not_announced_is_followed_like_any_other() {
    let lights = [(0.5, 5.0..6.0), (0.7, 7.0..8.0), (0.3, 9.0..20.0)];
    let scene = lights.into_iter().fold(Scene::new(Size::new(640, 360), 10.0), |scene, (gain, during)| {
        scene.effect(Effect::Light { gain }, during)
    });
    for kind in OUR_MODELS {
        let (mut replay, mut frame) = (Replay::with(scene.clone(), Settings::for_model(kind)), Vec::new());
        replay.until(9.4).watch(9.5, |shot, _| frame = shot.picture.luma().rows().flatten().copied().collect());
        assert_eq!(replay.scene_changes(8.9..), [], "{kind} announced the fifth switch");
        let background = replay.pipeline.background().unwrap();
        let known = background.picture.view().luma().rows().flatten();
        let stale = known.zip(&frame).filter(|(known, seen)| known.abs_diff(**seen) > 10).count();
        assert!(stale < frame.len() / 500, "{kind}: {stale} pixels of the background are in the old light");
    }
}

#[test]
fn a_flash_leaves_the_other_modes_of_a_mixture() {
    let tree = street().effect(Effect::Foliage, ..);
    let [calm, flashed] = [tree.clone(), tree.effect(Effect::Flash { period: 4.0 }, 20.0..21.0)].map(|scene| {
        let mut false_pixels = 0;
        let mut replay = Replay::with(scene, Settings::for_model(ModelKind::Gmm));
        replay.until(20.3).watch(22.0, |_, detection| false_pixels += detection.masks.foreground.count());
        false_pixels
    });
    assert!(flashed <= calm + calm / 10 + 500, "{flashed} false pixels after a flash, and {calm} without one");
}

#[test]
fn a_screen_in_an_excluded_area_is_no_change_of_light() {
    let area = vec![columns(0.0, 0.7)];
    for kind in OUR_MODELS {
        let [ignoring, hiding] = [(area.clone(), Vec::new()), (Vec::new(), area.clone())];
        for (ignore, privacy) in [ignoring, hiding] {
            let settings = Settings { ignore, privacy, ..Settings::for_model(kind) };
            let (mut pipeline, mut film) = (Pipeline::new(settings, Workers::default()), street().film());
            for index in 0..80 {
                let mut picture = PictureBuf::from(&film.shot(index).picture);
                if index >= 60 {
                    let [luma, ..] = picture.planes_mut();
                    let screen = luma.as_chunks_mut::<320>().0.iter_mut().flat_map(|row| &mut row[..220]);
                    screen.for_each(|luma| *luma = 16 + *luma / 3);
                }
                let detection = pipeline.process(&picture.view(), Stamp::at_rate(index, 10.0)).unwrap();
                let (events, found) = (&detection.events, detection.masks.foreground.count());
                assert!(index < 60 || events.is_empty() && found == 0, "{kind}: {events:?} and {found} pixels");
            }
        }
    }
}
