//! One measure of difference from the background, and how large it usually is.

use fearless_simd::Level;

use crate::frame::Size;
use crate::raster::{Raster, cells, min, quantile};

/// A difference teaches as if it were at most this many times the usual one, plus this many grey levels.
const MOST_TIMES: f32 = 4.0;
const MOST_EXTRA: f32 = 4.0;

/// More than this is no noise, but something that fills the picture.
const HIGHEST_FLOOR: f32 = 6.0;
const LEAST_SAMPLES: usize = 150;

pub struct Cue {
    pub now: Raster,
    /// The running mean of its size.
    pub usual: Raster,
    /// Its size in the calm part of this frame. It answers at once to a keyframe or a jump in gain.
    pub floor: f32,
}

impl Cue {
    pub fn new(size: Size, usual: f32) -> Self {
        Self { now: Raster::new(size), usual: Raster::filled(size, usual), floor: 0.0 }
    }

    /// Leaves out the cells under `cover`, which is `zoom` times smaller. With few left, the floor stays.
    pub fn measure_floor(&mut self, cover: &Raster, zoom: usize, times: f32) {
        let free = self.now.sample_places().filter(|&(x, y)| cover.get(x / zoom, y / zoom) == 0.0);
        let mut samples: Vec<f32> = free.map(|(x, y)| self.now.get(x, y).abs()).collect();
        if samples.len() >= LEAST_SAMPLES {
            self.floor = (quantile(&mut samples, 0.3).unwrap_or(0.0) * times).min(HIGHEST_FLOOR);
        }
    }

    pub fn learn(&mut self, level: Level, rate: &Raster) {
        cells!(level, [self.usual], [self.now, rate], |[usual], [now, rate]| {
            [usual + rate * (min(now.abs() + 1e-3, MOST_TIMES * usual + MOST_EXTRA) - usual)]
        });
    }
}
