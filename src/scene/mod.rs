//! Generated video with exact truth: a street, things that move in it, and the troubles of real cameras.
//!
//! A frame depends only on the [`Scene`] and its index, so a replay is repeatable. Times are stream seconds, and
//! places are fractions of the picture's width and height.
//!
//! ```
//! use bgsubd::frame::Size;
//! use bgsubd::scene::{Actor, Effect, Scene};
//!
//! let scene = Scene::new(Size::new(320, 240), 10.0)
//!     .actor(Actor::person(0.3).at(2.0, [-0.1, 0.9]).at(8.0, [1.1, 0.9]))
//!     .effect(Effect::Light { gain: 0.4 }, 4.0..);
//! let mut film = scene.film();
//! assert_eq!(film.shot(0).foreground().count(), 0);
//! assert!(film.shot(50).foreground().count() > 500);
//! ```

mod actor;
mod animal;
mod camera;
mod canvas;
mod door;
mod effect;
mod moment;
mod person;
mod pose;
mod street;
mod texture;
mod vehicle;
mod weather;

use std::ops::{Bound, Range, RangeBounds};

pub use actor::Actor;
pub use canvas::{OBJECT, SHADOW};
pub use effect::Effect;

use self::camera::Sensor;
use self::canvas::Canvas;
use self::moment::Moment;
use crate::frame::{BitMask, Picture, PictureBuf, Size, Stamp};

/// What there is to film. It starts as an empty street with a little sensor noise.
#[derive(Clone, Debug)]
pub struct Scene {
    size: Size,
    fps: f64,
    seed: u32,
    noise: f32,
    actors: Vec<Actor>,
    effects: Vec<(Effect, Range<f32>)>,
}

impl Scene {
    pub fn new(size: Size, fps: f64) -> Self {
        Self { size, fps, seed: 1, noise: 1.5, actors: Vec::new(), effects: Vec::new() }
    }

    /// A busy street for [`Self::DEMO_SECONDS`], empty at both ends so that it loops.
    pub fn demo(size: Size, fps: f64) -> Self {
        let visitor = Actor::person(0.30).at(4.0, [1.06, 0.93]).at(7.5, [0.62, 0.90]).at(9.0, [0.62, 0.90]);
        Self::new(size, fps)
            .actor(Actor::car(0.13).at(2.5, [-0.2, 0.70]).at(7.0, [1.2, 0.70]))
            .actor(Actor::person(0.24).at(3.0, [-0.05, 0.82]).at(13.0, [1.05, 0.80]))
            .actor(visitor.at(14.0, [-0.06, 0.97]))
            .actor(Actor::car(0.10).at(6.0, [1.2, 0.605]).at(11.0, [-0.2, 0.605]))
            .actor(Actor::person(0.19).at(5.0, [1.04, 0.76]).at(14.5, [-0.04, 0.77]))
            .actor(Actor::car(0.14).at(10.5, [-0.2, 0.70]).at(14.5, [1.2, 0.70]))
    }

    pub const DEMO_SECONDS: f32 = 16.0;

    /// Chooses the buildings, textures, clothes and noise.
    pub fn seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }

    /// Sets the deviation of the sensor's noise, in grey levels.
    pub fn noise(self, noise: f32) -> Self {
        Self { noise, ..self }
    }

    pub fn actor(mut self, actor: Actor) -> Self {
        self.actors.push(actor);
        self
    }

    /// Adds an effect for some stream seconds, such as `8.0..` or `..`.
    pub fn effect(mut self, effect: Effect, during: impl RangeBounds<f32>) -> Self {
        let seconds = |bound: Bound<&f32>, open: f32| match bound {
            Bound::Included(&time) | Bound::Excluded(&time) => time,
            Bound::Unbounded => open,
        };
        self.effects.push((effect, seconds(during.start_bound(), 0.0)..seconds(during.end_bound(), f32::INFINITY)));
        self
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn fps(&self) -> f64 {
        self.fps
    }

    /// The number of frames in `seconds`, which is also the index of the first frame at or after that time.
    pub fn frames(&self, seconds: f32) -> u64 {
        (f64::from(seconds) * self.fps - 1e-3).ceil() as u64
    }

    /// Paints the street, ready to take frames.
    pub fn film(&self) -> Film {
        let mut canvas = Canvas::new(self.size);
        street::paint(&mut canvas, self.seed);
        Film { scene: self.clone(), street: canvas.picture.clone(), canvas, sensor: Sensor::new(self.seed) }
    }
}

/// Renders the frames of a [`Scene`], in any order.
pub struct Film {
    scene: Scene,
    street: PictureBuf,
    canvas: Canvas,
    sensor: Sensor,
}

/// One frame and its truth.
pub struct Shot<'a> {
    pub picture: Picture<'a>,
    pub stamp: Stamp,
    /// 0, [`SHADOW`] or [`OBJECT`] for each pixel, row by row.
    pub truth: &'a [u8],
}

impl Shot<'_> {
    /// The mask that a perfect model would give.
    pub fn foreground(&self) -> BitMask {
        let size = self.picture.size();
        BitMask::from_fn(size, |x, y| self.truth[y * size.width + x] == OBJECT)
    }
}

impl Film {
    pub fn shot(&mut self, index: u64) -> Shot<'_> {
        let Self { scene, street, canvas, sensor } = self;
        let frames = |during: &Range<f32>| scene.frames(during.start)..scene.frames(during.end);
        let frozen = scene.effects.iter().filter(|(effect, _)| *effect == Effect::Frozen);
        let shown = frozen.map(|(_, during)| frames(during)).find(|held| held.contains(&index));
        let shown = shown.map_or(index, |held| held.start);
        let time = Stamp::at_rate(shown, scene.fps).time as f32;
        let frame_seed = texture::mix(scene.seed, shown as u32);
        let active = scene.effects.iter().filter(|(_, during)| frames(during).contains(&shown));
        let effects = active.map(|(effect, during)| {
            let seconds = (time - during.start).max(0.0);
            (*effect, Moment { seconds, interval: scene.fps.recip() as f32, seed: scene.seed, frame_seed })
        });

        canvas.reset(street);
        effects.clone().for_each(|(effect, moment)| effect.behind_actors(canvas, moment));
        actor::paint_all(&scene.actors, canvas, time, scene.seed);
        effects.clone().for_each(|(effect, moment)| effect.before_sensor(canvas, moment));
        sensor.add_noise(
            canvas,
            effects.clone().map(|(effect, _)| effect.noise()).fold(scene.noise, f32::hypot),
            frame_seed,
        );
        effects.for_each(|(effect, moment)| effect.after_sensor(canvas, moment));
        Shot { picture: canvas.picture.view(), stamp: Stamp::at_rate(index, scene.fps), truth: &canvas.truth }
    }
}
