//! The frame and the background side by side, with the picture's contrast and noise.

use fearless_simd::Level;

use crate::frame::{BitMask, Picture, Size};
use crate::raster::{Raster, cells, quantile, zeros};

/// The span of grey levels from which a picture has full contrast.
const FULL_SPAN: f32 = 150.0;
const LEAST_CONTRAST: f32 = 0.2;
/// A dimmed picture's black is lifted. This share of its darkest level is taken for that.
const LIFTED_BLACK: f32 = 0.7;
/// The noise, over the contrast, from which differences are smoothed a little and a lot.
const NOISY: f32 = 3.0;
const VERY_NOISY: f32 = 6.0;

/// Y above black at full size, then U and V about zero at half.
pub type Planes = [Raster; 3];

/// Rasters that any stage may overwrite.
pub struct Scratch {
    pub full: [Raster; 3],
    pub half: [Raster; 4],
}

impl Scratch {
    pub fn new(size: Size) -> Self {
        Self { full: [size; 3].map(Raster::new), half: [size.chroma(); 4].map(Raster::new) }
    }

    pub fn rasters(&self) -> impl Iterator<Item = &Raster> {
        self.full.iter().chain(&self.half)
    }
}

pub struct Views {
    /// On a noisy camera, its difference from the background is smoothed.
    pub frame: Planes,
    pub background: Planes,
    /// Luma at half size.
    pub coarse_frame: Raster,
    pub coarse_background: Raster,
    /// Up to 1. Thresholds in grey levels shrink with it.
    pub contrast: f32,
    pub black: f32,
    noise: f32,
    smoothing: usize,
}

impl Views {
    pub fn new(first: &Picture) -> Self {
        let (full, half) = (first.size(), first.size().chroma());
        let mut background = [full, half, half].map(Raster::new);
        load(Level::new(), first, &mut background);
        Self {
            frame: background.clone(),
            background,
            coarse_frame: Raster::new(half),
            coarse_background: Raster::new(half),
            contrast: 1.0,
            black: 0.0,
            noise: 0.0,
            smoothing: 0,
        }
    }

    pub fn take(&mut self, level: Level, picture: &Picture, scratch: &mut Scratch) {
        load(level, picture, &mut self.frame);
        self.background.iter_mut().for_each(Raster::extend_border);
        self.measure_noise();
        if self.smoothing > 0 {
            for (channel, (frame, behind)) in self.frame.iter_mut().zip(&self.background).enumerate() {
                cells!(level, [frame], [behind], |[now], [before]| [now - before]);
                match channel {
                    0 => frame.blur(level, &mut scratch.full[0], &[1, 2][..self.smoothing]),
                    _ => frame.blur(level, &mut scratch.half[0], &[1]),
                }
                cells!(level, [frame], [behind], |[change], [before]| [change + before]);
            }
            self.frame[0].extend_border();
        }
        self.coarse_frame.halve(level, &self.frame[0]);
        self.coarse_background.halve(level, &self.background[0]);
        self.coarse_frame.extend_border();
        self.coarse_background.extend_border();

        let mut samples: Vec<f32> =
            self.coarse_background.sample_places().map(|(x, y)| self.coarse_background.get(x, y)).collect();
        self.black = quantile(&mut samples, 0.01).unwrap_or(0.0) * LIFTED_BLACK;
        let span = quantile(&mut samples, 0.95).unwrap_or(0.0) - self.black;
        self.contrast = (span / FULL_SPAN).clamp(LEAST_CONTRAST, 1.0);
    }

    /// Noise is the roughness of the flatter places. It is believed quickly and forgotten slowly.
    fn measure_noise(&mut self) {
        let (luma, [left, right, up, down]) = (self.frame[0].as_ref(), self.frame[0].neighbours(1));
        let places = (0..luma.len()).step_by((luma.len() / 500) | 1);
        let roughness = |at: usize| (luma[at] - 0.25 * (left[at] + right[at] + up[at] + down[at])).abs();
        let noise = quantile(&mut places.map(roughness).collect::<Vec<_>>(), 0.4).unwrap_or(0.0);
        self.noise += (noise + 1e-3 - self.noise) * if noise > self.noise { 0.5 } else { 0.03 };
        let ratio = self.noise / self.contrast;
        let wanted = |margin: f32| usize::from(ratio * margin > NOISY) + usize::from(ratio * margin > VERY_NOISY);
        self.smoothing = self.smoothing.clamp(wanted(0.8), wanted(1.2));
    }

    /// Moves the background towards `picture` at `rate` for each half-size cell, and all the way under `absorbed`.
    pub fn learn(&mut self, level: Level, picture: &Picture, rate: &mut Raster, absorbed: &BitMask, fine: &mut Raster) {
        if self.smoothing > 0 {
            load(level, picture, &mut self.frame);
        }
        fine.double(level, rate);
        fine.paint(absorbed, 1.0);
        rate.paint_halved(absorbed, 1.0);
        for ((background, frame), rate) in self.background.iter_mut().zip(&self.frame).zip([&*fine, rate, rate]) {
            // The bias keeps a value that decays towards zero from becoming a slow subnormal number.
            cells!(level, [background], [frame, rate], |[before], [now, rate]| [before + rate * (now - before + 1e-6)]);
        }
    }

    pub fn rasters(&self) -> impl Iterator<Item = &Raster> {
        self.frame.iter().chain(&self.background).chain([&self.coarse_frame, &self.coarse_background])
    }
}

pub fn load(level: Level, picture: &Picture, out: &mut Planes) {
    for ((raster, plane), zero) in out.iter_mut().zip(picture.planes()).zip(zeros(picture.range())) {
        raster.load(level, plane, zero);
    }
    out[0].extend_border();
}

/// Y, U and V at a place.
#[inline]
pub fn colour([luma, u, v]: &Planes, x: usize, y: usize) -> [f32; 3] {
    [luma.get(x, y), u.get(x / 2, y / 2), v.get(x / 2, y / 2)]
}
