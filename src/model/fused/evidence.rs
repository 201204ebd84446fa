//! How unlike the background each cell is: in luma, in the luma of its area, in colour and in texture.
//!
//! Each cue is divided by a threshold that follows what is usual at that place, and the squares are added.

use fearless_simd::Level;

use super::cue::Cue;
use super::views::{Scratch, Views};
use crate::frame::{BitMask, Size};
use crate::raster::{Raster, cells, max, min, ramp};

/// A cue's threshold is this many times its usual size, plus a least difference at full contrast.
const LUMA_TIMES: f32 = 4.0;
const LUMA_LEAST: f32 = 6.0;
const COLOUR_TIMES: f32 = 3.0;
const COLOUR_LEAST: f32 = 3.0;
const TEXTURE_TIMES: f32 = 3.0;
const TEXTURE_LEAST: f32 = 5.0;
const FAINT_TIMES: f32 = 3.5;
const FAINT_LEAST: f32 = 4.0;
/// Luma's threshold also grows by this share of the background's brightness.
const LUMA_SHARE: f32 = 0.04;

/// A soft shadow leaves this share of the light or more, and its luma is discounted by this much.
const SHADE_DARKEST: f32 = 0.6;
const SHADE_DISCOUNT: f32 = 0.8;
/// Where the background's edges show unchanged, every cue is discounted by this much.
const SAME_EDGES_DISCOUNT: f32 = 0.7;
/// The weight of the half-size cues in a cell's total, and the most that they add.
const COARSE_WEIGHT: f32 = 0.5;
const COARSE_MOST: f32 = 4.0;
/// Luma must vary by more than this, squared, before colour is predicted from it.
const LEAST_VARIANCE: f32 = 50.0;

/// A region is restless when its usual difference exceeds the noise by this, at full contrast.
const RESTLESS: f32 = 2.5;

pub struct Evidence {
    pub luma: Cue,
    /// The rest are at half size.
    pub area: Cue,
    pub colour: Cue,
    texture: Cue,
    /// The sum of the half-size cues, where 1 is the threshold.
    pub coarse_total: Raster,
    /// The change in U and V, as if the background were as bright as the frame.
    pub tint: [Raster; 2],
    /// The running means of the change in luma times itself, U's and V's. Leaves over sky change all three together.
    covariance: [Raster; 3],
    /// The usual area cue, over about 30 cells.
    pub regional: Raster,
}

impl Evidence {
    pub fn new(size: Size) -> Self {
        let half = size.chroma();
        Self {
            luma: Cue::new(size, 2.0),
            area: Cue::new(half, 1.0),
            colour: Cue::new(half, 1.0),
            texture: Cue::new(half, 2.0),
            coarse_total: Raster::new(half),
            tint: [half; 2].map(Raster::new),
            covariance: [half; 3].map(Raster::new),
            regional: Raster::new(half),
        }
    }

    /// Guesses the other cues' usual sizes from luma's.
    pub fn follow_luma(&mut self, level: Level) {
        self.luma.usual.extend_border();
        for (cue, share) in [(&mut self.area, 0.7), (&mut self.colour, 0.4), (&mut self.texture, 0.8)] {
            cue.usual.halve(level, &self.luma.usual);
            cells!(level, [cue.usual], [], |[usual], []| [usual * share]);
        }
    }

    /// The usual difference over which a region is restless.
    pub fn restless_from(&self, contrast: f32) -> f32 {
        RESTLESS * contrast + 2.0 * self.area.floor
    }

    /// The share of the picture that is never calm. Water may fill so much of it that it passes for noise.
    pub fn restless_share(&self, contrast: f32) -> f32 {
        let (usual, restless) = (&self.regional, RESTLESS * contrast + self.area.floor);
        usual.values().filter(|&usual| usual > restless).count() as f32 / usual.size().area() as f32
    }

