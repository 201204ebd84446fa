//! Small floating-point pictures with a border, and arithmetic on all their cells at once.
//!
//! The loops are plain Rust, compiled for each SIMD level. They use only exactly rounded operations in a fixed
//! order, so every level gives the same bits.

mod survey;
mod thumbnail;

use fearless_simd::Level;

pub use self::survey::{Survey, Tones};
pub use self::thumbnail::{Colour, Thumbnailer};
pub(crate) use crate::frame::to_byte;
use crate::frame::{BitMask, Size};

/// Cells around a raster that can be read through [`Raster::shifted`].
pub const BORDER: usize = 4;
const CHUNK: usize = 8;

/// Compiles `$body` for each SIMD level and runs the one for `$level`.
macro_rules! vectorised {
    ($level:expr, $body:expr) => {
        fearless_simd::dispatch!($level, _simd => $body)
    };
}
pub(crate) use vectorised;

/// Sets each output cell from the cells at the same place:
/// `cells!(level, [outputs], [inputs], |[old outputs], [input cells]| [new outputs])`.
macro_rules! cells {
    ($level:expr, [$($output:expr),+], [$($input:expr),*], |$old:pat_param, $given:pat_param| $new:expr) => {
        $crate::raster::map(
            $level,
            [$($output.all_mut()),+],
            [$(AsRef::<[f32]>::as_ref(&$input)),*],
            #[inline(always)]
            move |$old, $given| $new,
        )
    };
}
pub(crate) use cells;

/// One channel.
#[derive(Clone, Debug)]
pub struct Raster {
    size: Size,
    stride: usize,
    data: Vec<f32>,
}

impl Raster {
    pub fn new(size: Size) -> Self {
        Self::filled(size, 0.0)
    }

