//! Geometric separation: where one source alone is active, a pair lies along its column of the mixing matrix
//! (Zibulevsky, Kisilev, Zeevi and Pearlmutter, 2001).

use std::f64::consts::PI;

use nalgebra::Matrix2;

use super::{MixedPair, direction};

const BINS: usize = 180;
/// Pairs nearer to the origin than this many deviations are mostly noise.
const LEAST_RADIUS: f64 = 1.0;
/// A pair's weight is its radius, up to this, so that one strong edge does not make a peak.
const MOST_WEIGHT: f64 = 6.0;
/// Whitening puts the two columns near a right angle, so the second peak is sought at least this far from the first.
const LEAST_BINS_APART: usize = 45;
/// Half the width of the window around a peak, in radians, in each round of refinement.
const WINDOWS: [f64; 6] = [0.2, 0.2, 0.1, 0.1, 0.1, 0.1];

/// An angle from 0 to pi and its weight.
type Vote = (f64, f64);

/// The inverse of the two directions in which whitened pairs gather.
pub fn unmix(pairs: &[MixedPair]) -> Matrix2<f64> {
    let strong = pairs.iter().filter(|pair| pair.norm() > LEAST_RADIUS);
    let votes: Vec<_> =
        strong.map(|pair| (pair.y.atan2(pair.x).rem_euclid(PI), pair.norm().min(MOST_WEIGHT))).collect();
    let mut histogram = [0.0; BINS];
    for (angle, weight) in &votes {
        let centre = (angle / PI * BINS as f64) as usize + BINS;
        (centre - 3..=centre + 3).for_each(|bin| histogram[bin % BINS] += weight * (4 - bin.abs_diff(centre)) as f64);
    }
    let peak = |bins: std::ops::Range<usize>| {
        bins.max_by(|a, b| histogram[a % BINS].total_cmp(&histogram[b % BINS])).unwrap_or(0)
    };
    let first = peak(0..BINS);
    let second = peak(first + LEAST_BINS_APART..first + BINS - LEAST_BINS_APART);
    let [a, b] = [first, second].map(|bin| direction(refine(&votes, (bin as f64 + 0.5) * PI / BINS as f64)));
    Matrix2::new(b.y, -b.x, -a.y, a.x)
}

/// Moves to the top of the nearest peak by mean shift.
fn refine(votes: &[Vote], start: f64) -> f64 {
    WINDOWS.iter().fold(start, |centre, window| {
        let (moment, total) = votes.iter().fold((0.0, f64::MIN_POSITIVE), |(moment, total), (angle, weight)| {
            let offset = angle - centre - PI * ((angle - centre) / PI).round();
            let weight = weight * (1.0 - (offset / window).powi(2)).max(0.0);
            (moment + weight * offset, total + weight)
        });
        centre + moment / total
    })
}
