//! Pictures to rasters, by averaging square cells.

use fearless_simd::Level;

use super::{Raster, vectorised};
use crate::frame::{Picture, Plane, Range, Size};

/// Luma above black, then U and V about zero, all at one size.
pub type Colour = [Raster; 3];

/// Averages cells whose side is a power of two.
#[derive(Clone, Debug)]
pub struct Shrinker {
    cell: usize,
    /// How many of a cell's rows are read, evenly spaced.
    rows: usize,
    sums: Vec<u16>,
}

impl Shrinker {
    /// Reads every pixel, with the smallest cell that leaves at most `most_cells`.
    pub fn to_fit(size: Size, most_cells: usize) -> Self {
        let mut cell = 1;
        while size.in_cells(cell).area() > most_cells {
            cell *= 2;
        }
        Self { cell, rows: cell, sums: vec![0; size.width.next_multiple_of(cell)] }
    }

    /// Reads at most `rows` rows of each cell.
    pub fn sampling(self, rows: usize) -> Self {
        Self { rows: rows.min(self.cell), ..self }
    }

    pub fn cell(&self) -> usize {
        self.cell
    }

    /// Rasters for the result on pictures of `size`.
    pub fn colour(&self, size: Size) -> Colour {
        std::array::from_fn(|_| Raster::new(size.in_cells(self.cell)))
    }

    pub fn shrink(&mut self, level: Level, picture: &Picture, out: &mut Colour) {
        let [luma, u, v] = picture.planes();
        self.shrink_plane(level, luma, self.cell, picture.range().black().into(), &mut out[0]);
        for (plane, out) in [u, v].into_iter().zip(&mut out[1..]) {
            if self.cell > 1 {
                self.shrink_plane(level, plane, self.cell / 2, 128.0, out);
            } else {
                double(level, plane, out);
            }
        }
    }

    /// As [`Self::shrink`], but with chroma at half the size of luma, as in the picture.
    pub fn shrink_planes(&mut self, level: Level, picture: &Picture, out: &mut [Raster; 3]) {
        for ((plane, zero), out) in picture.planes().into_iter().zip(zeros(picture.range())).zip(out) {
            self.shrink_plane(level, plane, self.cell, zero, out);
        }
    }

    /// Writes the mean of each `cell` x `cell` square of `plane`, less `zero`.
    pub fn shrink_plane(&mut self, level: Level, plane: Plane, cell: usize, zero: f32, out: &mut Raster) {
        let (size, rows) = (plane.size(), self.rows.min(cell));
        let (apart, factor) = (cell / rows, 1.0 / (rows * cell) as f32);
        let sums = &mut self.sums[..out.size().width * cell];
        vectorised!(level, {
            for y in 0..out.size().height {
                sums.fill(0);
                for row in 0..rows {
                    let row = plane.row((y * cell + row * apart + apart / 2).min(size.height - 1));
                    for (sum, &value) in sums.iter_mut().zip(row) {
                        *sum += u16::from(value);
                    }
                }
                let last = sums[size.width - 1];
                sums[size.width..].fill(last);
                let out = out.row_mut(y);
                // A constant width lets the compiler vectorise the usual cases.
                match cell {
                    1 => add_across(sums, 1, factor, zero, out),
                    2 => add_across(sums, 2, factor, zero, out),
                    4 => add_across(sums, 4, factor, zero, out),
                    8 => add_across(sums, 8, factor, zero, out),
                    16 => add_across(sums, 16, factor, zero, out),
                    _ => add_across(sums, cell, factor, zero, out),
                }
            }
        });
    }
}

/// The bytes that stand for zero in Y, U and V.
pub fn zeros(range: Range) -> [f32; 3] {
    [range.black().into(), 128.0, 128.0]
}

#[inline(always)]
fn add_across(sums: &[u16], cell: usize, factor: f32, zero: f32, out: &mut [f32]) {
    for (out, sums) in out.iter_mut().zip(sums.chunks_exact(cell)) {
        let mut total = 0;
        for &sum in sums {
            total += i32::from(sum);
        }
        *out = total as f32 * factor - zero;
    }
}

/// Chroma for cells of one pixel.
fn double(level: Level, plane: Plane, out: &mut Raster) {
    vectorised!(level, {
        for y in 0..out.size().height {
            let row = plane.row(y / 2);
            let (pairs, odd) = out.row_mut(y).as_chunks_mut::<2>();
            for (pair, &value) in pairs.iter_mut().zip(row) {
                *pair = [f32::from(value) - 128.0; 2];
            }
            odd.fill(f32::from(row[row.len() - 1]) - 128.0);
        }
    });
}
