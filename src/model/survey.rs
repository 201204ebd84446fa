//! Statistics of a whole picture from a few thousand of its pixels.

use crate::frame::{Plane, Size};

/// Places along each side.
const GRID: usize = 47;

/// The value that `share` of the picture's values lie below, interpolated within its whole level.
pub fn quantile(size: Size, share: f32, value_at: impl Fn(usize, usize) -> u8) -> f32 {
    let mut counts = [0_u16; 256];
    let place = |index: usize, side: usize| (2 * index + 1) * side / (2 * GRID);
    for y in (0..GRID).map(|row| place(row, size.height)) {
        (0..GRID).for_each(|column| counts[usize::from(value_at(place(column, size.width), y))] += 1);
    }
    let mut left = share * (GRID * GRID) as f32;
    for (level, count) in counts.into_iter().map(f32::from).enumerate() {
        if left < count {
            return (level as f32 - 0.5 + left / count).max(0.0);
        }
        left -= count;
    }
    255.0
}

/// The grey levels between the darkest and the brightest twentieth.
pub fn contrast(luma: Plane) -> f32 {
    let [dark, bright] = [0.05, 0.95].map(|share| quantile(luma.size(), share, |x, y| luma.row(y)[x]));
    bright - dark
}
