//! One measure of difference from the background, and how large it usually is.

use fearless_simd::Level;

use crate::frame::Size;
use crate::raster::{Raster, cells, min, quantile};

/// A difference teaches as if it were at most this many times the usual one, plus this many grey levels.
const MOST_TIMES: f32 = 4.0;
const MOST_EXTRA: f32 = 4.0;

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

    pub fn measure_floor(&mut self, times: f32) {
        let mut samples: Vec<f32> = self.now.samples().map(f32::abs).collect();
        self.floor = quantile(&mut samples, 0.3).unwrap_or(0.0) * times;
    }

    pub fn learn(&mut self, level: Level, rate: &Raster) {
        cells!(level, [self.usual], [self.now, rate], |[usual], [now, rate]| {
            [usual + rate * (min(now.abs() + 1e-3, MOST_TIMES * usual + MOST_EXTRA) - usual)]
        });
    }
}
