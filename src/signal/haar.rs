//! The two-level orthonormal Haar transform of a 4x4 patch, as wavelets and as a full packet tree.

use nalgebra::SMatrix;
use ndarray::ArrayView2;

pub const SIDE: usize = 4;
pub const AREA: usize = SIDE * SIDE;

/// A patch in reading order.
pub type Patch = [f32; AREA];

pub fn patch_at(picture: &ArrayView2<f32>, (top, left): (usize, usize)) -> Patch {
    std::array::from_fn(|index| picture[(top + index / SIDE, left + index % SIDE)])
}

/// Four square children in reading order to their mean and three details.
fn split([a, b, c, d]: [f32; 4]) -> [f32; 4] {
    [a + b + c + d, a - b + c - d, a + b - c - d, a - b - c + d].map(|sum| sum / 2.0)
}

/// The four first-level bands, each with one coefficient for each quarter of the patch.
fn first_level(patch: &Patch) -> [[f32; 4]; 4] {
    let quarters = [0, 2, 8, 10].map(|corner| split([0, 1, 4, 5].map(|offset| patch[corner + offset])));
    std::array::from_fn(|band| quarters.map(|quarter| quarter[band]))
}

/// One coefficient for each leaf of the packet tree, which splits every band again. The first is the mean.
pub fn packets(patch: &Patch) -> Patch {
    let leaves = first_level(patch).map(split);
    std::array::from_fn(|index| leaves[index / 4][index % 4])
}

/// The matrix that takes a patch to its wavelet details, leaving out the mean.
pub fn details() -> SMatrix<f64, { AREA - 1 }, AREA> {
    SMatrix::from_fn(|detail, pixel| {
        let mut bands = first_level(&std::array::from_fn(|index| f32::from(index == pixel)));
        bands[0] = split(bands[0]);
        bands.as_flattened()[detail + 1].into()
    })
}
