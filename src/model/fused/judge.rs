//! Whether a blob is an object: it is large enough, holds strong evidence, and arrived rather than faded in.

use crate::frame::BitMask;
use crate::mask::Blobs;
use crate::raster::Raster;

/// As a share of the picture.
const LEAST_AREA: f32 = 0.0002;
/// A cell's evidence is strong from this many times the threshold, squared.
const STRONG: f32 = 6.0;
const LEAST_STRONG: f32 = 4.0;
const STRONG_SHARE: f32 = 0.05;
const ARRIVED_SHARE: f32 = 0.2;

/// Removes the other blobs from `mask`. Both rasters are at half size.
pub fn keep_objects(blobs: &Blobs, total: &Raster, arrived: &Raster, mask: &mut BitMask) {
    let mut counts = vec![[0.0_f32; 2]; blobs.blobs().len()];
    for run in blobs.runs() {
        let (counts, total, arrived) = (&mut counts[run.blob()], total.row(run.y() / 2), arrived.row(run.y() / 2));
        for x in run.columns() {
            *counts = [counts[0] + f32::from(total[x / 2] > STRONG), counts[1] + arrived[x / 2]];
        }
    }
    let least_area = mask.size().area() as f32 * LEAST_AREA;
    blobs.fill(mask, false, |index| {
        let (area, [strong, arrived]) = (blobs.blobs()[index].area as f32, counts[index]);
        area <= least_area || strong <= LEAST_STRONG.max(area * STRONG_SHARE) || arrived <= area * ARRIVED_SHARE
    });
}
