//! W4's three values for each pixel: its least and greatest luma, and its largest step between two samples.

use fearless_simd::mask8x64;
use fearless_simd::prelude::*;

use super::bytes::{Block, ByteMap, Bytes};
use crate::frame::Size;

/// The span of every pixel. One that has had no sample has its low above its high.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spans {
    pub low: ByteMap,
    pub high: ByteMap,
    pub step: ByteMap,
}

/// One row of [`Spans`].
pub struct SpanRow<'a>([&'a mut [Block]; 3]);

/// The spans of one block, in registers.
#[derive(Clone, Copy)]
pub struct Span<S: Simd> {
    pub low: Bytes<S>,
    pub high: Bytes<S>,
    pub step: Bytes<S>,
}

impl Spans {
    pub fn empty(size: Size) -> Self {
        let [low, high, step] = [(); 3].map(|()| ByteMap::new(size));
        let mut spans = Self { low, high, step };
        spans.clear();
        spans
    }

    pub fn clear(&mut self) {
        self.low.fill(u8::MAX);
        self.high.fill(0);
        self.step.fill(0);
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = SpanRow<'_>> + Send {
        let rows = self.low.rows_mut().zip(self.high.rows_mut()).zip(self.step.rows_mut());
        rows.map(|((low, high), step)| SpanRow([low, high, step]))
    }

    pub fn bytes(&self) -> usize {
        3 * self.low.bytes()
    }
}

impl SpanRow<'_> {
    #[inline(always)]
    pub fn blocks(&self) -> std::ops::Range<usize> {
        0..self.0[0].len()
    }

    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, block: usize) -> Span<S> {
        let [low, high, step] = &self.0;
        Span { low: low[block].get(simd), high: high[block].get(simd), step: step[block].get(simd) }
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, block: usize, span: Span<S>) {
        let [low, high, step] = &mut self.0;
        low[block].set(span.low);
        high[block].set(span.high);
        step[block].set(span.step);
    }
}

impl<S: Simd> Span<S> {
    #[inline(always)]
    pub fn empty(simd: S) -> Self {
        Self { low: Bytes::splat(simd, u8::MAX), high: Bytes::splat(simd, 0), step: Bytes::splat(simd, 0) }
    }

    #[inline(always)]
    pub fn has_samples(self) -> mask8x64<S> {
        self.low.simd_le(self.high)
    }

    /// With `sample` added, which is `step` away from the sample before.
    #[inline(always)]
    pub fn including(self, sample: Bytes<S>, step: Bytes<S>) -> Self {
        let (low, high) = (self.low.min(sample), self.high.max(sample));
        // A step wider than the span came from a sample that was left out.
        Self { low, high, step: self.step.max(step.min(high - low)) }
    }

    /// `other` in the lanes of `mask`.
    #[inline(always)]
    pub fn replaced(self, mask: mask8x64<S>, other: Self) -> Self {
        Self {
            low: mask.select(other.low, self.low),
            high: mask.select(other.high, self.high),
            step: mask.select(other.step, self.step),
        }
    }
}
