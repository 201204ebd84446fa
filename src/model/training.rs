//! The empty scene from a few seconds with traffic in them, in two stages (Haritaoglu, Harwood and Davis, 2000).
//!
//! Stage one finds each pixel's temporal median and how far samples usually stray from it. Stage two measures the
//! pixel's span on the samples near the median, so whatever passed by counts for nothing.
//!
//! Departures from the paper:
//! - It keeps 15 frames over 3 s, not every frame of 20 to 40 s. That bounds the memory, gives masks at once, and does
//!   not learn somebody who sits down early. Whoever stood still through those seconds leaves a ghost, which the
//!   ghost test removes.
//! - "Near" is measured by the median absolute deviation, because traffic inflates the standard deviation.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::bytes::{self, BYTES, Bytes};
use super::spans::{Span, Spans};
use crate::frame::{Background, Picture, PictureBuf};
use crate::workers::Workers;

const SAMPLES: usize = 15;
const SECONDS: f32 = 3.0;
/// A slow camera trains until it has this many samples.
const LEAST_SAMPLES: usize = 7;
/// The scene is worked out anew at these numbers of samples, and at the end.
const DRAFTS: [usize; 3] = [1, 3, LEAST_SAMPLES];
/// Stage two keeps samples within four median absolute deviations and this many grey levels: compressed video is often
/// exactly still.
const LEAST_REACH: u8 = 3;

/// The samples of a model that is still learning.
pub struct Training {
    samples: Vec<PictureBuf>,
    taken: usize,
    /// Counts the samples that an interruption dropped too.
    seen: usize,
    seconds: f32,
}

impl Training {
    pub fn new(first: &Picture) -> Self {
        Self { samples: vec![PictureBuf::from(first); SAMPLES], taken: 0, seen: 0, seconds: 0.0 }
    }

    /// Takes in a frame. Returns whether it is time to [`Self::fit`].
    pub fn offer(&mut self, picture: &Picture, seconds: f32) -> bool {
        if self.seen > 0 {
            self.seconds += seconds;
        }
        if self.seconds + 0.001 < self.seen as f32 * SECONDS / (SAMPLES - 1) as f32 {
            return false;
        }
        self.samples[self.taken].copy_from(picture);
        (self.taken, self.seen) = (self.taken + 1, self.seen + 1);
        // After an interruption, what the model was given is better than a median of a few samples.
        let enough = self.taken == self.seen || self.taken >= LEAST_SAMPLES;
        enough && (self.is_done() || DRAFTS.contains(&self.taken))
    }

    /// The light has changed, so the samples so far are dropped.
    pub fn interrupt(&mut self) {
        self.taken = 0;
    }

    pub fn is_done(&self) -> bool {
        self.seen == SAMPLES || (self.seen >= LEAST_SAMPLES && self.seconds >= SECONDS)
    }

    pub fn bytes(&self) -> usize {
        SAMPLES * self.samples[0].bytes()
    }

    /// Writes the spans, and to `scene` the medians and the spans' widths.
    pub fn fit(&self, workers: &Workers, spans: &mut Spans, scene: &mut Background) {
        let (size, count) = (scene.picture.size(), self.taken);
        let rows_at = |channel: usize, y| -> [&[u8]; SAMPLES] {
            std::array::from_fn(|index| self.samples[index].view().planes()[channel].row(y))
        };
        let [luma, u, v] = scene.picture.planes_mut();
        let rows = luma.chunks_mut(size.width).zip(scene.spread.chunks_mut(size.width)).zip(spans.rows_mut());
        workers.for_each_row(rows.enumerate(), |(y, ((luma, spread), mut spans))| {
            let rows = rows_at(0, y);
            dispatch!(workers.level(), simd => for block in spans.blocks() {
                let samples = load_all(simd, &rows[..count], block);
                let centre = median(samples, count);
                bytes::store(centre, luma, block);
                let span = span_near(centre, samples, count);
                bytes::store(span.high - span.low, spread, block);
                spans.set(block, span);
            });
        });
        for (channel, plane) in [(1, u), (2, v)] {
            workers.for_each_row(plane.chunks_mut(size.chroma().width).enumerate(), |(y, out)| {
                let rows = rows_at(channel, y);
                dispatch!(workers.level(), simd => for block in 0..out.len().div_ceil(BYTES) {
                    bytes::store(median(load_all(simd, &rows[..count], block), count), out, block);
                });
            });
        }
    }
}

#[inline(always)]
fn load_all<S: Simd>(simd: S, rows: &[&[u8]], block: usize) -> [Bytes<S>; SAMPLES] {
    let mut samples = [Bytes::splat(simd, 0); SAMPLES];
    for (sample, row) in samples.iter_mut().zip(rows) {
        *sample = bytes::load(simd, row, block);
    }
    samples
}

/// The median of the first `count` values: the largest is taken out until it is the middle one.
#[inline(always)]
fn median<S: Simd>(mut values: [Bytes<S>; SAMPLES], count: usize) -> Bytes<S> {
    let mut largest = values[0];
    for last in (count / 2..count).rev() {
        largest = values[last];
        for value in &mut values[..last] {
            (*value, largest) = (largest.min(*value), largest.max(*value));
        }
    }
    largest
}

#[inline(always)]
fn span_near<S: Simd>(centre: Bytes<S>, samples: [Bytes<S>; SAMPLES], count: usize) -> Span<S> {
    let mut distances = samples;
    for distance in &mut distances[..count] {
        *distance = bytes::distance(*distance, centre);
    }
    let reach = (median(distances, count).min(60) << 2) + LEAST_REACH;
    let (mut span, mut before) = (Span::empty(centre.simd), centre);
    for (&sample, distance) in samples[..count].iter().zip(distances) {
        let kept = distance.simd_le(reach).select(sample, before);
        span = span.including(kept, bytes::distance(kept, before));
        before = kept;
    }
    span
}
