//! Masks with one bit for each pixel.

use std::ops::Range;

use ndarray::Array2;

use super::Size;

/// A mask in rows of 64-bit words. Pixel `x` is bit `x % 64` of word `x / 64`, and bits past the width are zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BitMask {
    size: Size,
    words: Vec<u64>,
}

impl BitMask {
    /// An empty mask.
    pub fn new(size: Size) -> Self {
        Self { size, words: vec![0; size.width.div_ceil(64) * size.height] }
    }

    pub fn from_fn(size: Size, mut is_set: impl FnMut(usize, usize) -> bool) -> Self {
        let mut mask = Self::new(size);
        for y in 0..size.height {
            (0..size.width).for_each(|x| mask.set(x, y, is_set(x, y)));
        }
        mask
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn words_per_row(&self) -> usize {
        self.size.width.div_ceil(64)
    }

    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// Call [`Self::clear_padding`] after writing bits past the width.
    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }

    #[inline]
    pub fn row(&self, y: usize) -> &[u64] {
        &self.words[y * self.words_per_row()..][..self.words_per_row()]
    }

    #[inline]
    pub fn row_mut(&mut self, y: usize) -> &mut [u64] {
        let words = self.words_per_row();
        &mut self.words[y * words..][..words]
    }

    #[inline]
    pub fn get(&self, x: usize, y: usize) -> bool {
        self.words[y * self.words_per_row() + x / 64] >> (x % 64) & 1 == 1
    }

    #[inline]
    pub fn set(&mut self, x: usize, y: usize, value: bool) {
        let word = &mut self.row_mut(y)[x / 64];
        *word = *word & !(1 << (x % 64)) | u64::from(value) << (x % 64);
    }

    /// Sets or clears some columns of row `y`.
    pub fn fill(&mut self, y: usize, columns: Range<usize>, value: bool) {
        let row = self.row_mut(y);
        for (index, bits) in spanned_words(columns) {
            row[index] = if value { row[index] | bits } else { row[index] & !bits };
        }
    }

    /// Writes `count` pixels of row `y` from column `x` on, at most 64, from the low end of `bits`.
    #[inline]
    pub(crate) fn write(&mut self, y: usize, x: usize, count: usize, bits: u64) {
        let (row, offset) = (self.row_mut(y), x % 64);
        for (index, span) in spanned_words(x..x + count) {
            row[index] = row[index] & !span | bits.rotate_left(offset as u32) & span;
        }
    }

    /// Sets row `y` from a row of grey pixels.
    #[inline]
    pub fn pack_row(&mut self, y: usize, pixels: &[u8], is_set: impl Fn(u8) -> bool) {
        for (word, pixels) in self.row_mut(y).iter_mut().zip(pixels.chunks(64)) {
            let mut flags = [0; 64];
            flags.iter_mut().zip(pixels).for_each(|(flag, &pixel)| *flag = u8::from(is_set(pixel)));
            // The product gathers the low bits of eight bytes in its top byte.
            let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            *word = flags.as_chunks().0.iter().rev().fold(0, |word, eight| word << 8 | gather(eight));
        }
    }

    pub fn clear(&mut self) {
        self.words.fill(0);
    }

    pub fn invert(&mut self) {
        self.words.iter_mut().for_each(|word| *word = !*word);
        self.clear_padding();
    }

    /// Zeroes the bits past the width.
    pub fn clear_padding(&mut self) {
        let (words, used) = (self.words_per_row(), self.size.width % 64);
        if used != 0 {
            self.words.chunks_exact_mut(words).for_each(|row| row[words - 1] &= (1 << used) - 1);
        }
    }

    /// Becomes a copy of `other`, reusing the memory.
    pub fn copy_from(&mut self, other: &Self) {
        self.size = other.size;
        self.words.clone_from(&other.words);
    }

    /// Becomes `other` stretched over this mask's size.
    pub fn resample_from(&mut self, other: &Self) {
        self.project(other, self.size, [0, 0]);
    }

    /// Becomes `other` stretched to `extent` and moved by `shift`. Its border repeats outwards. Each row takes the one
    /// under its centre, and each run covers the pixels whose centres it has, or one pixel if it is narrower.
    pub(crate) fn project(&mut self, other: &Self, extent: Size, [dx, dy]: [isize; 2]) {
        let (Size { width, height }, from, words) = (self.size, other.size, self.words_per_row());
        if (from, extent, [dx, dy]) == (self.size, self.size, [0, 0]) {
            return self.copy_from(other);
        }
        self.clear();
        let column = |x: usize| match x {
            0 => 0,
            _ if x == from.width => width,
            _ => ((2 * x * extent.width + from.width - 1) / (2 * from.width)).saturating_add_signed(dx).min(width),
        };
        let mut drawn = None;
        for y in (0..height).filter(|_| from.area() > 0) {
            let row = ((2 * y.saturating_add_signed(-dy) + 1) * from.height / (2 * extent.height)).min(from.height - 1);
            match drawn {
                Some((last, false)) if last == row => {}
                Some((last, true)) if last == row => self.words.copy_within((y - 1) * words..y * words, y * words),
                _ => {
                    drawn = Some((row, false));
                    for run in other.runs(row) {
                        let least = usize::from(extent.width < from.width);
                        let start = column(run.start).min(width - least);
                        self.fill(y, start..column(run.end).max(start + least), true);
                        drawn = Some((row, true));
                    }
                }
            }
        }
    }

