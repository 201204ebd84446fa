//! What has happened at each place lately, at half size, and how fast it may therefore learn.
//!
//! The maps follow W4's support maps (Haritaoglu, Harwood and Davis, PAMI 2000), but count seconds.

use fearless_simd::Level;

use super::evidence::Evidence;
use super::views::Views;
use crate::frame::{BitMask, Size};
use crate::raster::{Raster, cells, max, min, ramp};

/// A frame is compared with the mean of about this long before it.
const RECENT_SECONDS: f32 = 0.3;
/// A cell has moved when it changed by this many times its usual difference, plus a least one at full contrast.
const MOVE_TIMES: f32 = 3.0;
const MOVE_LEAST: f32 = 5.0;
/// A move is an arrival when it makes up this share of the difference from the background.
const ARRIVAL_SHARE: f32 = 0.3;
/// A colour is familiar when the background has it nearby to within this many grey levels, at full contrast.
const FAMILIAR: f32 = 12.0;

/// A bough learns what is usual this many times faster than a familiar colour within some other blob.
const BOUGH_BOOST: f32 = 5.0;
/// Counts of seconds stop here.
const LONGEST: f32 = 1000.0;

/// The share of its memory that a cell replaces on one frame.
#[derive(Clone, Copy)]
pub struct Rates {
    /// Away from objects.
    pub free: f32,
    pub swaying: f32,
    pub held: f32,
}

pub struct History {
    recent: Raster,
    /// Seconds since the cell last moved. Outside the mask, at most 1.
    pub still: Raster,
    /// 1 where the difference from the background came at once, as an object does and a cloud's shadow does not.
    pub arrived: Raster,
    /// Seconds for which the cell has looked like its background.
    pub support: Raster,
    /// 1 under and around the objects of the last frame.
    pub cover: Raster,
    /// Up to 1, where the frame has a colour that the background has nearby.
    pub familiar: Raster,
    /// The same, in restless places only.
    pub leafy: Raster,
    /// 1 under the blobs that are mostly of familiar colours.
    pub boughs: Raster,
}

impl History {
    pub fn new(size: Size) -> Self {
        let [recent, still, arrived, support, cover, familiar, boughs, leafy] = [size.chroma(); 8].map(Raster::new);
        Self { recent, still, arrived, support, cover, familiar, boughs, leafy }
    }

    /// Takes the background for the recent past, so that whatever stands before an adopted one has just arrived.
    pub fn start(&mut self, views: &Views) {
        self.recent.copy_from(&views.coarse_background);
    }

    pub fn observe(&mut self, level: Level, views: &Views, evidence: &Evidence, seconds: f32) {
        nearest_colour(level, views, &mut self.familiar);
        let (near, restless) = (FAMILIAR * views.contrast, evidence.restless_from(views.contrast));
        cells!(level, [self.familiar, self.leafy], [evidence.regional], |[nearest, _], [region]| {
            let familiar = ramp(nearest, 2.0 * near, near);
            [familiar, if region > restless { familiar } else { 0.0 }]
        });
        let (follow, least) = (seconds / (seconds + RECENT_SECONDS), MOVE_LEAST * views.contrast);
        cells!(
            level,
            [self.recent, self.still, self.arrived, self.support],
            [views.coarse_frame, views.coarse_background, evidence.area.usual, self.cover],
            |[recent, still, arrived, support], [now, before, usual, cover]| {
                let (change, difference) = ((now - recent).abs(), (now - before).abs());
                let (moved, alike) = (change > MOVE_TIMES * usual + least, difference < MOVE_TIMES * usual + least);
                [
                    recent + follow * (now - recent + 1e-6),
                    if moved { 0.0 } else { min(still + seconds, max(LONGEST * cover, 1.0)) },
                    if moved & (change > ARRIVAL_SHARE * difference) { 1.0 } else { arrived * cover },
                    min(support + if alike { seconds } else { 0.0 }, LONGEST),
                ]
            }
        );
    }

    /// After a switch, the background away from objects is a single frame again.
    pub fn doubt(&mut self, level: Level) {
        cells!(level, [self.support], [self.cover], |[support], [cover]| [support * cover]);
    }

    /// Marks what must not be learned.
    pub fn cover(&mut self, held: &BitMask) {
        self.cover.fill(0.0);
        self.cover.paint_halved(held, 1.0);
    }

    /// Writes the rate at which each cell of the background learns.
    pub fn background_rate(&self, level: Level, Rates { free, held, .. }: Rates, out: &mut Raster) {
        cells!(level, [out], [self.cover], |_, [cover]| [free + cover * (held - free)]);
    }

    /// The same for what is usual. A bough in a gust is under the cover too, but brings no new colour with it.
    pub fn usual_rate(&self, level: Level, Rates { free, swaying, held }: Rates, out: &mut Raster) {
        cells! {
            level, [out], [self.cover, self.still, self.familiar, self.boughs],
            |_, [cover, still, familiar, bough]| {
                let sways = familiar * ramp(still, 0.2, 0.1) * max(BOUGH_BOOST * bough, 1.0);
                [free + cover * (max(held, min(swaying * sways, 0.5)) - free)]
            }
        }
    }

    pub fn rasters(&self) -> [&Raster; 8] {
        [
            &self.recent,
            &self.still,
            &self.arrived,
            &self.support,
            &self.cover,
            &self.familiar,
            &self.boughs,
            &self.leafy,
        ]
    }
}

/// How far each cell's colour is from the nearest that the background has around it.
fn nearest_colour(level: Level, views: &Views, nearest: &mut Raster) {
    let ([_, u, v], [_, old_u, old_v]) = (&views.frame, &views.background);
    nearest.fill(f32::MAX);
    for (dx, dy) in [(2, 0), (0, 2), (4, 3), (3, -4)] {
        let [[y1, u1, v1], [y2, u2, v2]] =
            [1, -1].map(|sign| [&views.coarse_background, old_u, old_v].map(|old| old.shifted(sign * dx, sign * dy)));
        cells! {
            level, [nearest], [views.coarse_frame, u, v, y1, u1, v1, y2, u2, v2],
            |[nearest], [y, u, v, y1, u1, v1, y2, u2, v2]| {
                let distance = |old: [f32; 3]| 0.5 * (old[0] - y).abs() + (old[1] - u).abs() + (old[2] - v).abs();
                [min(nearest, min(distance([y1, u1, v1]), distance([y2, u2, v2])))]
            }
        }
    }
}
