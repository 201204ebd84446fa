//! W4's work on one row.

use fearless_simd::prelude::*;

use crate::model::bytes::{self, Block, Bytes};
use crate::model::spans::{Span, SpanRow};

/// Marks the pixels that lie more than `margin` outside their span.
#[inline(always)]
pub fn detect<S: Simd>(simd: S, luma: &[u8], [low, high]: [&[Block]; 2], margin: u8, foreground: &mut [u64]) {
    for (block, ((word, low), high)) in foreground.iter_mut().zip(low).zip(high).enumerate() {
        let sample = bytes::load(simd, luma, block);
        let outside = sample.saturating_sub(high.get(simd)) | low.get(simd).saturating_sub(sample);
        *word = outside.simd_gt(margin).to_bitmask();
    }
}

/// Adds the pixels that are not `held` to the candidate, and keeps all as the `previous` sample.
#[inline(always)]
pub fn collect<S: Simd>(simd: S, luma: &[u8], previous: &mut [Block], held: &[u64], mut candidate: SpanRow) {
    for (block, (previous, &word)) in previous.iter_mut().zip(held).enumerate() {
        let (sample, span) = (bytes::load(simd, luma, block), candidate.get(simd, block));
        let step = bytes::distance(sample, previous.get(simd));
        candidate.set(block, span.replaced(bytes::lanes_of(simd, !word), span.including(sample, step)));
        previous.set(sample);
    }
}

/// Takes the candidate where a pixel was not `disturbed`, and empties it.
#[inline(always)]
pub fn update<S: Simd>(simd: S, mut model: SpanRow, mut candidate: SpanRow, disturbed: &[u64]) {
    for block in model.blocks() {
        let (span, seen) = (model.get(simd, block), candidate.get(simd, block));
        let blended = Span {
            low: !fall_slowly(!span.low, !seen.low),
            high: fall_slowly(span.high, seen.high),
            step: fall_slowly(span.step, seen.step),
        };
        model.set(block, span.replaced(bytes::lanes_of(simd, !disturbed[block]) & seen.has_samples(), blended));
        candidate.set(block, Span::empty(simd));
    }
}

/// Rises to `target` at once, or falls a quarter of the way. One cycle is too short to show a pixel's whole span.
#[inline(always)]
fn fall_slowly<S: Simd>(value: Bytes<S>, target: Bytes<S>) -> Bytes<S> {
    (value - (value.saturating_sub(target).saturating_add(3) >> 2)).max(target)
}

/// Writes the middle and the width of each span.
#[inline(always)]
pub fn describe<S: Simd>(simd: S, [low, high]: [&[Block]; 2], middle: &mut [u8], width: &mut [u8]) {
    for (block, (low, high)) in low.iter().zip(high).enumerate() {
        let span = high.get(simd) - low.get(simd);
        bytes::store(low.get(simd) + (span >> 1), middle, block);
        bytes::store(span, width, block);
    }
}

/// The inverse of [`describe`], where `chosen`.
#[inline(always)]
pub fn adopt<S: Simd>(simd: S, mut model: SpanRow, middle: &[u8], width: &[u8], chosen: Option<&[u64]>) {
    for block in model.blocks() {
        let (span, word) = (model.get(simd, block), chosen.map_or(!0, |row| row[block]));
        let (middle, width) = (bytes::load(simd, middle, block), bytes::load(simd, width, block));
        let (low, high) = (middle.saturating_sub(width >> 1), middle.saturating_add(width - (width >> 1)));
        let adopted = Span { low, high, step: span.step.min(width).max(width >> 1) };
        model.set(block, span.replaced(bytes::lanes_of(simd, word), adopted));
    }
}
