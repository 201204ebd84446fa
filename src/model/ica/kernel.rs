//! Applies a demixing row to one row of pixels.

use fearless_simd::prelude::*;

use crate::model::lanes::{self, LANES, Vector};

/// Fraction bits of a source value.
pub const SOURCE_BITS: u32 = 3;
/// Fraction bits of a gain.
pub const GAIN_BITS: u32 = 12;

/// The constants of one frame. Offsets and thresholds are source values.
#[derive(Clone, Copy)]
pub struct SourceRules {
    pub gain: i16,
    /// For Y, U and V, with black and neutral taken into account.
    pub offsets: [i16; 3],
    pub threshold: i16,
    /// Times a pixel's spread, this is its own least threshold.
    pub per_spread: i16,
}

/// Marks the pixels where the foreground source is strong.
#[inline(always)]
pub fn detect<S: Simd>(
    simd: S,
    [frame, reference]: [[&[u8]; 3]; 2],
    spread: &[u8],
    rules: &SourceRules,
    foreground: &mut [u64],
) {
    foreground.fill(0);
    for block in 0..spread.len().div_ceil(LANES) {
        let ([y, u, v], [then_y, then_u, then_v]) =
            (lanes::load_colour(simd, frame, block), lanes::load_colour(simd, reference, block));
        let colour = source(u, then_u, rules, 1).max(source(v, then_v, rules, 2));
        let strength = source(y, then_y, rules, 0).max(colour + (colour >> 2));
        let threshold = (lanes::load(simd, spread, block) * rules.per_spread).max(rules.threshold);
        lanes::mark(foreground, block, strength.simd_gt(threshold));
    }
}

#[inline(always)]
fn source<S: Simd>(frame: Vector<S>, reference: Vector<S>, rules: &SourceRules, channel: usize) -> Vector<S> {
    let scaled =
        lanes::multiply_high(reference << (16 + SOURCE_BITS - GAIN_BITS), Vector::splat(frame.simd, rules.gain));
    // The camera clips what the reference would become.
    let expected = (scaled + rules.offsets[channel]).max(0).min(255 << SOURCE_BITS);
    ((frame << SOURCE_BITS) - expected).abs()
}
