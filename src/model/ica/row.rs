//! The demixing row that cancels a reference out of a frame, found on thumbnails. The frame's is not a number
//! where it is excluded.

use ndarray::{Array2, ArrayView2};

use crate::frame::PictureBuf;
use crate::raster::{Colour, quantile, to_byte};
use crate::signal::demix::Estimator;

/// Gains outside these are a scene that the reference does not show.
const GAINS: std::ops::RangeInclusive<f32> = 0.1..=7.9;

/// The foreground source is `frame - gain * reference - offset`, in luma above black.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RowFit {
    pub gain: f32,
    pub offset: f32,
    /// The source's median absolute deviation: near zero where the row cancels the background.
    pub misfit: f32,
}

impl RowFit {
    /// Separates the two thumbnails, and keeps the row that leaves the flattest background.
    pub fn estimate(estimator: Estimator, reference: &Colour, frame: &Colour, scratch: &mut Vec<f32>) -> Self {
        let mixtures = [reference, frame].map(|picture| luma_array(picture, frame));
        let gains = match estimator.unmixing(&mixtures.each_ref().map(ArrayView2::from)) {
            Ok(rows) => [0, 1].map(|row| (-rows[(row, 0)] / rows[(row, 1)]) as f32),
            // With no object in view there is one source, and the ratio of contrasts is all there is to find.
            Err(_) => [mixtures[1].std(0.0) / mixtures[0].std(0.0), f32::NAN],
        };
        let unchanged = Self::with_gain(1.0, reference, frame, scratch);
        let rows = gains.into_iter().filter(|gain| GAINS.contains(gain));
        let rows = rows.map(|gain| Self::with_gain(gain, reference, frame, scratch));
        rows.fold(unchanged, |best, row| if row.misfit < best.misfit { row } else { best })
    }

    /// Finds the offset and the misfit for a known gain.
    pub fn with_gain(gain: f32, reference: &Colour, frame: &Colour, source: &mut Vec<f32>) -> Self {
        source.clear();
        // Every other row is plenty for two medians.
        for y in (0..frame[0].size().height).step_by(2) {
            source.extend(frame[0].row(y).iter().zip(reference[0].row(y)).map(|(now, then)| now - gain * then));
        }
        source.retain(|value| !value.is_nan());
        let offset = quantile(source, 0.5).unwrap_or(0.0);
        source.iter_mut().for_each(|value| *value = (*value - offset).abs());
        Self { gain, offset, misfit: quantile(source, 0.5).unwrap_or(0.0) }
    }

    /// Whether it needs no more offset, and leaves no more misfit, than `other` or `slack` does.
    pub fn is_as_good_as(self, other: Self, slack: f32) -> bool {
        self.offset.abs() <= other.offset.abs().max(2.0 * slack) && self.misfit <= other.misfit.max(slack)
    }

    /// Makes `reference` what the row expects the frame to show.
    pub fn apply(self, reference: &mut PictureBuf) {
        let zeros = [(f32::from(reference.view().range().black()), self.offset), (128.0, 0.0), (128.0, 0.0)];
        for (plane, (zero, offset)) in reference.planes_mut().into_iter().zip(zeros) {
            plane.iter_mut().for_each(|value| *value = to_byte((f32::from(*value) - zero) * self.gain + offset + zero));
        }
    }
}

/// Black where `frame` is excluded, which is so at any gain.
fn luma_array([luma, ..]: &Colour, [frame, ..]: &Colour) -> Array2<f32> {
    let level = |(y, x)| if frame.get(x, y).is_nan() { 0.0 } else { luma.get(x, y) };
    Array2::from_shape_fn((luma.size().height, luma.size().width), level)
}