    pub fn filled(size: Size, value: f32) -> Self {
        let stride = (size.width + 2 * BORDER).next_multiple_of(CHUNK);
        Self { size, stride, data: vec![value; stride * (size.height + 2 * BORDER) + 2 * BORDER] }
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.data)
    }

    /// Where cell `(x, y)` is in [`AsRef::as_ref`], and in every other raster of this size.
    #[inline(always)]
    pub fn index(&self, x: usize, y: usize) -> usize {
        y * self.stride + x
    }

    #[inline(always)]
    pub fn get(&self, x: usize, y: usize) -> f32 {
        self.data[self.origin() + self.index(x, y)]
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[f32] {
        &self.data[self.origin() + y * self.stride..][..self.size.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> &mut [f32] {
        let start = self.origin() + y * self.stride;
        &mut self.data[start..][..self.size.width]
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let (width, stride) = (self.size.width, self.stride);
        self.all_mut().chunks_exact_mut(stride).map(move |row| &mut row[..width])
    }

    /// Row `y`, which may lie in the border, from [`BORDER`] cells before its start to at least as many after its end.
    #[inline(always)]
    pub fn bordered_row(&self, y: isize) -> &[f32] {
        &self.data[BORDER.wrapping_add_signed(y) * self.stride..][..self.stride]
    }

    /// The cells in reading order.
    pub fn values(&self) -> impl Iterator<Item = f32> + Clone {
        (0..self.size.height).flat_map(|y| self.row(y)).copied()
    }

    /// Every cell's neighbour at `(dx, dy)`. It is only valid past the edge after [`Self::extend_border`].
    #[inline(always)]
    pub fn shifted(&self, dx: isize, dy: isize) -> &[f32] {
        let start = self.origin().wrapping_add_signed(dy * self.stride as isize + dx);
        &self.data[start..][..self.stride * self.size.height]
    }

    /// Everything from cell `(x, y)` on, which may lie in the border.
    #[inline(always)]
    pub fn onwards(&self, x: isize, y: isize) -> &[f32] {
        &self.data[self.origin().wrapping_add_signed(y * self.stride as isize + x)..]
    }

    /// The rows with the border between them.
    #[inline(always)]
    pub fn all_mut(&mut self) -> &mut [f32] {
        let start = self.origin();
        &mut self.data[start..][..self.stride * self.size.height]
    }

    pub fn fill(&mut self, value: f32) {
        self.data.fill(value);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.data.copy_from_slice(&other.data);
    }

    /// Repeats the outermost cells into the border.
    pub fn extend_border(&mut self) {
        let (Size { width, height }, stride) = (self.size, self.stride);
        for row in self.data[BORDER * stride..].chunks_exact_mut(stride).take(height) {
            let (first, last) = (row[BORDER], row[BORDER + width - 1]);
            row[..BORDER].fill(first);
            row[BORDER + width..].fill(last);
        }
        for offset in 0..BORDER {
            self.data.copy_within(BORDER * stride..(BORDER + 1) * stride, offset * stride);
            let last = (BORDER + height - 1) * stride;
            self.data.copy_within(last..last + stride, last + (offset + 1) * stride);
        }
    }

    /// Blurs with the taps 1, 2, 1, once for each of `spacings`: `[1]` spans 3 cells, `[1, 2]` 7 and `[1, 2, 4]` 15.
    pub fn blur(&mut self, level: Level, scratch: &mut Self, spacings: &[isize]) {
        self.extend_border();
        for &apart in spacings {
            smooth(level, scratch, [self.shifted(-apart, 0), self.shifted(0, 0), self.shifted(apart, 0)]);
            scratch.extend_border();
            smooth(level, self, [scratch.shifted(0, -apart), scratch.shifted(0, 0), scratch.shifted(0, apart)]);
            self.extend_border();
        }
    }

    /// Sets the bits of the cells that exceed `threshold`.
    pub fn threshold(&self, level: Level, threshold: f32, mask: &mut BitMask) {
        use fearless_simd::{f32x8, prelude::*};
        fearless_simd::dispatch!(level, simd => {
            for (y, row) in self.as_ref().chunks_exact(self.stride).enumerate() {
                for (word, cells) in mask.row_mut(y).iter_mut().zip(row.chunks(64)) {
                    *word = 0;
                    for (index, eight) in cells.as_chunks::<8>().0.iter().enumerate() {
                        *word |= f32x8::load_array_ref(simd, eight).simd_gt(threshold).to_bitmask() << (8 * index);
                    }
                }
            }
        });
        mask.clear_padding();
    }

    /// The four neighbours of every cell, `apart` cells away: left, right, up and down.
    #[inline(always)]
    pub fn neighbours(&self, apart: isize) -> [&[f32]; 4] {
        [self.shifted(-apart, 0), self.shifted(apart, 0), self.shifted(0, -apart), self.shifted(0, apart)]
    }

    /// Writes `value` to the cells that `mask`, which may be a whole number of times larger, touches.
    pub fn paint(&mut self, mask: &BitMask, value: f32) {
        let zoom = mask.size().height / self.size.height;
        for y in 0..mask.size().height {
            let row = self.row_mut(y / zoom);
            mask.runs(y).for_each(|run| row[run.start / zoom..run.end.div_ceil(zoom)].fill(value));
        }
    }

    #[inline(always)]
    fn origin(&self) -> usize {
        BORDER * self.stride + BORDER
    }
}

impl AsRef<[f32]> for Raster {
    #[inline(always)]
    fn as_ref(&self) -> &[f32] {
        self.shifted(0, 0)
    }
}

fn smooth(level: Level, out: &mut Raster, [before, here, after]: [&[f32]; 3]) {
    cells!(level, [out], [before, here, after], |_, [a, b, c]| [(a + c) * 0.25 + b * 0.5]);
}

/// The loop behind [`cells`]. `rule` must capture by value: a reference might point into an output, as far as the
/// compiler knows, and then the loop is not vectorised.
#[inline(always)]
pub fn map<const OUT: usize, const IN: usize>(
    level: Level,
    outputs: [&mut [f32]; OUT],
    inputs: [&[f32]; IN],
    rule: impl Fn([f32; OUT], [f32; IN]) -> [f32; OUT],
) {
    vectorised!(level, {
        let length = outputs[0].len();
        let (mut outputs, mut inputs, rule) = (outputs, inputs, rule);
        for slice in &mut outputs {
            *slice = &mut std::mem::take(slice)[..length];
        }
        for slice in &mut inputs {
            *slice = &slice[..length];
        }
        for index in 0..length {
            let (mut old, mut given) = ([0.0; OUT], [0.0; IN]);
            for channel in 0..OUT {
                old[channel] = outputs[channel][index];
            }
            for channel in 0..IN {
                given[channel] = inputs[channel][index];
            }
            let new = rule(old, given);
            for channel in 0..OUT {
                outputs[channel][index] = new[channel];
            }
        }
    });
}

/// The larger of two numbers, without the handling of NaN that makes [`f32::max`] three instructions.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The smaller of two numbers; see [`max`].
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The value that `share` of `values` lie below, or `None` when there are none. Reorders them.
pub fn quantile(values: &mut [f32], share: f32) -> Option<f32> {
    let rank = (values.len().checked_sub(1)? as f32 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}
