//! Shrinking by a whole factor. Averaging squares of pixels is far cheaper than general scaling, and quietens noise.

use fearless_simd::{Level, dispatch};

use super::{Picture, PictureBuf, Plane, Size};

/// Averages squares of pixels. The border repeats where a square juts out.
#[derive(Clone, Debug)]
pub struct Shrinker {
    factor: usize,
    /// How many of a square's rows are read, evenly spaced.
    rows: usize,
    sums: Vec<u16>,
}

impl Shrinker {
    /// Two columns of this many pixels add up within 16 bits.
    const MOST_ROWS: usize = 128;

    /// For squares of `factor` pixels on a side.
    pub fn new(factor: usize) -> Self {
        Self { factor, rows: factor.min(Self::MOST_ROWS), sums: Vec::new() }
    }

    /// With the smallest power of two that leaves at most `most_cells` of `size`.
    pub fn to_fit(size: Size, most_cells: usize) -> Self {
        let mut factor = 1;
        while size.in_cells(factor).area() > most_cells {
            factor *= 2;
        }
        Self::new(factor)
    }

    /// Reads at most `rows` rows of each square.
    pub fn sampling(self, rows: usize) -> Self {
        Self { rows: rows.min(self.rows), ..self }
    }

    pub fn factor(&self) -> usize {
        self.factor
    }

    /// Fills `small`, whose size says whether the squares that jut out are wanted.
    pub fn shrink(&mut self, level: Level, picture: &Picture, small: &mut PictureBuf) {
        let widths = small.view().planes().map(|plane| plane.size().width);
        for ((plane, out), width) in picture.planes().into_iter().zip(small.planes_mut()).zip(widths) {
            self.shrink_plane(level, plane, out.chunks_exact_mut(width), |mean| mean);
        }
    }

    /// Fills the rows `out` with what `convert` makes of each rounded mean.
    pub fn shrink_plane<'a, T: 'a>(
        &mut self,
        level: Level,
        plane: Plane,
        out: impl Iterator<Item = &'a mut [T]>,
        convert: impl Fn(u8) -> T + Copy,
    ) {
        let (factor, rows, sums) = (self.factor, self.rows, &mut self.sums);
        // Constant factors let the compiler vectorise the common cases.
        dispatch!(level, _ => match (factor, rows) {
            (2, 2) => average(plane, [2, 2], sums, out, convert),
            (3, 3) => average(plane, [3, 3], sums, out, convert),
            (4, 4) => average(plane, [4, 4], sums, out, convert),
            (6, 6) => average(plane, [6, 6], sums, out, convert),
            (4, _) => average(plane, [4, rows], sums, out, convert),
            (8, _) => average(plane, [8, rows], sums, out, convert),
            (16, _) => average(plane, [16, rows], sums, out, convert),
            _ => average(plane, [factor, rows], sums, out, convert),
        });
    }
}

#[inline(always)]
fn average<'a, T: 'a>(
    plane: Plane,
    [factor, rows]: [usize; 2],
    sums: &mut Vec<u16>,
    out: impl Iterator<Item = &'a mut [T]>,
    convert: impl Fn(u8) -> T,
) {
    let Size { width, height } = plane.size();
    // An even factor adds neighbours as it loads them, which halves the rest of the work.
    let together = 2 - factor % 2;
    let (across, area) = (factor / together, (factor * rows) as u32);
    let reciprocal = 1.0 / area as f32;
    for (y, out) in out.enumerate() {
        sums.clear();
        sums.resize((out.len() * across).max(width / together), 0);
        let (inside, outside) = sums.split_at_mut(width / together);
        let mut border = 0;
        for index in 0..rows {
            let row = plane.row((y * factor + (2 * index + 1) * factor / (2 * rows)).min(height - 1));
            if together == 2 {
                for (sum, &pair) in inside.iter_mut().zip(row.as_chunks().0) {
                    let pair = u16::from_le_bytes(pair);
                    *sum = sum.wrapping_add((pair & 255).wrapping_add(pair >> 8));
                }
            } else {
                inside.iter_mut().zip(row).for_each(|(sum, &pixel)| *sum = sum.wrapping_add(pixel.into()));
            }
            border += together as u16 * u16::from(row[width - 1]);
        }
        outside.fill(border);
        for (out, square) in out.iter_mut().zip(sums.chunks_exact(across)) {
            *out = convert(if factor == rows && factor < 16 {
                (square.iter().fold(area as u16 / 2, |total, &sum| total.wrapping_add(sum)) / area as u16) as u8
            } else {
                let total = square.iter().fold(0_i32, |total, &sum| total.wrapping_add(sum.into()));
                super::to_byte(total as f32 * reciprocal)
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::Range;

    #[test]
    fn each_pixel_is_the_mean_of_its_square() {
        let mut random = fastrand::Rng::with_seed(1);
        for factor in (1..=20).chain([32, 45, 128]).flat_map(|factor| [factor; 6]) {
            let mut big = PictureBuf::new(Size::new(random.usize(1..150), random.usize(1..150)), Range::Full);
            big.planes_mut().into_iter().for_each(|plane| random.fill(plane));
            let mut small = PictureBuf::new(big.size().in_cells(factor), Range::Full);
            Shrinker::new(factor).shrink(crate::workers::Workers::default().level(), &big.view(), &mut small);
            for (from, to) in big.view().planes().into_iter().zip(small.view().planes()) {
                let at = |x: usize, y: usize| from.row(y.min(from.size().height - 1))[x.min(from.size().width - 1)];
                for ((y, x), &mean) in to.array().indexed_iter() {
                    let square = (0..factor * factor).map(|i| at(x * factor + i % factor, y * factor + i / factor));
                    let exact = square.map(f64::from).sum::<f64>() / (factor * factor) as f64;
                    assert!((f64::from(mean) - exact).abs() <= 0.501, "{} by {factor} at {x}, {y}", big.size());
                }
            }
        }
    }
}
