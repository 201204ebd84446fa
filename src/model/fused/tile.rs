//! The background of one square of cells, which is judged and learned as a whole.

use std::ops::Range;

use crate::frame::{Background, BitMask, Picture, Plane, Size, to_byte};
use crate::model::lanes::{padded, write};
use crate::raster::min;

pub const SIDE: usize = 16;
pub const CELLS: usize = SIDE * SIDE;

/// Learning under an object is this much slower.
const HELD_SHARE: f32 = 0.01;
/// In a mature model, the usual difference falls this much slower than it rises, so that it remembers the last gust.
const CALMING_SHARE: f32 = 0.55;
/// A difference teaches as if it were at most this many times the usual one, plus as many grey levels.
const MOST_TIMES: f32 = 4.0;

/// A tile's column and row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub x: usize,
    pub y: usize,
}

impl Place {
    /// In reading order.
    pub fn all(size: Size) -> impl Iterator<Item = Self> {
        let Size { width, height } = size.in_cells(SIDE);
        (0..height).flat_map(move |y| (0..width).map(move |x| Self { x, y }))
    }

    /// Its rows of cells, in a picture of `size`.
    #[inline(always)]
    pub fn rows(self, size: Size) -> Range<usize> {
        self.y * SIDE..((self.y + 1) * SIDE).min(size.height)
    }

    /// Its part of each row of `mask`.
    #[inline(always)]
    pub fn bits(self, mask: &BitMask) -> [u16; SIDE] {
        let mut bits = [0; SIDE];
        for (bits, y) in bits.iter_mut().zip(self.rows(mask.size())) {
            *bits = (mask.row(y)[self.x / 4] >> (self.x % 4 * SIDE)) as u16;
        }
        bits
    }

    /// Adds `bits` to its part of each row of `mask`.
    #[inline(always)]
    pub fn mark(self, mask: &mut BitMask, bits: [u16; SIDE]) {
        for (bits, y) in bits.into_iter().zip(self.rows(mask.size())) {
            mask.row_mut(y)[self.x / 4] |= u64::from(bits) << (self.x % 4 * SIDE);
        }
    }
}

/// Y, U and V of each cell of a tile.
pub type Cells = [[u8; CELLS]; 3];

/// Past the picture's right edge the cells are zero, and below it the last row repeats.
#[inline(always)]
pub fn gather(picture: &Picture, place: Place) -> Cells {
    let (mut cells, [luma, chroma @ ..]) = ([[0; CELLS]; 3], picture.planes());
    cells[0] = gather_plane(luma, place);
    for (cells, plane) in cells[1..].iter_mut().zip(chroma) {
        for (y, rows) in cells.as_chunks_mut::<{ 2 * SIDE }>().0.iter_mut().enumerate() {
            let half: [u8; SIDE / 2] =
                padded(plane.row((place.y * SIDE / 2 + y).min(plane.size().height - 1)), place.x * SIDE / 2);
            for (x, pair) in rows.as_chunks_mut().0.iter_mut().enumerate() {
                *pair = (u16::from(half[x % (SIDE / 2)]) * 257).to_le_bytes();
            }
        }
    }
    cells
}

#[inline(always)]
fn gather_plane(plane: Plane, place: Place) -> [u8; CELLS] {
    let mut cells = [0; CELLS];
    for (y, row) in cells.as_chunks_mut::<SIDE>().0.iter_mut().enumerate() {
        *row = padded(plane.row((place.y * SIDE + y).min(plane.size().height - 1)), place.x * SIDE);
    }
    cells
}

#[repr(C, align(64))]
pub struct Tile {
    /// Y, U and V of the empty scene.
    pub mean: [[f32; CELLS]; 3],
    /// The mean absolute difference from it in luma.
    pub usual: [f32; CELLS],
    /// The luma of the last few frames, while the tile is judged.
    pub recent: [f32; CELLS],
    pub place: Place,
    pub is_judged: bool,
    /// The share of its memory that has come due since it last learned.
    pub due: f32,
}

