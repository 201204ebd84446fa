//! What the light, the weather and the camera do to a scene. None of it is foreground.

use std::f32::consts::TAU;

use super::canvas::{Brush, Canvas, Shape, Tint};
use super::moment::Moment;
use super::texture::ease;
use super::{camera, weather};

/// A trouble that can be laid over a [`Scene`](super::Scene). Periods are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Lights off (under 1) or on (over 1), a little unevenly.
    Light {
        gain: f32,
    },
    /// A grey picture with other tones, lit from the camera.
    Infrared,
    /// A soft pool of light on a sixth of the picture.
    Lamp,
    /// A hard-edged patch of glare on a sixth of the picture.
    Glare,
    /// The same pool of light, which takes `seconds` to come up.
    SlowLamp {
        seconds: f32,
    },
    /// One much brighter frame at the start of each period.
    Flash {
        period: f32,
    },
    /// Infrared for the first half of each period.
    DuskFlipping {
        period: f32,
    },
    /// The exposure swings by a third each way.
    ExposureDrift {
        period: f32,
    },
    /// Next to no light, and heavy noise.
    PitchDark,
    /// A starved encoder: blocks are wrong in a new way at each keyframe, and then recover.
    KeyframePulse {
        period: f32,
    },
    /// A burnt-in clock in the top left corner, with or without milliseconds.
    Clock {
        milliseconds: bool,
    },
    Rain,
    /// Bright flakes that drift down through the picture.
    Snow,
    /// A bright, blurred insect near the lens.
    Moth,
    /// Bright threads that sway in front of the lens.
    Web,
    /// A large tree in the wind, at the top right.
    Foliage,
    /// The camera shakes by up to `reach` picture heights; 0.01 is a pole in the wind.
    Shake {
        reach: f32,
    },
    /// The camera is upside down.
    Upended,
    /// Something dark lies on the lens.
    Covered,
    /// The first frame repeats, noise and all.
    Frozen,
}

impl Effect {
    pub(super) fn behind_actors(self, canvas: &mut Canvas, moment: Moment) {
        if self == Self::Foliage {
            weather::foliage(canvas, moment);
        }
    }

    pub(super) fn before_sensor(self, canvas: &mut Canvas, moment: Moment) {
        let (width, even) = (canvas.width(), |_| 1.0);
        let into = |period: f32| (moment.seconds + 1e-3) % period;
        match self {
            Self::Light { gain } => canvas.relight(gain * 0.9, gain * 0.25, |x| 1.0 - x, |y| 0.5 + y / 2.0),
            Self::Infrared => camera::infrared(canvas),
            Self::DuskFlipping { period } if into(period) < period / 2.0 => camera::infrared(canvas),
            Self::Lamp => lamp(canvas, 1.0),
            Self::SlowLamp { seconds } => lamp(canvas, (moment.seconds / seconds).min(1.0)),
            Self::Glare => {
                let patch = Shape::Box([0.15 * width, 0.5], [0.55 * width, 0.92], 0.0);
                canvas.fill(patch, Brush::veil(0.5, 0.0), Tint::hex(0xFFFFFF));
            }
            Self::Flash { period } if into(period) < moment.interval => {
                canvas.planes()[0].0.iter_mut().for_each(|luma| *luma = luma.saturating_add(110));
            }
            Self::ExposureDrift { period } => {
                canvas.relight(1.0 + (moment.seconds / period * TAU).sin() / 3.0, 0.0, even, even);
            }
            Self::PitchDark => canvas.relight(0.03, 0.0, even, even),
            Self::Rain => weather::rain(canvas, moment),
            Self::Snow => weather::snow(canvas, moment),
            Self::Moth => weather::moth(canvas, moment),
            Self::Web => weather::web(canvas, moment),
            Self::Shake { reach } => camera::shake(canvas, reach, moment),
            Self::Upended => {
                canvas.picture.planes_mut().into_iter().for_each(<[u8]>::reverse);
                canvas.truth.reverse();
            }
            Self::Covered => {
                canvas.relight(0.0, 0.0, even, even);
                canvas.fill(Shape::disc([width, 0.0], 0.5), Brush::veil(0.03, 1.5), Tint::hex(0xFFC0A0));
                canvas.truth.fill(0);
            }
            _ => {}
        }
    }

    /// The deviation that it adds to the sensor's noise.
    pub(super) fn noise(self) -> f32 {
        match self {
            Self::PitchDark => 11.0,
            Self::Infrared => 2.0,
            _ => 0.0,
        }
    }

    pub(super) fn after_sensor(self, canvas: &mut Canvas, moment: Moment) {
        match self {
            Self::KeyframePulse { period } => camera::starve(canvas, period, moment),
            Self::Clock { milliseconds } => camera::clock(canvas, milliseconds, moment),
            _ => {}
        }
    }
}

fn lamp(canvas: &mut Canvas, strength: f32) {
    let pool = |centre: f32, reach: f32| move |at: f32| ease((reach - (at - centre).abs()) / 0.12 + 0.5);
    canvas.relight(1.0, 0.6 * strength, pool(0.35, 0.22), pool(0.72, 0.19));
}
