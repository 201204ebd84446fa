//! A mixture of Gaussians for each pixel (Stauffer and Grimson, CVPR 1999), shared by `gmm` and `fused`.
//!
//! Departures from the paper:
//! - Modes rank by weight, and the lighter ones learn at about the rate over their weight (Zivkovic, ICPR 2004).
//! - Every pixel is classified on every frame, but rows take turns to learn, with a larger step: small steps
//!   round to nothing in 16 bits.
//! - Pixels under an object learn more slowly.

mod kernel;
#[cfg(test)]
mod oracle;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use self::kernel::{FULL_WEIGHT, Gaussian, MAX_VARIANCE, MEAN_BITS, NEW_VARIANCE, Row, Rules, VARIANCE_BITS};
use super::Background;
use super::lanes::{self, LANES, Lanes};
use crate::frame::{BitMask, Picture, Size};
use crate::raster::to_byte;
use crate::workers::{BAND_ROWS, Workers};

/// Rows take as many turns as keep each step near this size.
const LEAST_STEP: f32 = 0.04;
const MOST_TURNS: f32 = 8.0;

/// How the mixture treats one frame.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The share of its memory that a pixel replaces on this frame.
    pub rate: f32,
    /// Multiplies the rate under the held mask.
    pub held_share: f32,
    /// A sample matches a mode within this many standard deviations.
    pub deviations: f32,
    /// In grey levels.
    pub min_deviation: f32,
}

/// The state of every pixel: ten bytes for each mode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mixture {
    size: Size,
    modes: usize,
    first: Vec<Gaussian>,
    rest: Vec<Gaussian>,
    weights: Vec<Lanes>,
    frames: usize,
}

impl Mixture {
    /// Starts with `first` as each pixel's only mode.
    pub fn new(first: &Picture, modes: usize) -> Self {
        let size = first.size();
        let blocks = size.width.div_ceil(LANES) * size.height;
        let mut mixture = Self {
            size,
            modes,
            first: vec![Gaussian::default(); blocks],
            rest: vec![Gaussian::default(); blocks * (modes - 1)],
            weights: vec![Lanes::default(); blocks * modes],
            frames: 0,
        };
        mixture.adopt(first, None);
        mixture
    }

    /// Marks the pixels that no background mode explains, as foreground or shadow, and learns.
    pub fn apply(
        &mut self,
        picture: &Picture,
        held: &BitMask,
        tuning: &Tuning,
        workers: &Workers,
        [foreground, shadow]: [&mut BitMask; 2],
    ) {
        let turns = (LEAST_STEP / tuning.rate).clamp(1.0, MOST_TURNS) as usize;
        let step = tuning.rate * turns as f32;
        let rules = Rules {
            reach: (tuning.deviations.powi(2) * 512.0) as i16,
            min_variance: (tuning.min_deviation.powi(2) * f32::from(1u8 << VARIANCE_BITS)) as i16,
            black: picture.range().black().into(),
            rate: lanes::rate(step),
            held_rate: lanes::rate(step.min(0.25) * tuning.held_share),
        };
        self.frames = self.frames.wrapping_add(1);
        let (blocks, words, modes, frames) = (self.blocks(), held.words_per_row(), self.modes, self.frames);
        let mut rest = self.rest.as_mut_slice();
        let rows = (self.first.chunks_mut(blocks).zip(self.weights.chunks_mut(blocks * modes)))
            .zip(foreground.words_mut().chunks_mut(words).zip(shadow.words_mut().chunks_mut(words)))
            .enumerate()
            .map(|(y, ((first, weights), (foreground, shadow)))| {
                let rest = rest.split_off_mut(..blocks * (modes - 1)).unwrap_or_default();
                (y, Row { first, rest, weights, held: held.row(y), foreground, shadow })
            });
        workers.for_each_row(rows, |(y, row)| {
            let learn = rules.rate > 0 && (y / BAND_ROWS).wrapping_add(frames) % turns == 0;
            dispatch!(workers.level(), simd => kernel::run(simd, picture.row(y), row, &rules, learn));
        });
        foreground.clear_padding();
        shadow.clear_padding();
    }

    /// Writes each pixel's heaviest mode.
    pub fn background(&self, out: &mut Background) {
        let (width, chroma_width) = (self.size.width, self.size.chroma().width);
        let [luma, u, v] = out.picture.planes_mut();
        dispatch!(Level::new(), simd => {
            for (y, modes) in self.first.chunks(self.blocks()).enumerate() {
                for (block, mode) in modes.iter().enumerate() {
                    let half = 1 << (MEAN_BITS - 1);
                    lanes::store((mode.mean[0].get(simd) + half) >> MEAN_BITS, &mut luma[y * width..][..width], block);
                    for (mean, plane) in [(&mode.mean[1], &mut *u), (&mode.mean[2], &mut *v)] {
                        let row = &mut plane[y / 2 * chroma_width..][..chroma_width];
                        lanes::store_chroma((mean.get(simd) + half) >> MEAN_BITS, row, block);
                    }
                    // The spread is 4 x 0.8 standard deviations, and 3.2² / 32 = 0.32.
                    let mut spread = mode.variance;
                    for lane in &mut spread.0 {
                        *lane = to_byte((f32::from(*lane) * 0.32).sqrt()).into();
                    }
                    lanes::store(spread.get(simd), &mut out.spread[y * width..][..width], block);
                }
            }
        });
    }

    /// Makes `picture` each pixel's only mode, as wide as `spread` says.
    pub fn adopt(&mut self, picture: &Picture, spread: Option<&[u8]>) {
        let (blocks, width) = (self.blocks(), self.size.width);
        dispatch!(Level::new(), simd => {
            for (y, modes) in self.first.chunks_mut(blocks).enumerate() {
                for (block, mode) in modes.iter_mut().enumerate() {
                    for (mean, sample) in mode.mean.iter_mut().zip(lanes::load_colour(simd, picture.row(y), block)) {
                        mean.set(sample << MEAN_BITS);
                    }
                    mode.variance = Lanes([NEW_VARIANCE << VARIANCE_BITS; LANES]);
                    if let Some(spread) = spread {
                        let spread = lanes::load(simd, &spread[y * width..][..width], block).max(10).min(100);
                        mode.variance.set((spread * spread * 3).min(MAX_VARIANCE << VARIANCE_BITS));
                    }
                }
            }
        });
        for weights in self.weights.chunks_mut(self.modes) {
            weights.fill(Lanes::default());
            weights[0] = Lanes([FULL_WEIGHT; LANES]);
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.first) + size_of_val(&*self.rest) + size_of_val(&*self.weights)
    }

    fn blocks(&self) -> usize {
        self.size.width.div_ceil(LANES)
    }
}
