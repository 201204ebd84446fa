//! The empty scene as the temporal median of a stream, in which whatever passes by counts for nothing.

use crate::frame::{Background, Picture, PictureBuf, Size};

/// The samples take about this much memory, if that leaves between so few and so many.
const MOST_BYTES: usize = 100 << 20;
const LEAST_SAMPLES: usize = 16;
/// A difference counts towards the spread up to this many times the median one, plus so many grey levels: compressed
/// video is often exactly still.
const REACH: u8 = 3;
const LEAST_REACH: u8 = 2;

/// Evenly spaced samples of a stream of any length.
pub struct TemporalMedian {
    most_samples: usize,
    samples: Vec<PictureBuf>,
    /// One of so many pictures is kept.
    stride: u64,
    offered: u64,
}

impl TemporalMedian {
    /// Keeps from half of `most_samples` to all of them, and fewer of large pictures.
    pub fn new(most_samples: usize) -> Self {
        Self { most_samples, samples: Vec::new(), stride: 1, offered: 0 }
    }

    /// Takes in the next picture. One of another size or range than the first is passed over.
    pub fn offer(&mut self, picture: &Picture) {
        if let Some(first) = self.samples.first() {
            if (first.size(), first.view().range()) != (picture.size(), picture.range()) {
                return;
            }
            let room = self.most_samples.min((MOST_BYTES / first.bytes()).max(LEAST_SAMPLES));
            if self.samples.len() >= room && self.offered.is_multiple_of(self.stride) {
                self.samples = std::mem::take(&mut self.samples).into_iter().step_by(2).collect();
                self.stride *= 2;
            }
        }
        if self.offered.is_multiple_of(self.stride) {
            self.samples.push(picture.into());
        }
        self.offered += 1;
    }

    pub(super) fn samples_mut(&mut self) -> &mut Vec<PictureBuf> {
        &mut self.samples
    }

    /// `None` before the first picture.
    pub fn background(&self) -> Option<Background> {
        let mut background = Background::from(self.samples.first()?.clone());
        let size = background.picture.size();
        let mut rows = vec![Vec::new(); self.samples.len()];
        for (channel, plane) in background.picture.planes_mut().into_iter().enumerate() {
            let Size { width, .. } = if channel == 0 { size } else { size.chroma() };
            for (y, centres) in plane.chunks_exact_mut(width).enumerate() {
                for (row, sample) in rows.iter_mut().zip(&self.samples) {
                    sample.view().planes()[channel].row(y).clone_into(row);
                }
                let steps = (channel == 0).then(|| rows.array_windows().map(|[a, b]| differences(a, b)).collect());
                centres.copy_from_slice(median(&mut rows));
                if let Some(steps) = steps {
                    // Leaves and water change from each sample to the next. Somebody who lingers only drifts.
                    let deviations = rows.iter().map(|row| differences(row, centres)).collect();
                    let spreads = usual(deviations).zip(usual(steps)).map(|(deviation, step)| deviation.min(step));
                    background.spread[y * width..].iter_mut().zip(spreads).for_each(|(out, spread)| *out = spread);
                }
            }
        }
        Some(background)
    }
}

/// The median of each column. The largest value is taken out until it is the middle one, a whole row at a time.
fn median(rows: &mut [Vec<u8>]) -> &[u8] {
    let middle = rows.len() / 2;
    for last in (middle..rows.len()).rev() {
        let (others, rest) = rows.split_at_mut(last);
        for other in others {
            for (value, largest) in other.iter_mut().zip(&mut rest[0]) {
                (*value, *largest) = ((*value).min(*largest), (*value).max(*largest));
            }
        }
    }
    &rows[middle]
}

fn differences(row: &[u8], other: &[u8]) -> Vec<u8> {
    row.iter().zip(other).map(|(a, b)| a.abs_diff(*b)).collect()
}

/// The mean of each column of differences as a spread, without those that something passing made.
fn usual(mut rows: Vec<Vec<u8>>) -> impl Iterator<Item = u8> {
    let middle = if rows.is_empty() { &[] } else { median(&mut rows) };
    let reaches: Vec<_> = middle.iter().map(|far| far.saturating_mul(REACH).saturating_add(LEAST_REACH)).collect();
    let (mut sums, mut counts) = (vec![0_u32; reaches.len()], vec![0_u32; reaches.len()]);
    for row in &rows {
        for ((sum, count), (&far, &reach)) in sums.iter_mut().zip(&mut counts).zip(row.iter().zip(&reaches)) {
            let is_near = u32::from(far <= reach);
            (*sum, *count) = (*sum + is_near * u32::from(far), *count + is_near);
        }
    }
    sums.into_iter()
        .zip(counts)
        .map(|(sum, count)| (sum as f32 / count as f32 * Background::SPREAD_PER_LEVEL + 0.5) as u8)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::Range;

    fn flat(size: Size, value: u8) -> PictureBuf {
        let mut picture = PictureBuf::new(size, Range::Full);
        picture.planes_mut().into_iter().for_each(|plane| plane.fill(value));
        picture
    }

    #[test]
    fn each_pixel_is_the_median_of_its_samples() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 1..12 {
            let mut pictures = vec![flat(Size::new(37, 5), 0); count];
            pictures.iter_mut().flat_map(PictureBuf::planes_mut).for_each(|plane| random.fill(plane));
            let mut median = TemporalMedian::new(12);
            pictures.iter().for_each(|picture| median.offer(&picture.view()));
            for (channel, plane) in median.background().unwrap().picture.view().planes().into_iter().enumerate() {
                for (at, &found) in plane.array().indexed_iter() {
                    let mut all: Vec<_> = pictures.iter().map(|one| one.view().planes()[channel].array()[at]).collect();
                    all.sort_unstable();
                    assert_eq!(found, all[count / 2]);
                }
            }
        }
    }

    #[test]
    fn a_long_stream_is_sampled_evenly_and_another_size_is_passed_over() {
        let mut median = TemporalMedian::new(8);
        for value in 0..200 {
            median.offer(&flat(Size::new(4, 4), value).view());
            median.offer(&flat(Size::new(6, 4), 255).view());
        }
        let kept: Vec<_> = median.samples.iter().map(|sample| sample.view().luma().row(0)[0]).collect();
        assert_eq!(kept, [0, 32, 64, 96, 128, 160, 192]);
    }

    fn spread_of(values: [u8; 10]) -> f32 {
        let mut median = TemporalMedian::new(16);
        values.into_iter().for_each(|value| median.offer(&flat(Size::new(4, 4), value).view()));
        f32::from(median.background().unwrap().spread[0]) / Background::SPREAD_PER_LEVEL
    }

    #[test]
    fn what_passes_by_hardly_widens_the_spread() {
        let spread = spread_of([98, 102, 100, 250, 250, 98, 102, 100, 98, 102]);
        assert!((1.5..4.0).contains(&spread), "{spread}");
    }

    #[test]
    fn flicker_widens_the_spread_and_a_drift_through_the_same_levels_does_not() {
        assert!(spread_of([60, 141, 61, 62, 140, 61, 142, 141, 62, 142]) > 20.0);
        assert!(spread_of([60, 61, 61, 62, 62, 140, 141, 141, 142, 142]) < 2.0);
    }
}
