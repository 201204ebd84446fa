//! How much white noise a picture holds.
//!
//! Patches of a clean picture span few directions, and noise adds the same variance to all. So the weakest principal
//! components of the patches are noise alone, even in a picture that is textured everywhere.

use nalgebra::DMatrix;
use ndarray::{ArrayView2, s};

use crate::raster::quantile;
use crate::signal::stats::corners;

const SIDE: usize = 6;
const AREA: usize = SIDE * SIDE;
const PATCHES: usize = 40_000;
/// The components that are taken for noise, and the lower quartile of their summed squares at unit variance.
const WEAKEST: usize = 10;
const CHI_SQUARED_QUARTILE: f32 = 6.737;

/// The deviation of the noise in grey levels, or `None` if the picture is too small to tell.
pub fn estimate_sigma(picture: ArrayView2<f32>) -> Option<f32> {
    let corners = corners(picture.dim(), SIDE, PATCHES);
    if corners.len() < 8 * AREA {
        return None;
    }
    let patches = corners.into_iter().map(|(y, x)| picture.slice(s![y..y + SIDE, x..x + SIDE]));
    // Borders, burnt-out areas and captions are exactly flat, and say nothing about the noise elsewhere.
    let varied: Vec<_> = patches.filter(|patch| patch.iter().any(|&value| value != patch[(0, 0)])).collect();
    if varied.len() < 8 * AREA {
        return Some(0.0);
    }
    let values = varied.iter().flat_map(|patch| patch.iter().map(|&value| f64::from(value - patch[(0, 0)])));
    let mut patches = DMatrix::from_iterator(AREA, varied.len(), values);
    patches.column_iter_mut().for_each(|mut patch| patch.add_scalar_mut(-patch.mean()));
    let eigen = (&patches * patches.transpose()).symmetric_eigen();
    let mut order: Vec<_> = (0..AREA).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
    // The weakest of all is the mean that was taken out.
    let weakest = eigen.eigenvectors.select_columns(&order[1..=WEAKEST]).transpose() * patches;
    // Sharp edges reach even these components, but not in the quieter patches.
    let mut energies: Vec<_> = weakest.column_iter().map(|patch| patch.norm_squared() as f32).collect();
    Some((quantile(&mut energies, 0.25)? / CHI_SQUARED_QUARTILE).sqrt())
}
