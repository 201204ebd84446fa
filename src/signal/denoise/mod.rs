//! BLS-GSM wavelet denoising (Portilla, Strela, Wainwright and Simoncelli, 2003).
//!
//! As in the paper: a steerable pyramid with eight orientations and an oriented high-pass band, mirrored borders, and
//! neighbourhoods of 3x3 coefficients with their parent. A large picture is taken in overlapping tiles, which bounds
//! the memory and lets each tile have its own covariances.

mod band;
mod fourier;
mod gsm;
mod laplacian;
mod noise;
mod realtime;
mod steerable;

use std::ops::Range;

use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

pub use noise::estimate_sigma;
pub use realtime::Denoiser;

use crate::workers::Workers;

/// The longest side of a tile, less its margins.
const TILE: usize = 704;
/// Pixels around a tile that keep the wrap-around of the Fourier transform out of it.
const MARGIN: usize = 24;
/// Noise below this many grey levels is left alone.
const LEAST_SIGMA: f32 = 0.01;

/// Removes white Gaussian noise with a deviation of `sigma` grey levels.
pub fn denoise(picture: ArrayView2<f32>, sigma: f32) -> Array2<f32> {
    let mut clean = picture.to_owned();
    if sigma < LEAST_SIGMA || picture.is_empty() {
        return clean;
    }
    let (height, width) = picture.dim();
    let tiles: Vec<_> =
        spans(height).flat_map(|rows| spans(width).map(move |columns| (rows.clone(), columns))).collect();
    let noise_in = |(rows, columns): &(Range<usize>, Range<usize>)| {
        let padded = |span: &Range<usize>| (span.len() + 2 * MARGIN).next_multiple_of(steerable::SIDE_UNIT);
        let tile = Array2::from_shape_fn((padded(rows), padded(columns)), |(y, x)| {
            picture[(mirror(rows.start + y, height), mirror(columns.start + x, width))]
        });
        steerable::noise_in(&tile, sigma, Workers::default().level())
    };
    for ((rows, columns), noise) in tiles.iter().zip(tiles.par_iter().map(noise_in).collect::<Vec<_>>()) {
        let noise = noise.slice(s![MARGIN..MARGIN + rows.len(), MARGIN..MARGIN + columns.len()]);
        clean.slice_mut(s![rows.clone(), columns.clone()]).scaled_add(-1.0, &noise);
    }
    clean
}

/// Cuts a side into equal tiles.
fn spans(length: usize) -> impl Iterator<Item = Range<usize>> {
    let count = length.div_ceil(TILE);
    (0..count).map(move |index| index * length / count..(index + 1) * length / count)
}

/// The pixel at `index - MARGIN` along a side that is mirrored at both ends.
fn mirror(index: usize, length: usize) -> usize {
    let period = (2 * length - 2).max(1);
    let folded = index.abs_diff(MARGIN) % period;
    folded.min(period - folded)
}
