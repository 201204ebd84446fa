//! Every SIMD level and thread count gives the same masks. `scripts/neon` runs these on ARM.

use bgsubd::frame::Size;
use bgsubd::model::{ModelKind, ModelSettings};
use bgsubd::pipeline::{Pipeline, Settings};
use bgsubd::scene::{Actor, Effect, Scene};
use bgsubd::workers::{Workers, simd_levels};

use crate::replay::OUR_MODELS;

const SECONDS: f32 = 8.0;

/// Sizes that fill no vector or band exactly. The second is large enough for `fused` to have a grid.
fn scenes() -> [Scene; 2] {
    [(Size::new(203, 131), 5.0), (Size::new(531, 299), 2.0)].map(|(size, fps)| {
        Scene::new(size, fps)
            .noise(3.0)
            .actor(Actor::person(0.4).at(3.0, [0.1, 0.92]).at(SECONDS, [1.0, 0.92]))
            .effect(Effect::Shake { reach: 0.01 }, 4.0..5.0)
            .effect(Effect::Light { gain: 0.5 }, 6.0..)
    })
}

/// Compares each level, and three threads, with the lowest level. Returns a checksum of the masks.
fn assert_alike(model: ModelSettings, scene: &Scene) -> u64 {
    let settings = Settings { model, ..Settings::default() };
    let levels = simd_levels().into_iter().map(|(name, level)| (name, Workers::default().with_level(level)));
    let workers = levels.chain([("three threads", Workers::new(3).unwrap())]);
    let mut pipelines: Vec<_> =
        workers.map(|(name, workers)| (name, Pipeline::new(settings.clone(), workers))).collect();
    let (mut film, mut found, mut checksum) = (scene.film(), 0, 0_u64);
    for index in 0..scene.frames(SECONDS) {
        let shot = film.shot(index);
        let mut results = pipelines.iter_mut().map(|(name, pipeline)| {
            let masks = &pipeline.process(&shot.picture, shot.stamp).unwrap().masks;
            (name, [masks.foreground.clone(), masks.shadow.clone()])
        });
        let (_, expected) = results.next().unwrap();
        results.for_each(|(name, masks)| assert!(masks == expected, "{:?}: {name}, frame {index}", settings.model));
        found += expected[0].count();
        checksum = expected[0].words().iter().fold(checksum, |sum, word| sum.wrapping_mul(31) ^ word);
    }
    assert!(found > 1000, "{:?} found only {found} pixels", settings.model);
    let background = pipelines[0].1.background();
    assert!(pipelines.iter().all(|(_, pipeline)| pipeline.background() == background), "{:?}", settings.model);
    checksum
}

/// An ARM machine has one level, so `scripts/neon` compares the printed checksums with those of its host.
#[test]
fn every_model() {
    for scene in scenes() {
        for kind in OUR_MODELS {
            let checksum = assert_alike(ModelSettings { kind, ..ModelSettings::default() }, &scene);
            println!("checksum of {kind} at {}: {checksum:016x}", scene.size());
        }
    }
}

#[test]
fn gmm_with_any_number_of_components_and_with_the_denoiser() {
    for (components, denoise) in [(1, true), (2, false), (5, false)] {
        let model = ModelSettings { kind: ModelKind::Gmm, components, denoise: Some(denoise), ..Default::default() };
        let checksum = assert_alike(model, &scenes()[0]);
        println!("checksum of {components} components: {checksum:016x}");
    }
}

#[test]
fn pictures_of_any_shape_are_analysed() {
    for (width, height) in [(1, 1), (2, 1), (1, 70), (70, 1), (3, 3), (17, 9), (65, 33), (8192, 19), (19, 8192)] {
        let scene = Scene::new(Size::new(width, height), 1.0).effect(Effect::Light { gain: 0.4 }, 8.0..);
        let mut film = scene.film();
        for (kind, denoise) in OUR_MODELS.map(|kind| (kind, kind == ModelKind::W4)) {
            let model = ModelSettings { kind, denoise: Some(denoise), ..ModelSettings::default() };
            let mut pipeline = Pipeline::new(Settings { model, ..Settings::default() }, Workers::default());
            for index in 0..12 {
                let shot = film.shot(index);
                assert_eq!(pipeline.process(&shot.picture, shot.stamp).unwrap().masks.foreground.size(), scene.size());
            }
        }
    }
}
