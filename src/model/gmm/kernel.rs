//! One row of the mixture, in 16-bit fixed point.

use fearless_simd::prelude::*;

use crate::frame::{BackgroundRow, Range, to_byte};
use crate::model::bytes;
use crate::model::lanes::{self, LANES, Lanes, Mask, Vector};

/// Fraction bits of a mean.
const MEAN_BITS: u32 = 7;
/// Fraction bits of a variance.
const VARIANCE_BITS: u32 = 5;
const FULL_WEIGHT: i16 = i16::MAX;
/// The heaviest modes that together pass this weight are the background.
pub const BACKGROUND_WEIGHT: f32 = 0.7;
/// Variances are sums over the channels, in grey levels squared.
pub const NEW_VARIANCE: i16 = 100;
pub const MAX_VARIANCE: i16 = 600;
/// A sample matches a mode within this many standard deviations, each of at least this many grey levels.
pub const DEVIATIONS: f32 = 3.2;
pub const MIN_DEVIATION: i16 = 5;
/// Keeps the sum of three squares within 16 bits.
const MAX_DIFFERENCE: i16 = 104;
/// A shadow leaves at least this many sixteenths of the light.
const DARKEST_SHADOW: i16 = 10;
/// The chroma levels by which a shadow may differ from the dimmed background.
const SHADOW_TINT: i16 = 3;

/// One mode of one block of pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gaussian {
    pub mean: [Lanes; 3],
    pub variance: Lanes,
}

/// The constants of one frame.
#[derive(Clone, Copy)]
pub struct Rules {
    /// A sample matches within this many variances, times 512.
    reach: i16,
    /// Within these differences of luma and chroma it matches even the narrowest mode.
    surely: [u8; 2],
    black: i16,
}

impl Rules {
    pub fn new(range: Range, tolerance: f32) -> Self {
        let deviations = DEVIATIONS * tolerance;
        let surely = [0.6, 0.25].map(|share| (share * deviations * f32::from(MIN_DEVIATION)) as u8);
        Self { reach: (deviations.powi(2) * 512.0) as i16, surely, black: range.black().into() }
    }
}

/// The state of one row.
pub struct Row<'a> {
    /// The heaviest mode of each block. Most blocks need no other, so it is stored apart.
    pub first: &'a mut [Gaussian],
    /// The lighter modes, block by block.
    pub rest: &'a mut [Gaussian],
    /// All weights, block by block, heaviest first.
    pub weights: &'a mut [Lanes],
}

/// Makes `pixels` each pixel's only mode, as wide as `spread` says.
#[inline(always)]
pub fn start<S: Simd>(simd: S, pixels: [&[u8]; 3], spread: Option<&[u8]>, row: Row) {
    let modes = row.weights.len() / row.first.len();
    for (block, first) in row.first.iter_mut().enumerate() {
        set_means(first, Mask::splat(simd, true), lanes::load_colour(simd, pixels, block));
        first.variance = Lanes([NEW_VARIANCE << VARIANCE_BITS; LANES]);
        if let Some(spread) = spread {
            let spread = lanes::load(simd, spread, block).max(17).min(100);
            first.variance.set((spread * spread * 3).min(MAX_VARIANCE << VARIANCE_BITS));
        }
        row.weights[block * modes] = Lanes([FULL_WEIGHT; LANES]);
    }
}