    /// Replaces each word with `operation(own, other's)`.
    pub fn combine(&mut self, other: &Self, operation: impl Fn(u64, u64) -> u64) {
        debug_assert_eq!(self.size, other.size);
        self.words.iter_mut().zip(&other.words).for_each(|(own, &other)| *own = operation(*own, other));
    }

    pub fn add(&mut self, other: &Self) {
        self.combine(other, |own, other| own | other);
    }

    pub fn remove(&mut self, other: &Self) {
        self.combine(other, |own, other| own & !other);
    }

    pub fn intersect(&mut self, other: &Self) {
        self.combine(other, |own, other| own & other);
    }

    /// The number of set pixels.
    pub fn count(&self) -> usize {
        self.words.iter().filter(|&&word| word != 0).map(|word| word.count_ones() as usize).sum()
    }

    /// The number of set pixels in some columns of row `y`.
    pub fn count_in(&self, y: usize, columns: Range<usize>) -> usize {
        let row = self.row(y);
        spanned_words(columns).map(|(index, bits)| (row[index] & bits).count_ones() as usize).sum()
    }

    /// The share of the picture that is set, from 0 to 1.
    pub fn share(&self) -> f32 {
        self.count() as f32 / self.size.area().max(1) as f32
    }

    /// The stretches of set pixels in row `y`, left to right.
    pub fn runs(&self, y: usize) -> impl Iterator<Item = Range<usize>> {
        self.stretches(y, 0)
    }

    /// The stretches of clear pixels in row `y`, left to right.
    pub fn gaps(&self, y: usize) -> impl Iterator<Item = Range<usize>> {
        self.stretches(y, !0)
    }

    #[inline]
    fn stretches(&self, y: usize, skip: u64) -> impl Iterator<Item = Range<usize>> {
        let (row, width) = (self.row(y), self.size.width);
        let mut from = 0;
        std::iter::from_fn(move || {
            let start = next_bit(row, from, skip).filter(|&start| start < width)?;
            from = next_bit(row, start, !skip).unwrap_or(width);
            Some(start..from)
        })
    }

    /// Writes `value` to the set pixels of a grey picture whose rows start `stride` bytes apart.
    pub fn paint(&self, grey: &mut [u8], stride: usize, value: u8) {
        for (y, row) in grey.chunks_mut(stride).take(self.size.height).enumerate() {
            self.runs(y).for_each(|run| row[run].fill(value));
        }
    }

    /// The mask as 0 and 255, indexed by row, then column.
    pub fn to_array(&self) -> Array2<u8> {
        let mut grey = vec![0; self.size.area()];
        self.paint(&mut grey, self.size.width.max(1), 255);
        Array2::from_shape_vec((self.size.height, self.size.width), grey).expect("the length is the area")
    }
}

/// The first column at or after `from` whose bit differs from those of `skip`.
#[inline]
fn next_bit(row: &[u64], from: usize, skip: u64) -> Option<usize> {
    let mut index = from / 64;
    let mut word = (row.get(index)? ^ skip) & !0 << (from % 64);
    while word == 0 {
        index += 1;
        word = row.get(index)? ^ skip;
    }
    Some(index * 64 + word.trailing_zeros() as usize)
}

/// Each word that `columns` touches, with the bits that it covers there.
#[inline]
fn spanned_words(columns: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let end = if columns.is_empty() { 0 } else { columns.end.div_ceil(64) };
    (columns.start / 64..end).map(move |index| {
        let low = columns.start.saturating_sub(index * 64);
        let high = (columns.end - index * 64).min(64);
        (index, !0 >> (64 - (high - low)) << low)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_enlarged_and_moved_mask_is_sampled_at_pixel_centres() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let from = Size::new(random.usize(1..80), random.usize(1..20));
            let to = Size::new(from.width + random.usize(..150), random.usize(1..40));
            let mask = BitMask::from_fn(from, |_, _| random.bool());
            let [dx, dy]: [isize; 2] = [(); 2].map(|()| random.i8(-3..4).into());
            let under = |at: usize, from: usize, to: usize| ((2 * at + 1) * from / (2 * to)).min(from - 1);
            let mut large = BitMask::new(to);
            large.project(&mask, to, [dx, dy]);
            let expected = BitMask::from_fn(to, |x, y| {
                let (x, y) = (x.saturating_add_signed(-dx), y.saturating_add_signed(-dy));
                mask.get(under(x, from.width, to.width), under(y, from.height, to.height))
            });
            assert_eq!(large, expected, "{from} to {to}, moved by {dx}, {dy}");
        }
    }

    #[test]
    fn a_thin_upright_line_survives_shrinking() {
        for column in 0..40 {
            let mut small = BitMask::new(Size::new(10, 5));
            small.resample_from(&BitMask::from_fn(Size::new(40, 20), |x, _| x == column));
            assert_eq!(small.count(), 5, "column {column}");
        }
    }
}
