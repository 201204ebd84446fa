//! The change of tone between a reference and a frame: gain, gamma, exposure or a switch to infrared.
//!
//! It is learned by denoising source separation: estimate the curve, set aside what it does not explain, refit.

use crate::raster::{Colour, quantile, to_byte};

const BINS: usize = 16;
const BIN_WIDTH: f32 = 256.0 / BINS as f32;
const LEAST_SAMPLES: usize = 5;
const ROUNDS: usize = 3;

/// One place as the reference shows it (Y, U, V) and as the frame does.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub reference: [f32; 3],
    pub frame: [f32; 3],
}

impl Pair {
    /// The cells of two thumbnails, side by side.
    pub fn all<'a>(reference: &'a Colour, frame: &'a Colour) -> impl Iterator<Item = Self> + 'a {
        let (size, at) = (frame[0].size(), |colour: &Colour, x, y| colour.each_ref().map(|raster| raster.get(x, y)));
        let places = (0..size.height).flat_map(move |y| (0..size.width).map(move |x| (x, y)));
        places.map(move |(x, y)| Self { reference: at(reference, x, y), frame: at(frame, x, y) })
    }
}

/// A rising curve of luma, with a term for colour: under infrared, brightness depends on the material.
#[derive(Clone, Debug)]
pub struct Tone {
    curve: [f32; 256],
    by_colour: [f32; 2],
}

impl Tone {
    /// The best fit for most of `pairs`, or `None` when they are too few.
    pub fn fit(pairs: &[Pair], with_colour: bool) -> Option<Self> {
        let mut tone = Self { curve: [0.0; 256], by_colour: [0.0; 2] };
        let mut kept = pairs.to_vec();
        for round in 1..=ROUNDS {
            tone.fit_curve(&kept)?;
            if round == ROUNDS {
                break;
            }
            let error = |pair: &Pair| (pair.frame[0] - tone.apply(pair.reference)).abs();
            let usual = quantile(&mut pairs.iter().map(error).collect::<Vec<_>>(), 0.5)?;
            kept = pairs.iter().filter(|pair| error(pair) <= 4.0 * usual + 2.0).copied().collect();
            if with_colour {
                tone.fit_colour(&kept);
            }
        }
        Some(tone)
    }

    /// The luma that the frame should show where the reference shows `[y, u, v]`.
    #[inline(always)]
    pub fn apply(&self, [y, u, v]: [f32; 3]) -> f32 {
        self.curve[usize::from(to_byte(y))] + self.by_colour[0] * u + self.by_colour[1] * v
    }

    /// Joins the medians of each bin of reference luma.
    fn fit_curve(&mut self, pairs: &[Pair]) -> Option<()> {
        let mut bins: [[Vec<f32>; 2]; BINS] = Default::default();
        for Pair { reference: [y, u, v], frame } in pairs {
            let [before, after] = &mut bins[((y / BIN_WIDTH) as usize).min(BINS - 1)];
            before.push(*y);
            after.push(frame[0] - self.by_colour[0] * u - self.by_colour[1] * v);
        }
        let mut knots: Vec<[f32; 3]> = Vec::with_capacity(BINS + 2);
        for [before, after] in bins.iter_mut().filter(|[before, _]| before.len() >= LEAST_SAMPLES) {
            let mut knot = [quantile(before, 0.5)?, quantile(after, 0.5)?, before.len() as f32];
            // A knot that falls is pooled with the one before, which keeps the curve rising.
            while let Some(last) = knots.pop_if(|last| last[1] > knot[1]) {
                let count = last[2] + knot[2];
                let [x, y] = [0, 1].map(|axis| (last[axis] * last[2] + knot[axis] * knot[2]) / count);
                knot = [x, y, count];
            }
            knots.push(knot);
        }
        // Past the levels that the scene has, the curve goes on as a plain gain.
        let (first, last) = (*knots.first()?, *knots.last()?);
        let gain = |knot: [f32; 3]| ((knot[1] + 8.0) / (knot[0] + 8.0).max(1.0)).clamp(0.0, 8.0);
        knots.insert(0, [first[0] - 256.0, first[1] - 256.0 * gain(first), 0.0]);
        knots.push([last[0] + 512.0, last[1] + 512.0 * gain(last), 0.0]);
        let mut next = 1;
        for (level, value) in self.curve.iter_mut().enumerate() {
            while knots[next][0] < level as f32 {
                next += 1;
            }
            let (low, high) = (knots[next - 1], knots[next]);
            *value = low[1] + (high[1] - low[1]) * (level as f32 - low[0]) / (high[0] - low[0]).max(0.01);
        }
        Some(())
    }

    /// Least squares on what the curve leaves, damped so that a grey scene gives zero.
    fn fit_colour(&mut self, pairs: &[Pair]) {
        let damping = 2.0 * pairs.len() as f32 + 1.0;
        let (mut uu, mut uv, mut vv, mut ue, mut ve) = (damping, 0.0, damping, 0.0, 0.0);
        for pair in pairs {
            let ([_, u, v], error) = (pair.reference, pair.frame[0] - self.apply(pair.reference));
            (uu, uv, vv, ue, ve) = (uu + u * u, uv + u * v, vv + v * v, ue + u * error, ve + v * error);
        }
        let determinant = uu * vv - uv * uv;
        self.by_colour[0] += (ue * vv - ve * uv) / determinant;
        self.by_colour[1] += (ve * uu - ue * uv) / determinant;
    }
}