/// Marks the pixels that no background mode explains, as foreground or shadow. `scene` has the heaviest means.
#[inline(always)]
pub fn classify<S: Simd>(
    simd: S,
    [pixels, scene]: [[&[u8]; 3]; 2],
    row: &Row,
    rules: &Rules,
    [foreground, shadow]: [&mut [u64]; 2],
) {
    let modes = row.weights.len() / row.first.len();
    for word in 0..foreground.len() {
        (foreground[word], shadow[word]) = (0, 0);
        // Memory traffic is the limit, and the bytes are a fifth of a mode.
        let luma = bytes::distance(bytes::load(simd, pixels[0], word), bytes::load(simd, scene[0], word));
        let chroma = bytes::distance(bytes::load_chroma(simd, pixels, word), bytes::load_chroma(simd, scene, word));
        if !(luma.simd_gt(rules.surely[0]) | chroma.simd_gt(rules.surely[1])).any_true() {
            continue;
        }
        for block in 2 * word..row.first.len().min(2 * word + 2) {
            let (first, sample) = (&row.first[block], lanes::load_colour(simd, pixels, block));
            let mut background = within_reach(first, squared_distance(first, sample), rules);
            if background.all_true() {
                continue;
            }
            let weights = &row.weights[block * modes..][..modes];
            let mut ahead = weights[0].get(simd);
            for (mode, weight) in row.rest[block * (modes - 1)..].iter().zip(&weights[1..]) {
                let may_be = ahead.simd_lt((BACKGROUND_WEIGHT * f32::from(FULL_WEIGHT)) as i16) & !background;
                // Reading a mode is a cache miss, and usually it could change nothing.
                if !may_be.any_true() {
                    break;
                }
                background |=
                    may_be & within_reach(mode, squared_distance(mode, sample), rules) & weight.get(simd).simd_gt(0);
                ahead = ahead.saturating_add(weight.get(simd));
            }
            let shaded = !background & is_shadow(first, sample, rules.black);
            lanes::mark(foreground, block, !background & !shaded);
            lanes::mark(shadow, block, shaded);
        }
    }
}

/// The second of `rates` is for the pixels that are `held`.
#[inline(always)]
pub fn learn<S: Simd>(simd: S, pixels: [&[u8]; 3], row: &mut Row, held: &[u64], rates: [i16; 2], rules: &Rules) {
    let (modes, none) = (row.weights.len() / row.first.len(), Vector::splat(simd, 0));
    for (block, first) in row.first.iter_mut().enumerate() {
        let sample = lanes::load_colour(simd, pixels, block);
        let distance = squared_distance(first, sample);
        let on_first = within_reach(first, distance, rules);
        let weights = &mut row.weights[block * modes..][..modes];
        let rate = lanes::of(simd, held, block).select(Vector::splat(simd, rates[1]), Vector::splat(simd, rates[0]));
        // A lone Gaussian has no mode to hand over to, so it follows every sample.
        if on_first.all_true() || modes == 1 {
            follow(first, sample, distance, rate);
            for (rank, weight) in weights.iter_mut().enumerate() {
                reweigh(weight, Mask::splat(simd, rank == 0), rate);
            }
            continue;
        }
        follow(first, sample, distance, on_first.select(rate, none));
        reweigh(&mut weights[0], on_first, rate);
        let (rest, mut matched) = (&mut row.rest[block * (modes - 1)..][..modes - 1], on_first);
        for (mode, weight) in rest.iter_mut().zip(&mut weights[1..]) {
            let (distance, own_weight) = (squared_distance(mode, sample), weight.get(simd));
            let owns = within_reach(mode, distance, rules) & !matched & own_weight.simd_gt(0);
            matched |= owns;
            follow(mode, sample, distance, owns.select(rate_over_weight(own_weight, rates[0]), none));
            reweigh(weight, owns, rate);
        }
        replace_lightest(rest, weights, !matched, sample, rate);
        sort(simd, first, rest, weights);
    }
}

/// Moves the heaviest modes to `pixels` where `absorbed`.
#[inline(always)]
pub fn replace<S: Simd>(simd: S, pixels: [&[u8]; 3], absorbed: &[u64], first: &mut [Gaussian]) {
    for (block, mode) in first.iter_mut().enumerate() {
        set_means(mode, lanes::of(simd, absorbed, block), lanes::load_colour(simd, pixels, block));
    }
}

