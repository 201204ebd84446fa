//! Pictures, bit masks and time stamps.

mod background;
mod bits;
mod file;
mod picture;
mod shrink;

pub use background::Background;
pub(crate) use background::BackgroundRow;
pub use bits::BitMask;
pub use file::{ImageFileError, read_image};
pub use picture::{Picture, PictureBuf, PictureError, Plane, Range};
pub(crate) use shrink::Shrinker;

/// The longest side of a picture that is accepted, in pixels.
pub const MAX_SIDE: usize = 8192;

/// Width and height in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

impl Size {
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    pub const fn area(self) -> usize {
        self.width * self.height
    }

    /// The number of `cell` x `cell` squares that cover this size.
    pub const fn in_cells(self, cell: usize) -> Self {
        Self::new(self.width.div_ceil(cell), self.height.div_ceil(cell))
    }

    /// The size of the U and V planes in 4:2:0.
    pub const fn chroma(self) -> Self {
        self.in_cells(2)
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// Where a frame stands in its stream. Models read no other clock, so a replay is repeatable.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    /// Counts from 0, dropped frames included.
    pub index: u64,
    /// Stream seconds since the first frame.
    pub time: f64,
    /// The picture may hold decoding errors, so it must neither alarm nor teach.
    pub damaged: bool,
    /// It builds on a damaged picture and may still show that one's errors, so only its sound parts count.
    pub tainted: bool,
}

impl Stamp {
    /// The stamp of frame `index` in a stream with a constant rate.
    pub fn at_rate(index: u64, fps: f64) -> Self {
        Self { index, time: index as f64 / fps, ..Self::default() }
    }
}

/// Rounds and clamps, in a way that vectorises: the sum leaves the integer in the low bits.
#[inline(always)]
pub(crate) fn to_byte(value: f32) -> u8 {
    let raised = if value > 0.0 { value } else { 0.0 };
    (if raised < 255.0 { raised } else { 255.0 } + 8_388_608.0).to_bits() as u8
}

/// `value` moved as far as it is from `from` to `to`.
#[inline(always)]
pub(crate) fn lifted(value: u8, from: u8, to: u8) -> u8 {
    value.saturating_add(to.saturating_sub(from)).saturating_sub(from.saturating_sub(to))
}
