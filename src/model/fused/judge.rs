//! Whether a blob is an object: it is large enough, holds strong evidence, arrived rather than faded in, and is no
//! bough in a gust.

use super::history::History;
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

/// A blob is foliage when this share of it has a colour from nearby, in a restless place.
const LEAFY_SHARE: f32 = 0.85;

/// For a blob under this share of the picture, less is enough.
const TWIG_AREA: f32 = 0.005;
const TWIG_LEAFY_SHARE: f32 = 0.7;

/// It may be a bough when this share of it has such a colour, wherever it is.
const BOUGH_SHARE: f32 = 0.6;

/// Removes the other blobs from `mask`. `total` is at half size.
pub fn keep_objects(blobs: &Blobs, total: &Raster, history: &History, tolerance: f32, mask: &mut BitMask) {
    let counts = count(blobs, [(total, STRONG), (&history.arrived, 0.5), (&history.leafy, 0.5)]);
    let twig_area = mask.size().area() as f32 * TWIG_AREA;
    let least_area = mask.size().area() as f32 * LEAST_AREA * tolerance * tolerance;
    blobs.fill(mask, false, |index| {
        let (area, [strong, arrived, leafy]) = (blobs.blobs()[index].area as f32, counts[index]);
        area <= least_area
            || strong <= LEAST_STRONG.max(area * STRONG_SHARE)
            || arrived <= area * ARRIVED_SHARE
            || leafy > area * if area < twig_area { TWIG_LEAFY_SHARE } else { LEAFY_SHARE }
    });
}

/// A tree has to make its place restless before it can be told for foliage.
pub fn mark_boughs(blobs: &Blobs, history: &mut History, spare: &mut BitMask) {
    let counts = count(blobs, [(&history.familiar, 0.5)]);
    spare.clear();
    blobs.fill(spare, true, |index| counts[index][0] > BOUGH_SHARE * blobs.blobs()[index].area as f32);
    history.boughs.fill(0.0);
    history.boughs.paint_halved(spare, 1.0);
}

/// For each blob, how many of its cells exceed the threshold in each half-size raster.
pub fn count<const N: usize>(blobs: &Blobs, tests: [(&Raster, f32); N]) -> Vec<[f32; N]> {
    let mut counts = vec![[0.0; N]; blobs.blobs().len()];
    for run in blobs.runs() {
        for (count, (raster, threshold)) in counts[run.blob()].iter_mut().zip(tests) {
            let row = raster.row(run.y() / 2);
            *count += run.columns().filter(|x| row[x / 2] > threshold).count() as f32;
        }
    }
    counts
}
