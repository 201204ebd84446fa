//! A patch of light with a hard edge, which no smooth field can follow.
//!
//! It is told from an object because the background's edges still show through it.

use super::views::{Views, colour};
use crate::frame::BitMask;
use crate::mask::{Blobs, Cleaner};
use crate::raster::{Raster, quantile};

/// Smaller blobs, as a share of the picture, hold too few edges to tell.
const LEAST_AREA: f32 = 0.01;
const SAMPLES: usize = 400;
/// A slope of this many grey levels over four cells, at full contrast, is an edge.
const EDGE: f32 = 6.0;
/// This share of a patch's edges must be the background's under one gain, and this many of its samples.
const KEPT_SHARE: f32 = 0.4;
const LEAST_KEPT: usize = 20;
/// The gaps that objects leave in a patch are bridged up to twice this.
const GAP_RADIUS: usize = 12;

/// `frame = gain * background + offset`, for Y, U and V.
struct Veil {
    gain: f32,
    offsets: [f32; 3],
}

impl Veil {
    fn fit(views: &Views, cells: &[(usize, usize)]) -> Option<Self> {
        let (mut edges, mut gains) = (0, Vec::new());
        for &(x, y) in cells {
            let slope = |luma: &Raster| {
                let [left, right, up, down] = luma.neighbours(1).map(|cells| cells[luma.index(x / 2, y / 2)]);
                [right - left, down - up]
            };
            let ([x, y], [was_x, was_y]) = (slope(&views.coarse_frame), slope(&views.coarse_background));
            let (now, before, along) = (x * x + y * y, was_x * was_x + was_y * was_y, x * was_x + y * was_y);
            if before.max(now) > (EDGE * views.contrast).powi(2) {
                edges += 1;
                if along > 0.0 && along * along > 0.8 * now * before {
                    gains.push(along / before);
                }
            }
        }
        let gain = quantile(&mut gains, 0.5)?;
        let kept = gains.iter().filter(|&&other| other > 0.6 * gain && other < 1.6 * gain).count();
        if kept < LEAST_KEPT || (kept as f32) < KEPT_SHARE * edges as f32 {
            return None;
        }
        let mut offsets = [0.0; 3];
        for (channel, offset) in offsets.iter_mut().enumerate() {
            let rest = |&(x, y): &(usize, usize)| {
                colour(&views.frame, x, y)[channel] - gain * colour(&views.background, x, y)[channel]
            };
            *offset = quantile(&mut cells.iter().map(rest).collect::<Vec<_>>(), 0.5)?;
        }
        Some(Self { gain, offsets })
    }

    /// Whether it accounts for the frame at a place, where the usual difference in luma is `noise`.
    fn explains(&self, views: &Views, x: usize, y: usize, noise: f32) -> bool {
        let (now, before) = (colour(&views.frame, x, y), colour(&views.background, x, y));
        let expected = [0, 1, 2].map(|channel| self.gain * before[channel] + self.offsets[channel]);
        let error: f32 = (0..3).map(|channel| (now[channel] - expected[channel]).abs()).sum();
        error < 10.0 * views.contrast + 3.0 * noise + 0.06 * expected[0]
    }

    fn lay_over(&self, background: &mut [Raster; 3], region: &BitMask) {
        for (channel, (plane, offset)) in background.iter_mut().zip(self.offsets).enumerate() {
            let zoom = if channel == 0 { 1 } else { 2 };
            for y in 0..plane.size().height {
                for run in region.runs(y * zoom) {
                    let cells = &mut plane.row_mut(y)[run.start.div_ceil(zoom)..run.end.div_ceil(zoom)];
                    cells.iter_mut().for_each(|value| *value = self.gain * *value + offset);
                }
            }
        }
    }
}

/// Moves the background into each patch of light among `blobs`, and adds the cells that this explains to `absorbed`.
pub fn absorb(
    views: &mut Views,
    noise: f32,
    blobs: &Blobs,
    cleaner: &mut Cleaner,
    [lit, region, absorbed]: [&mut BitMask; 3],
) {
    let least_area = LEAST_AREA * lit.size().area() as f32;
    for (index, blob) in blobs.blobs().iter().enumerate().filter(|(_, blob)| blob.area as f32 > least_area) {
        let runs = blobs.runs().iter().filter(|run| run.blob() == index);
        let cells = runs.flat_map(|run| run.columns().map(|x| (x, run.y())));
        let samples: Vec<_> = cells.clone().step_by((blob.area as usize / SAMPLES) | 1).collect();
        let Some(veil) = Veil::fit(views, &samples) else { continue };
        if 2 * samples.iter().filter(|&&(x, y)| veil.explains(views, x, y, noise)).count() < samples.len() {
            continue;
        }
        lit.clear();
        cells.for_each(|(x, y)| lit.set(x, y, veil.explains(views, x, y, noise)));
        cleaner.despeckle(lit);
        region.copy_from(lit);
        cleaner.close(region, GAP_RADIUS);
        cleaner.fill_holes(region, u32::MAX);
        veil.lay_over(&mut views.background, region);
        cleaner.dilate(lit, 2);
        absorbed.add(lit);
    }
}
