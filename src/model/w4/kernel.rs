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

/// Adds each pixel to the candidate for its label: background, then foreground.
#[inline(always)]
pub fn collect<S: Simd>(simd: S, luma: &[u8], previous: &[Block], foreground: &[u64], mut candidates: [SpanRow; 2]) {
    for (block, (previous, &word)) in previous.iter().zip(foreground).enumerate() {
        let sample = bytes::load(simd, luma, block);
        let step = bytes::distance(sample, previous.get(simd));
        for (candidate, labelled) in candidates.iter_mut().zip([!word, word]) {
            if labelled != 0 {
                let span = candidate.get(simd, block);
                candidate.set(block, span.replaced(bytes::lanes_of(simd, labelled), span.including(sample, step)));
            }
        }
    }
}

/// What the end of a cycle decided for one row.
pub struct Decisions<'a> {
    pub detection: &'a [Block],
    pub settled: u8,
    pub absorbed: &'a [u64],
}

/// Takes the background candidate where a pixel was background, and the foreground one under an absorbed blob.
#[inline(always)]
pub fn update<S: Simd>(simd: S, mut model: SpanRow, mut candidates: [SpanRow; 2], decisions: Decisions) {
    for block in model.blocks() {
        let mut span = model.get(simd, block);
        let seen = candidates[0].get(simd, block);
        let blended = Span {
            low: !fall_slowly(!span.low, !seen.low),
            high: fall_slowly(span.high, seen.high),
            step: fall_slowly(span.step, seen.step),
        };
        let settled = decisions.detection[block].get(simd).simd_ge(decisions.settled);
        span = span.replaced(settled & seen.has_samples(), blended);
        if decisions.absorbed[block] != 0 {
            let object = candidates[1].get(simd, block);
            span = span.replaced(bytes::lanes_of(simd, decisions.absorbed[block]) & object.has_samples(), object);
        }
        model.set(block, span);
        candidates[0].set(block, Span::empty(simd));
        candidates[1].set(block, Span::empty(simd));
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

/// The inverse of [`describe`].
#[inline(always)]
pub fn adopt<S: Simd>(simd: S, mut model: SpanRow, middle: &[u8], width: &[u8]) {
    for block in model.blocks() {
        let (middle, width) = (bytes::load(simd, middle, block), bytes::load(simd, width, block));
        let (low, high) = (middle.saturating_sub(width >> 1), middle.saturating_add(width - (width >> 1)));
        model.set(block, Span { low, high, step: model.get(simd, block).step.min(width).max(width >> 1) });
    }
}
