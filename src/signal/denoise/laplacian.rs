//! The two steps of a Laplacian pyramid. A coarse cell lies at the centre of four fine ones, so all four are alike.

use crate::raster::{BORDER, Raster, vectorised};
use crate::workers::Workers;

/// The rows of a raster with their numbers, each running on into the border.
pub fn rows_of(raster: &mut Raster) -> impl Iterator<Item = (usize, &mut [f32])> + Send {
    let stride = raster.index(0, 1);
    raster.all_mut().chunks_exact_mut(stride).enumerate()
}

/// Halves both sides with the taps 1, 3, 3, 1. The border of `fine` must be extended.
pub fn reduce(workers: &Workers, fine: &Raster, coarse: &mut Raster) {
    let width = coarse.size().width;
    workers.for_each_row(rows_of(coarse), |(y, out)| {
        let rows = [-1, 0, 1, 2].map(|offset| fine.bordered_row(2 * y as isize + offset));
        let pairs_from = |start: usize| rows.map(|row| &row[start..].as_chunks::<2>().0[..width]);
        let (left, right, out) = (pairs_from(BORDER - 1), pairs_from(BORDER + 1), &mut out[..width]);
        vectorised!(workers.level(), {
            let [left, right] = [left, right].map(|[a, b, c, d]| [&a[..width], &b[..width], &c[..width], &d[..width]]);
            for (x, out) in out[..width].iter_mut().enumerate() {
                let down = |[a, b, c, d]: [&[[f32; 2]]; 4], side: usize| {
                    taps([a[x][side], b[x][side], c[x][side], d[x][side]])
                };
                *out = taps([down(left, 0), down(left, 1), down(right, 0), down(right, 1)]) * (1.0 / 64.0);
            }
        });
    });
}

#[inline(always)]
fn taps([a, b, c, d]: [f32; 4]) -> f32 {
    (a + d) + 3.0 * (b + c)
}

/// Adds `weight` times row `y` of `coarse` at twice its size. The border of `coarse` must be extended.
pub fn add_expanded(workers: &Workers, coarse: &Raster, y: usize, weight: f32, out: &mut [f32]) {
    let (width, row) = (coarse.size().width, (y / 2) as isize);
    let (near, far) = (coarse.bordered_row(row), coarse.bordered_row(if y % 2 == 1 { row + 1 } else { row - 1 }));
    let weight = weight / 16.0;
    vectorised!(workers.level(), {
        let [before, here, after] =
            [BORDER - 1, BORDER, BORDER + 1].map(|start| (&near[start..][..width], &far[start..][..width]));
        for (x, pair) in out.as_chunks_mut::<2>().0[..width].iter_mut().enumerate() {
            let down = |(near, far): (&[f32], &[f32])| 3.0 * near[x] + far[x];
            let centre = 3.0 * down(here);
            *pair = [pair[0] + (centre + down(before)) * weight, pair[1] + (centre + down(after)) * weight];
        }
    });
}