    /// Writes each cell's score, from 0 to 1, where a half is the threshold.
    pub fn weigh(&mut self, level: Level, views: &Views, tolerance: f32, scratch: &mut Scratch, score: &mut Raster) {
        let ([coarse, counted, _], [spare, agreement, energy, share]) = (&mut scratch.full, &mut scratch.half);
        compare_edges(level, views, [agreement, energy, spare]);
        let (black, contrast) = (views.black, views.contrast);
        let (luma, area, colour, texture) = (&self.luma, &self.area, &self.colour, &self.texture);
        let luma_threshold = move |usual: f32, before: f32| {
            (LUMA_TIMES * usual + LUMA_LEAST * contrast + LUMA_SHARE * max(before - black, 0.0)) * tolerance
        };
        let floors = [luma.floor, area.floor, colour.floor, texture.floor];

        let [colour_size, texture_size] = [spare, share];
        cells!(level, [colour_size], [colour.now, colour.usual], |_, [now, usual]| {
            let usual = max(usual, floors[2]);
            [now / ((COLOUR_TIMES * usual + COLOUR_LEAST * contrast) * tolerance)]
        });
        cells!(level, [texture_size], [texture.now, texture.usual], |_, [now, usual]| {
            let usual = max(usual, floors[3]);
            [now / ((TEXTURE_TIMES * usual + TEXTURE_LEAST * contrast) * tolerance)]
        });
        let (frame, behind, luma_counted) = (&views.coarse_frame, &views.coarse_background, agreement);
        cells!(
            level,
            [self.coarse_total, luma_counted],
            [frame, behind, area.now, area.usual, *colour_size, *texture_size, *energy],
            |[_, agreement], [now, before, area, usual, colour, texture, energy]| {
                let area = area / luma_threshold(max(usual, floors[1]), before);
                let light = (max(now - black, 0.0) + 2.0) / (max(before - black, 0.0) + 2.0);
                let dimmed = ramp(light, SHADE_DARKEST - 0.1, SHADE_DARKEST + 0.05) * ramp(light, 1.02, 0.98);
                let shaded = dimmed * ramp(colour, 1.4, 0.7) * ramp(texture, 1.4, 0.7);
                let counted = 1.0 - SAME_EDGES_DISCOUNT * ramp(agreement / (energy + 30.0), 0.6, 0.9);
                let luma_counted = (1.0 - SHADE_DISCOUNT * shaded) * counted;
                [square(area * luma_counted) + square(colour * counted) + square(texture * counted), luma_counted]
            }
        );

        coarse.double(level, &self.coarse_total);
        counted.double(level, luma_counted);

        cells! {
            level, [score], [*coarse, *counted, self.luma.now, self.luma.usual, views.background[0]],
            |_, [coarse, counted, luma, usual, before]| {
                let threshold = luma_threshold(max(usual, floors[0]), before);
                let total = square(luma * counted / threshold) + min(COARSE_WEIGHT * coarse, COARSE_MOST);
                [total / (1.0 + total)]
            }
        }
    }

    /// Marks where the area's luma differs at all clearly, with no discount for shadows.
    pub fn mark_faint(&self, level: Level, contrast: f32, tolerance: f32, scratch: &mut Scratch, faint: &mut BitMask) {
        let ([full, ..], [half, ..], floor) = (&mut scratch.full, &mut scratch.half, self.area.floor);
        cells!(level, [half], [self.area.now, self.area.usual, self.regional], |_, [now, usual, region]| {
            [now.abs() - (FAINT_TIMES * max(max(usual, region), floor) + FAINT_LEAST * contrast) * tolerance]
        });
        full.double(level, half);
        full.threshold(level, 0.0, faint);
    }

