//! The two-dimensional Fourier transform.

use ndarray::Array2;
use rustfft::num_complex::Complex32;
use rustfft::{FftDirection, FftPlanner};

/// Transforms both axes without scaling. The result is transposed, so a round trip comes back upright.
pub fn transform(
    planner: &mut FftPlanner<f32>,
    values: Array2<Complex32>,
    direction: FftDirection,
) -> Array2<Complex32> {
    const BLOCK: usize = 16;
    let (height, width) = values.dim();
    let mut values = values.into_raw_vec_and_offset().0;
    planner.plan_fft(width, direction).process(&mut values);
    let mut turned = vec![Complex32::ZERO; values.len()];
    for (block, rows) in values.chunks(BLOCK * width).enumerate() {
        for (x, column) in turned.chunks_exact_mut(height).enumerate() {
            column[block * BLOCK..].iter_mut().zip(rows.chunks_exact(width)).for_each(|(to, row)| *to = row[x]);
        }
    }
    planner.plan_fft(height, direction).process(&mut turned);
    Array2::from_shape_vec((width, height), turned).expect("the length is unchanged")
}

/// The signed frequency of entry `index` of `length`.
pub fn frequency(index: usize, length: usize) -> isize {
    if 2 * index < length { index as isize } else { index as isize - length as isize }
}
