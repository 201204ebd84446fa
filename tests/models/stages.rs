//! What holds for every model because the stages are called in one line.

use bgsubd::frame::{PictureBuf, Stamp};
use bgsubd::model::ModelKind;
use bgsubd::pipeline::{Pipeline, Settings};
use bgsubd::scene::{Actor, Effect};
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
    // The car stands there when the light goes off for the second time, and leaves a hole in the background.
    let car = Actor::car(0.13).at(8.0, [-0.15, 0.7]).at(9.0, [0.5, 0.7]).at(10.5, [0.5, 0.7]).at(11.5, [1.2, 0.7]);
    let scene = street().actor(car).effect(Effect::Light { gain: 0.45 }, 5.0..7.0).effect(Effect::Infrared, 10.0..);
    let scene = scene.effect(Effect::Light { gain: 0.6 }, 13.0..14.0).effect(Effect::Light { gain: 0.4 }, 15.0..);
    for kind in OUR_MODELS {
        let mut replay = Replay::with(scene.clone(), Settings::for_model(kind));
        let left = replay.until(15.5).peak_share_until(17.0);
        assert!(replay.scene_changes(..).len() < 6, "{kind} announced every switch");
        assert!(left < 0.001, "{kind}: {left} of the picture is foreground");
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
                    let screen = luma.chunks_exact_mut(320).flat_map(|row| &mut row[..220]);
                    screen.for_each(|luma| *luma = 16 + *luma / 3);
                }
                let detection = pipeline.process(&picture.view(), Stamp::at_rate(index, 10.0)).unwrap();
                let (events, found) = (&detection.events, detection.masks.foreground.count());
                assert!(index < 60 || events.is_empty() && found == 0, "{kind}: {events:?} and {found} pixels");
            }
        }
    }
}