/// Moves every mode as far as it is from `before` to `lit`.
#[inline(always)]
pub fn relight<S: Simd>(simd: S, [before, lit]: [[&[u8]; 3]; 2], row: Row) {
    let lighter = row.rest.len() / row.first.len();
    for (block, first) in row.first.iter_mut().enumerate() {
        let (from, to) = (lanes::load_colour(simd, before, block), lanes::load_colour(simd, lit, block));
        for mode in &mut row.rest[block * lighter..][..lighter] {
            for channel in 0..3 {
                let moved = mode.mean[channel].get(simd).saturating_add((to[channel] - from[channel]) << MEAN_BITS);
                mode.mean[channel].set(moved.max(0).min(255 << MEAN_BITS));
            }
        }
        set_means(first, Mask::splat(simd, true), to);
    }
}

/// Writes each pixel's heaviest mode.
#[inline(always)]
pub fn describe<S: Simd>(simd: S, first: &[Gaussian], mut out: BackgroundRow) {
    let half = 1 << (MEAN_BITS - 1);
    for (block, mode) in first.iter().enumerate() {
        lanes::store((mode.mean[0].get(simd) + half) >> MEAN_BITS, out.luma, block);
        for (mean, row) in mode.mean[1..].iter().zip(out.chroma.iter_mut().flatten()) {
            lanes::store_chroma((mean.get(simd) + half) >> MEAN_BITS, row, block);
        }
        // The spread is 4 x 0.8 standard deviations, and 3.2² / 32 = 0.32.
        let mut spread = [0; LANES];
        for (spread, &variance) in spread.iter_mut().zip(&mode.variance.0) {
            *spread = to_byte((f32::from(variance) * 0.32).sqrt());
        }
        lanes::write(out.spread, block * LANES, spread);
    }
}

#[inline(always)]
fn set_means<S: Simd>(mode: &mut Gaussian, lanes: Mask<S>, sample: [Vector<S>; 3]) {
    for (mean, sample) in mode.mean.iter_mut().zip(sample) {
        mean.set(lanes.select(sample << MEAN_BITS, mean.get(sample.simd)));
    }
}

/// Chroma differences count double, since they span less than those of luma.
#[inline(always)]
fn squared_distance<S: Simd>(mode: &Gaussian, [y, u, v]: [Vector<S>; 3]) -> Vector<S> {
    square(y, &mode.mean[0], MEAN_BITS)
        + square(u, &mode.mean[1], MEAN_BITS - 1)
        + square(v, &mode.mean[2], MEAN_BITS - 1)
}

#[inline(always)]
fn square<S: Simd>(sample: Vector<S>, mean: &Lanes, shift: u32) -> Vector<S> {
    let difference = ((sample << MEAN_BITS) - mean.get(sample.simd)).abs();
    let difference = ((difference + (1 << (shift - 1))) >> shift).min(MAX_DIFFERENCE);
    difference * difference
}

#[inline(always)]
fn within_reach<S: Simd>(mode: &Gaussian, distance: Vector<S>, rules: &Rules) -> Mask<S> {
    let simd = distance.simd;
    (distance >> 2).simd_lt(lanes::multiply_high(mode.variance.get(simd), Vector::splat(simd, rules.reach)))
}

#[inline(always)]
fn follow<S: Simd>(mode: &mut Gaussian, sample: [Vector<S>; 3], distance: Vector<S>, rate: Vector<S>) {
    for (mean, sample) in mode.mean.iter_mut().zip(sample) {
        approach(mean, sample << MEAN_BITS, rate);
    }
    let seen = distance.min(i16::MAX >> VARIANCE_BITS) << VARIANCE_BITS;
    approach(&mut mode.variance, seen, rate);
    let variance = mode.variance.get(rate.simd);
    mode.variance
        .set(variance.max((MIN_DEVIATION * MIN_DEVIATION) << VARIANCE_BITS).min(MAX_VARIANCE << VARIANCE_BITS));
}

#[inline(always)]
fn reweigh<S: Simd>(weight: &mut Lanes, owns: Mask<S>, rate: Vector<S>) {
    approach(weight, owns.to_vector() & FULL_WEIGHT, rate);
}

