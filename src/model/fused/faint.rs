//! Figures too faint for the score, or so like a shadow that it discounts them.
//!
//! A shadow lies flat and beside whatever casts it. A faint patch that stands upright and alone is a figure.

use crate::frame::BitMask;
use crate::mask::Blobs;
use crate::raster::Raster;

/// As shares of the picture's height.
const SHORTEST: f32 = 0.05;
const TALLEST: f32 = 0.3;
/// Height over width.
const LEAST_UPRIGHT: f32 = 1.2;
const MOST_UPRIGHT: f32 = 7.0;
/// The share of its box that a figure fills.
const LEAST_FILL: f32 = 0.3;
/// A cell with this total belongs to something that can cast a shadow. A figure has at most this share of them.
const BOLD: f32 = 16.0;
const BOLD_SHARE: f32 = 0.15;
const ARRIVED_SHARE: f32 = 0.3;

/// Adds the figures among `blobs` to `mask`. Both rasters are at half size.
pub fn add_figures(blobs: &Blobs, total: &Raster, arrived: &Raster, mask: &mut BitMask) {
    let counts = super::judge::count(blobs, [(total, BOLD), (arrived, 0.5)]);
    let picture_height = mask.size().height as f32;
    blobs.fill(mask, true, |index| {
        let (blob, [bold, arrived]) = (blobs.blobs()[index], counts[index]);
        let [width, height, area] = [blob.width, blob.height, blob.area].map(|cells| cells as f32);
        (SHORTEST..TALLEST).contains(&(height / picture_height))
            && (LEAST_UPRIGHT..MOST_UPRIGHT).contains(&(height / width))
            && area > LEAST_FILL * width * height
            && bold < BOLD_SHARE * area
            && arrived > ARRIVED_SHARE * area
    });
}
