//! Generated visits and troubles. A seed chooses the street, the figure, and its path, pace and size.

use bgsubd::frame::Size;
use bgsubd::scene::{Actor, Effect, Scene};
use fastrand::Rng;

const RATES: [f64; 7] = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0];

#[derive(Clone, Copy, Debug)]
enum Path {
    Crossing,
    Approaching,
    Leaving,
    Creeping,
    Working,
    LeaningIn,
    Running,
    Animal,
    Door,
    Driving,
}

const PATHS: [Path; 10] = {
    use Path::*;
    [Crossing, Approaching, Leaving, Creeping, Working, LeaningIn, Running, Animal, Door, Driving]
};

/// When an effect begins.
#[derive(Clone, Copy, Debug)]
enum Onset {
    FromTheStart,
    /// A few seconds before the visitor.
    Before,
    /// Within half a second of the visitor, as a lamp with a sensor does.
    Together,
}

/// Light and weather. Their number shares no factor with those of the paths and rates, so that all three cross.
const CONDITIONS: [(Option<Effect>, Onset); 17] = {
    use {Effect::*, Onset::*};
    [
        (None, FromTheStart),
        (Some(Light { gain: 0.4 }), FromTheStart),
        (Some(Infrared), FromTheStart),
        (Some(Light { gain: 0.45 }), Before),
        (Some(Light { gain: 1.5 }), Together),
        (Some(Infrared), Before),
        (Some(Lamp), Together),
        (Some(Glare), Before),
        (Some(ExposureDrift { period: 6.5 }), Before),
        (Some(Rain), Before),
        (Some(Snow), Before),
        (Some(Moth), Before),
        (Some(Web), Before),
        (Some(Foliage), FromTheStart),
        (Some(Shake { reach: 0.01 }), Before),
        (Some(KeyframePulse { period: 2.0 }), FromTheStart),
        (Some(Clock { milliseconds: true }), FromTheStart),
    ]
};

/// Troubles that come to an empty street and go again, and those that are always there.
const PASSING: [Effect; 15] = {
    use Effect::*;
    [
        Light { gain: 0.45 },
        Light { gain: 1.5 },
        Infrared,
        Lamp,
        SlowLamp { seconds: 2.0 },
        Glare,
        Flash { period: 2.0 },
        DuskFlipping { period: 2.0 },
        ExposureDrift { period: 6.5 },
        PitchDark,
        Rain,
        Snow,
        Moth,
        Web,
        Shake { reach: 0.01 },
    ]
};
const LASTING: [Effect; 4] = {
    use Effect::*;
    [Foliage, KeyframePulse { period: 2.0 }, Clock { milliseconds: false }, Clock { milliseconds: true }]
};

/// Every path meets every rate and every condition, and every rate every condition.
pub const VISITS: u32 = 595;
/// Every trouble at every rate.
pub const TROUBLES: u32 = ((PASSING.len() + LASTING.len()) * RATES.len()) as u32;

pub struct Case {
    pub name: String,
    pub scene: Scene,
    pub seconds: f32,
}

fn pick<T: Copy>(choices: &[T], seed: u32) -> T {
    choices[seed as usize % choices.len()]
}

fn street(seed: u32, random: &mut Rng) -> Scene {
    let size = if random.bool() { Size::new(320, 240) } else { Size::new(426, 240) };
    Scene::new(size, pick(&RATES, seed)).seed(seed).noise(1.0 + 3.0 * random.f32().powi(2))
}

/// Seconds by which the models have learned the street.
fn learned(scene: &Scene) -> f32 {
    (6.0 / scene.fps() as f32).max(4.2)
}

/// One visitor, who is to be found within three seconds.
pub fn visit(seed: u32) -> Case {
    let mut random = Rng::with_seed(seed.into());
    let (scene, path, (effect, onset)) = (street(seed, &mut random), pick(&PATHS, seed), pick(&CONDITIONS, seed));
    let arrival = learned(&scene) + 2.0 + random.f32();
    let from = match onset {
        Onset::FromTheStart => 0.0,
        Onset::Before => learned(&scene),
        Onset::Together => arrival + random.f32() - 0.5,
    };
    let name = format!("visit {seed}: {path:?} at {} fps, {effect:?} {onset:?}", scene.fps());
    let scene = effect.into_iter().fold(scene, |scene, effect| scene.effect(effect, from..));
    Case { name, scene: scene.actor(visitor(path, arrival, &mut random)), seconds: arrival + 3.5 }
}

fn visitor(path: Path, start: f32, random: &mut Rng) -> Actor {
    let is_mirrored = random.bool();
    let across = |x: f32| if is_mirrored { 1.0 - x } else { x };
    let mut between = |low: f32, high: f32| low * (high / low).powf(random.f32());
    let (x, ground, end) = (between(0.2, 0.5), between(0.78, 0.97), start + 4.0);
    // From just outside the picture, at a pace in its own heights a second.
    let enter = |actor: fn(f32) -> Actor, height: f32, length: f32, pace: f32, y: f32| {
        let outside = -0.3 * length * height;
        actor(height).at(start, [across(outside), y]).at(end, [across(outside + 2.6 * pace * height), y])
    };
    match path {
        Path::Crossing => enter(Actor::person, between(0.1, 0.7), 0.4, between(0.5, 1.0), ground),
        Path::Running => enter(Actor::person, between(0.15, 0.55), 0.4, between(1.8, 3.5), ground),
        Path::Animal => enter(Actor::animal, between(0.07, 0.25), 1.6, between(0.5, 3.0), ground),
        Path::Driving => enter(Actor::car, between(0.07, 0.2), 2.7, between(2.0, 7.0), 0.7),
        Path::Approaching => {
            let (far, near) = (between(0.12, 0.3), between(0.5, 1.0));
            Actor::person(far)
                .at(start, [across(x), 0.6 + far / 2.0])
                .sized(near)
                .at(end, [across(x), 0.6 + near / 2.0])
        }
        Path::Leaving => {
            let (near, far) = (between(0.6, 1.1), between(0.2, 0.35));
            Actor::person(near)
                .at(start, [across(x), 0.7 + near / 2.0])
                .sized(far)
                .at(end, [across(x), 0.7 + far / 2.0])
        }
        Path::Creeping => {
            let height = between(0.15, 0.5);
            Actor::person(height)
                .at(start, [across(x), ground])
                .at(end, [across(x + height * between(0.15, 0.4)), ground])
        }
        Path::Working => Actor::worker(between(0.25, 0.7)).at(start, [across(x), ground]).stay(),
        Path::LeaningIn => {
            let (height, seconds) = (between(1.0, 2.0), between(0.4, 1.5));
            let [out, inside] = [-0.07 * height, 0.01].map(|x| [across(x), 0.3 + height]);
            Actor::person(height).at(start, out).at(start + seconds, inside).at(end - 1.5, inside).at(end, out)
        }
        Path::Door => Actor::door(between(0.25, 0.6), between(0.8, 3.0)).at(start, [across(x), ground]).stay(),
    }
}

/// A street in which nothing is to be found.
pub fn trouble(seed: u32) -> Case {
    let scene = street(seed, &mut Rng::with_seed(seed.into()));
    let effect = pick(&[&PASSING[..], &LASTING].concat(), seed);
    let (name, start) = (format!("trouble {seed}: {effect:?} at {} fps", scene.fps()), learned(&scene));
    let during = if LASTING.contains(&effect) { 0.0..f32::MAX } else { start..start + 9.0 };
    Case { name, scene: scene.effect(effect, during), seconds: start + 12.0 }
}