#[inline(always)]
fn approach<S: Simd>(value: &mut Lanes, target: Vector<S>, rate: Vector<S>) {
    let old = value.get(rate.simd);
    value.set(old + lanes::scale(target - old, rate));
}

/// The paper's rate divided by the weight, in three steps instead of a division.
#[inline(always)]
fn rate_over_weight<S: Simd>(weight: Vector<S>, rate: i16) -> Vector<S> {
    let mut result = Vector::splat(weight.simd, rate.saturating_mul(3));
    for factor in [8, 32] {
        let faster = Vector::splat(weight.simd, rate.saturating_mul(factor));
        result = weight.simd_lt(FULL_WEIGHT / factor * 2).select(faster, result);
    }
    result
}

/// Darker than the heaviest mode, with its chroma scaled alike.
#[inline(always)]
fn is_shadow<S: Simd>(mode: &Gaussian, [y, u, v]: [Vector<S>; 3], black: i16) -> Mask<S> {
    let simd = y.simd;
    let lit = ((mode.mean[0].get(simd) >> MEAN_BITS) - black).max(0);
    let dimmed = (y - black).max(0);
    let mut shadow = dimmed.simd_lt(lit) & (dimmed << 4).simd_ge(lit * DARKEST_SHADOW);
    for (sample, mean) in [(u, &mode.mean[1]), (v, &mode.mean[2])] {
        let expected = (((mean.get(simd) + (1 << (MEAN_BITS - 1))) >> MEAN_BITS) - 128) * dimmed;
        shadow &= ((sample - 128) * lit).saturating_sub(expected).saturating_abs().simd_le(lit * SHADOW_TINT);
    }
    shadow
}

/// Restarts the lightest mode at the sample. Its weight goes to the heaviest, which keeps the sum at one.
#[inline(always)]
fn replace_lightest<S: Simd>(
    rest: &mut [Gaussian],
    weights: &mut [Lanes],
    unmatched: Mask<S>,
    sample: [Vector<S>; 3],
    rate: Vector<S>,
) {
    let (Some(mode), [heaviest, .., lightest]) = (rest.last_mut(), weights) else { return };
    let simd = rate.simd;
    set_means(mode, unmatched, sample);
    mode.variance.set(unmatched.select(Vector::splat(simd, NEW_VARIANCE << VARIANCE_BITS), mode.variance.get(simd)));
    heaviest.set(heaviest.get(simd).saturating_add(unmatched.to_vector() & lightest.get(simd)));
    lightest.set(unmatched.select((rate + 3) >> 2, lightest.get(simd)));
}

/// Only one weight grew, so one pass from the back restores the order.
#[inline(always)]
fn sort<S: Simd>(simd: S, first: &mut Gaussian, rest: &mut [Gaussian], weights: &mut [Lanes]) {
    for rank in (1..rest.len()).rev() {
        let (heavier, lighter) = rest.split_at_mut(rank);
        order(simd, &mut heavier[rank - 1], &mut lighter[0], &mut weights[rank..]);
    }
    order(simd, first, &mut rest[0], weights);
}

#[inline(always)]
fn order<S: Simd>(simd: S, heavier: &mut Gaussian, lighter: &mut Gaussian, weights: &mut [Lanes]) {
    let [upper, lower, ..] = weights else { return };
    let swap = lower.get(simd).simd_gt(upper.get(simd));
    if swap.any_true() {
        exchange(swap, upper, lower);
        exchange(swap, &mut heavier.variance, &mut lighter.variance);
        for (a, b) in heavier.mean.iter_mut().zip(&mut lighter.mean) {
            exchange(swap, a, b);
        }
    }
}

#[inline(always)]
fn exchange<S: Simd>(swap: Mask<S>, a: &mut Lanes, b: &mut Lanes) {
    let (old_a, old_b) = (a.get(swap.token()), b.get(swap.token()));
    a.set(swap.select(old_b, old_a));
    b.set(swap.select(old_a, old_b));
}
