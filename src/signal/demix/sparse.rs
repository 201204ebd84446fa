//! Sparse views of two mixtures, as pairs of coefficients.

use super::{MixedPair, Mixtures, SAMPLES, second_moments, whitening};
use crate::signal::haar;
use crate::signal::stats::corners;

/// Of the tree's 15 leaves of detail, this many that show both sources best are ranked by sparsity...
const CANDIDATE_LEAVES: usize = 5;
/// ...and this many are kept.
const SPARSEST_LEAVES: usize = 3;

/// Horizontal and vertical differences between squares of 2x2 pixels, in which rounding counts for less than in single pixels.
pub fn derivatives(mixtures: &Mixtures) -> Vec<MixedPair> {
    let pixel = |y, x| MixedPair::from(mixtures.each_ref().map(|picture| f64::from(picture[(y, x)])));
    let square = |y, x| pixel(y, x) + pixel(y, x + 1) + pixel(y + 1, x) + pixel(y + 1, x + 1);
    let places = corners(mixtures[0].dim(), 4, SAMPLES / 2).into_iter();
    places.flat_map(|(y, x)| [square(y, x + 2), square(y + 2, x)].map(|next| next - square(y, x))).collect()
}

/// The coefficients of the sparsest leaves of an undecimated Haar packet tree.
pub fn packets(mixtures: &Mixtures) -> Vec<MixedPair> {
    let mut leaves = vec![Vec::new(); haar::AREA - 1];
    for corner in corners(mixtures[0].dim(), haar::SIDE, SAMPLES / SPARSEST_LEAVES) {
        let [a, b] = mixtures.each_ref().map(|picture| haar::packets(&haar::patch_at(picture, corner)));
        for (index, leaf) in leaves.iter_mut().enumerate() {
            leaf.push(MixedPair::new(a[index + 1].into(), b[index + 1].into()));
        }
    }
    let weaker_source = |leaf: &[MixedPair]| -second_moments(leaf).symmetric_eigenvalues().min();
    least(least(leaves, CANDIDATE_LEAVES, weaker_source), SPARSEST_LEAVES, mean_radius).concat()
}

/// The `count` leaves with the least `cost`.
fn least(leaves: Vec<Vec<MixedPair>>, count: usize, cost: impl Fn(&[MixedPair]) -> f64) -> Vec<Vec<MixedPair>> {
    let mut ranked: Vec<_> = leaves.into_iter().map(|leaf| (cost(&leaf), leaf)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    ranked.into_iter().take(count).map(|(_, leaf)| leaf).collect()
}

/// The L1 norm at unit variance: the smaller, the sparser.
fn mean_radius(pairs: &[MixedPair]) -> f64 {
    let Some(whitening) = whitening(pairs) else { return f64::INFINITY };
    pairs.iter().map(|pair| (whitening * pair).norm()).sum::<f64>() / pairs.len() as f64
}