    /// Works out each cue for this frame. `cover` is 1 where the last frame had objects.
    pub fn measure(&mut self, level: Level, views: &Views, cover: &Raster, scratch: &mut Scratch) {
        let [spare, rest_u, rest_v, _] = &mut scratch.half;
        let (frame, behind) = (&views.coarse_frame, &views.coarse_background);
        let ([luma, u, v], [old_luma, old_u, old_v]) = (&views.frame, &views.background);
        cells!(level, [self.luma.now], [luma, old_luma], |_, [now, before]| [now - before]);
        let ([tint_u, tint_v], [yy, yu, yv]) = (&mut self.tint, &self.covariance);
        cells! {
            level, [self.area.now, tint_u, tint_v], [frame, behind, u, v, old_u, old_v],
            |_, [now, before, u, v, old_u, old_v]| {
                let gain = min((max(now, 0.0) + 10.0) / (max(before, 0.0) + 10.0), 1.2);
                [now - before, u - old_u * gain, v - old_v * gain]
            }
        }
        cells!(level, [rest_u, rest_v], [self.area.now, *tint_u, *tint_v, yy, yu, yv], |_, [y, u, v, yy, yu, yv]| {
            // The prediction holds for about three deviations.
            let along = y / (yy + LEAST_VARIANCE) * min(1.0, 9.0 * yy / (y * y + 1.0));
            [u - along * yu, v - along * yv]
        });
        rest_u.blur(level, spare, &[1]);
        rest_v.blur(level, spare, &[1]);
        cells!(level, [self.colour.now], [*rest_u, *rest_v], |_, [u, v]| [(u * u + v * v).sqrt()]);

        self.area.now.extend_border();
        let [left, right, up, down] = self.area.now.neighbours(1);
        cells!(
            level,
            [self.texture.now],
            [self.area.now, left, right, up, down],
            |_, [here, left, right, up, down]| {
                [((left + right - 2.0 * here).abs() + (up + down - 2.0 * here).abs()) * 0.5]
            }
        );
        self.texture.now.blur(level, spare, &[1]);
        self.area.now.blur(level, spare, &[1]);

        self.regional.copy_from(&self.area.usual);
        self.regional.blur(level, spare, &[1, 2, 4]);
        self.luma.measure_floor(cover, 2, 1.5);
        self.area.measure_floor(cover, 1, 1.5);
        [&mut self.colour, &mut self.texture].into_iter().for_each(|cue| cue.measure_floor(cover, 1, 1.05));
    }

    /// Moves what is usual towards this frame, at `rate` for each half-size cell.
    pub fn learn(&mut self, level: Level, views: &Views, rate: &Raster, fine: &mut Raster) {
        fine.double(level, rate);
        self.luma.learn(level, fine);
        [&mut self.area, &mut self.colour, &mut self.texture].into_iter().for_each(|cue| cue.learn(level, rate));
        let ([yy, yu, yv], [u, v]) = (&mut self.covariance, &self.tint);
        cells! {
            level, [yy, yu, yv], [views.coarse_frame, views.coarse_background, u, v, rate],
            |[yy, yu, yv], [now, before, u, v, rate]| {
                let y = now - before;
                let follow = |mean: f32, value: f32| mean + rate * (y * value + 1e-4 - mean);
                [follow(yy, y), follow(yu, u), follow(yv, v)]
            }
        }
    }

    pub fn rasters(&self) -> impl Iterator<Item = &Raster> {
        let cues = [&self.luma, &self.area, &self.colour, &self.texture].map(|cue| [&cue.now, &cue.usual]);
        cues.into_iter().flatten().chain([&self.coarse_total, &self.regional]).chain(&self.tint).chain(&self.covariance)
    }
}

/// Light and shadow leave the background's edges where they are, and then `agreement` nears `energy`.
fn compare_edges(level: Level, views: &Views, [agreement, energy, spare]: [&mut Raster; 3]) {
    let (frame, behind) = (&views.coarse_frame, &views.coarse_background);
    let ([left, right, up, down], [was_left, was_right, was_up, was_down]) =
        (frame.neighbours(1), behind.neighbours(1));
    cells!(
        level,
        [agreement, energy],
        [frame, left, right, up, down, behind, was_left, was_right, was_up, was_down],
        |_, [now, left, right, up, down, before, was_left, was_right, was_up, was_down]| {
            let (gain, was_gain) = (100.0 / (max(now, 0.0) + 30.0), 100.0 / (max(before, 0.0) + 30.0));
            let (x, y) = ((right - left) * gain, (down - up) * gain);
            let (was_x, was_y) = ((was_right - was_left) * was_gain, (was_down - was_up) * was_gain);
            [2.0 * (x * was_x + y * was_y), x * x + y * y + was_x * was_x + was_y * was_y]
        }
    );
    agreement.blur(level, spare, &[1]);
    energy.blur(level, spare, &[1]);
}

#[inline(always)]
fn square(value: f32) -> f32 {
    value * value
}
