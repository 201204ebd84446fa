//! Shrinking by a whole factor. Averaging squares of pixels is far cheaper than general scaling, and quietens noise.

use crossbeam_channel::{Receiver, Sender};
use fearless_simd::dispatch;

use crate::frame::{Picture, PictureBuf, Plane, Size};

/// More buffers than this are not in use at once.
const SPARE_BUFFERS: usize = 8;
/// The sum of a column of this many pixels fits 16 bits.
const MAX_FACTOR: usize = 256;

/// A small picture whose memory goes back to its [`Shrinker`].
pub(super) struct Shrunk {
    buffer: Option<PictureBuf>,
    home: Sender<PictureBuf>,
}

impl Shrunk {
    pub fn picture(&self) -> Picture<'_> {
        self.buffer.as_ref().expect("only `drop` takes it").view()
    }
}

impl Drop for Shrunk {
    fn drop(&mut self) {
        self.buffer.take().and_then(|buffer| self.home.try_send(buffer).ok());
    }
}

pub(super) struct Shrinker {
    max_height: usize,
    spares: (Sender<PictureBuf>, Receiver<PictureBuf>),
    column_sums: Vec<u16>,
}

impl Shrinker {
    pub fn new(max_height: usize) -> Self {
        let spares = crossbeam_channel::bounded(SPARE_BUFFERS);
        Self { max_height: max_height.max(1), spares, column_sums: Vec::new() }
    }

    /// `None` when the picture is small enough as it is.
    pub fn shrink(&mut self, picture: &Picture) -> Option<Shrunk> {
        let Size { width, height } = picture.size();
        let factor = width.min(height).div_ceil(self.max_height).min(MAX_FACTOR);
        if factor == 1 {
            return None;
        }
        let (size, range) = (Size::new(width / factor, height / factor), picture.range());
        let spare = self.spares.1.try_iter().find(|spare| spare.size() == size && spare.view().range() == range);
        let mut buffer = spare.unwrap_or_else(|| PictureBuf::new(size, range));
        shrink_into(&mut buffer, picture, factor, &mut self.column_sums);
        Some(Shrunk { buffer: Some(buffer), home: self.spares.0.clone() })
    }
}

/// Fills `small` with the means of squares of `factor` pixels on a side, from 2 to 256. `sums` is scratch space.
pub(crate) fn shrink_into(small: &mut PictureBuf, picture: &Picture, factor: usize, sums: &mut Vec<u16>) {
    let widths = small.view().planes().map(|plane| plane.size().width);
    for ((plane, out), width) in picture.planes().into_iter().zip(small.planes_mut()).zip(widths) {
        // Constant factors let the compiler vectorise the common cases.
        dispatch!(crate::workers::Workers::default().level(), _ => match factor {
            2 => average(plane, 2, sums, out, width),
            3 => average(plane, 3, sums, out, width),
            4 => average(plane, 4, sums, out, width),
            6 => average(plane, 6, sums, out, width),
            _ => average(plane, factor, sums, out, width),
        });
    }
}

/// Fills `out`, in rows of `width`, with the means of squares. The border repeats where a square juts out.
#[inline(always)]
fn average(plane: Plane, factor: usize, sums: &mut Vec<u16>, out: &mut [u8], width: usize) {
    let size = plane.size();
    let area = (factor * factor) as u32;
    sums.resize(size.width.max(width * factor), 0);
    for (y, out) in out.chunks_exact_mut(width).enumerate() {
        let row = |offset: usize| plane.row((y * factor + offset).min(size.height - 1));
        let (inside, outside) = sums.split_at_mut(size.width);
        for ((sum, &first), &second) in inside.iter_mut().zip(row(0)).zip(row(1)) {
            *sum = u16::from(first) + u16::from(second);
        }
        for offset in 2..factor {
            inside.iter_mut().zip(row(offset)).for_each(|(sum, &pixel)| *sum = sum.wrapping_add(pixel.into()));
        }
        outside.fill(inside[size.width - 1]);
        for (out, square) in out.iter_mut().zip(sums.chunks_exact(factor)) {
            *out = if factor < 16 {
                (square.iter().fold(area as u16 / 2, |total, &sum| total.wrapping_add(sum)) / area as u16) as u8
            } else {
                (square.iter().fold(area / 2, |total, &sum| total + u32::from(sum)) / area) as u8
            };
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
        for _ in 0..200 {
            let mut big = PictureBuf::new(Size::new(random.usize(40..150), random.usize(40..150)), Range::Full);
            big.planes_mut().into_iter().for_each(|plane| random.fill(plane));
            let (size, max_height) = (big.size(), random.usize(1..40));
            let factor = size.width.min(size.height).div_ceil(max_height);
            let small = Shrinker::new(max_height).shrink(&big.view()).unwrap();
            assert_eq!(small.picture().size(), Size::new(size.width / factor, size.height / factor));
            for (from, to) in big.view().planes().into_iter().zip(small.picture().planes()) {
                let at = |x: usize, y: usize| from.row(y.min(from.size().height - 1))[x.min(from.size().width - 1)];
                for ((y, x), &mean) in to.array().indexed_iter() {
                    let square = (0..factor * factor).map(|i| at(x * factor + i % factor, y * factor + i / factor));
                    let exact = square.map(f64::from).sum::<f64>() / (factor * factor) as f64;
                    assert!((f64::from(mean) - exact).abs() <= 0.5, "{size} by {factor} at {x}, {y}");
                }
            }
        }
    }
}
