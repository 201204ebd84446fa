//! One row of the mixture, in 16-bit fixed point.

use fearless_simd::prelude::*;

use crate::model::lanes::{self, Lanes, Mask, Vector};

/// Fraction bits of a mean.
pub const MEAN_BITS: u32 = 7;
/// Fraction bits of a variance.
pub const VARIANCE_BITS: u32 = 5;
pub const FULL_WEIGHT: i16 = i16::MAX;
/// The heaviest modes that together pass this weight are the background.
pub const BACKGROUND_WEIGHT: f32 = 0.7;
/// Variances are sums over the channels, in grey levels squared.
pub const NEW_VARIANCE: i16 = 100;
pub const MAX_VARIANCE: i16 = 600;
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
    pub reach: i16,
    pub min_variance: i16,
    pub black: i16,
    pub rate: i16,
    /// The rate for pixels under an object.
    pub held_rate: i16,
}

/// The state and masks of one row.
pub struct Row<'a> {
    /// The heaviest mode of each block. Most blocks need no other, so it is stored apart.
    pub first: &'a mut [Gaussian],
    /// The lighter modes, block by block.
    pub rest: &'a mut [Gaussian],
    /// All weights, block by block, heaviest first.
    pub weights: &'a mut [Lanes],
    pub held: &'a [u64],
    pub foreground: &'a mut [u64],
    pub shadow: &'a mut [u64],
}

#[inline(always)]
pub fn run<S: Simd>(simd: S, pixels: [&[u8]; 3], row: Row, rules: &Rules, learn: bool) {
    let modes = row.weights.len() / row.first.len();
    row.foreground.fill(0);
    row.shadow.fill(0);
    for (block, first) in row.first.iter_mut().enumerate() {
        let sample = lanes::load_colour(simd, pixels, block);
        let distance = squared_distance(first, sample);
        let on_first = within_reach(first, distance, rules);
        let all_on_first = on_first.all_true();
        if all_on_first && !learn {
            continue;
        }
        let weights = &mut row.weights[block * modes..][..modes];
        let held = Mask::from_bitmask(simd, lanes::bits(row.held, block).into());
        let rate = held.select(Vector::splat(simd, rules.held_rate), Vector::splat(simd, rules.rate));
        if all_on_first {
            follow(first, sample, distance, rate, rules);
            reweigh(&mut weights[0], on_first, rate);
            for weight in &mut weights[1..] {
                reweigh(weight, !on_first, rate);
            }
            continue;
        }

        let rest = &mut row.rest[block * (modes - 1)..][..modes - 1];
        let (mut matched, mut background) = (on_first, on_first);
        let mut ahead = weights[0].get(simd);
        for (mode, weight) in rest.iter_mut().zip(&mut weights[1..]) {
            let may_be_background = ahead.simd_lt((BACKGROUND_WEIGHT * f32::from(FULL_WEIGHT)) as i16);
            // Reading a mode is a cache miss, and usually it could change nothing.
            if !learn && !(may_be_background & !matched).any_true() {
                break;
            }
            let distance = squared_distance(mode, sample);
            let own_weight = weight.get(simd);
            let owns = within_reach(mode, distance, rules) & !matched & own_weight.simd_gt(0);
            background |= owns & may_be_background;
            matched |= owns;
            ahead = ahead.saturating_add(own_weight);
            if learn {
                let step = owns.select(rate_over_weight(own_weight, rules.rate), Vector::splat(simd, 0));
                follow(mode, sample, distance, step, rules);
                reweigh(weight, owns, rate);
            }
        }
        let shadow = !background & is_shadow(first, sample, rules.black);
        lanes::mark(row.foreground, block, !background & !shadow);
        lanes::mark(row.shadow, block, shadow);
        if !learn {
            continue;
        }
        if rest.is_empty() {
            // A lone Gaussian has no mode to hand over to, so it follows every sample.
            follow(first, sample, distance, rate, rules);
        } else {
            follow(first, sample, distance, on_first.select(rate, Vector::splat(simd, 0)), rules);
            reweigh(&mut weights[0], on_first, rate);
            replace_lightest(rest, weights, !matched, sample, rate);
            sort(simd, first, rest, weights);
        }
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
fn follow<S: Simd>(mode: &mut Gaussian, sample: [Vector<S>; 3], distance: Vector<S>, rate: Vector<S>, rules: &Rules) {
    for (mean, sample) in mode.mean.iter_mut().zip(sample) {
        approach(mean, sample << MEAN_BITS, rate);
    }
    let seen = distance.min(i16::MAX >> VARIANCE_BITS) << VARIANCE_BITS;
    approach(&mut mode.variance, seen, rate);
    let variance = mode.variance.get(rate.simd);
    mode.variance.set(variance.max(rules.min_variance).min(MAX_VARIANCE << VARIANCE_BITS));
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
    for (mean, sample) in mode.mean.iter_mut().zip(sample) {
        mean.set(unmatched.select(sample << MEAN_BITS, mean.get(simd)));
    }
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