impl Tile {
    #[inline(always)]
    pub fn new(place: Place, background: &Background) -> Self {
        let mean = gather(&background.picture.view(), place).map(|plane| plane.map(f32::from));
        let usual = gather_plane(background.spread_plane(), place)
            .map(|spread| f32::from(spread) / Background::SPREAD_PER_LEVEL);
        // Unequal starts spread the tiles' turns over the frames.
        let due = ((place.x + 3 * place.y) % 8) as f32 / 50.0;
        Self { mean, usual, recent: mean[0], place, is_judged: false, due }
    }

    /// Returns whether that ends a spell of being judged.
    pub fn set_judged(&mut self, is_judged: bool) -> bool {
        if is_judged && !self.is_judged {
            self.recent = self.mean[0];
        }
        std::mem::replace(&mut self.is_judged, is_judged) && !is_judged
    }

    #[inline(always)]
    pub fn learn(&mut self, frame: &Cells, held: [u16; SIDE], absorbed: [u16; SIDE], is_mature: bool) {
        let calming = if is_mature { CALMING_SHARE } else { 1.0 };
        let (free, mut rates) = (std::mem::take(&mut self.due).min(0.5), [[0.0; SIDE]; SIDE]);
        for ((rates, held), absorbed) in rates.iter_mut().zip(held).zip(absorbed) {
            for (x, rate) in rates.iter_mut().enumerate() {
                let usual = if u32::from(held) & 1 << x != 0 { HELD_SHARE * free } else { free };
                *rate = if u32::from(absorbed) & 1 << x != 0 { 1.0 } else { usual };
            }
        }
        for (cell, &rate) in rates.as_flattened().iter().enumerate() {
            // The small terms keep what decays towards zero from becoming a slow subnormal number.
            let (usual, difference) = (self.usual[cell], (f32::from(frame[0][cell]) - self.mean[0][cell]).abs() + 1e-3);
            let pace = if difference < usual { calming } else { 1.0 };
            let taught = if rate < 1.0 { pace * rate } else { 0.0 };
            self.usual[cell] = usual + taught * (min(difference, MOST_TIMES * usual + MOST_TIMES) - usual);
            for (mean, frame) in self.mean.iter_mut().zip(frame) {
                mean[cell] += rate * (f32::from(frame[cell]) - mean[cell] + 1e-6);
            }
        }
    }

    #[inline(always)]
    pub fn relight(&mut self, lit: &Cells) {
        for (cell, recent) in self.recent.iter_mut().enumerate() {
            *recent += f32::from(lit[0][cell]) - self.mean[0][cell];
            for (mean, lit) in self.mean.iter_mut().zip(lit) {
                mean[cell] = lit[cell].into();
            }
        }
    }

    /// Writes its part of `scene`.
    #[inline(always)]
    pub fn describe(&self, scene: &mut Background) {
        let (size, left, mut bytes) = (scene.picture.size(), self.place.x * SIDE, [[[0; SIDE]; SIDE]; 4]);
        let sources = self.mean.iter().map(|mean| (mean, 1.0)).chain([(&self.usual, Background::SPREAD_PER_LEVEL)]);
        for (bytes, (values, scale)) in bytes.iter_mut().zip(sources) {
            for (byte, value) in bytes.as_flattened_mut().iter_mut().zip(values) {
                *byte = to_byte(value * scale);
            }
        }
        let ([luma, u, v], half) = (scene.picture.planes_mut(), size.chroma().width);
        for (row, y) in self.place.rows(size).enumerate() {
            write(&mut luma[y * size.width..][..size.width], left, bytes[0][row]);
            write(&mut scene.spread[y * size.width..][..size.width], left, bytes[3][row]);
            if row % 2 == 0 {
                for (plane, cells) in [(&mut *u, bytes[1][row]), (&mut *v, bytes[2][row])] {
                    write::<{ SIDE / 2 }>(
                        &mut plane[y / 2 * half..][..half],
                        left / 2,
                        std::array::from_fn(|x| cells[2 * x]),
                    );
                }
            }
        }
    }
}
