//! FastICA for two sources (Hyvärinen, 1999), with both rows updated together.

use std::f64::consts::FRAC_PI_2;

use nalgebra::Matrix2;

use super::{MixedPair, direction};

const ROUNDS: usize = 50;
const STARTS: usize = 6;
/// The contrast is sqrt(y² + this): log cosh's shape, nearer to |y| and without the cost of tanh.
const SMOOTHING: f64 = 0.1;
/// The mean contrast of a standard Gaussian.
const GAUSSIAN_CONTRAST: f64 = 0.8947;

/// The rotation that makes whitened pairs least Gaussian.
pub fn unmix(pairs: &[MixedPair]) -> Matrix2<f64> {
    // A start halfway between two solutions converges slowly, so the best of a few is taken.
    let starts = (0..STARTS).map(|index| index as f64 * FRAC_PI_2 / STARTS as f64);
    let scored = starts.map(|angle| (angle, rows(angle).map(|row| negentropy(pairs, row)).iter().sum::<f64>()));
    let mut angle = scored.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |best| best.0);
    for _ in 0..ROUNDS {
        let [first, second] = rows(angle).map(|row| fixed_point(pairs, row));
        // The rotation nearest to the two new rows.
        let next = (first.y - second.x).atan2(first.x + second.y);
        if (next - std::mem::replace(&mut angle, next)).abs() < 1e-5 {
            break;
        }
    }
    Matrix2::from_columns(&rows(angle)).transpose()
}

fn rows(angle: f64) -> [MixedPair; 2] {
    [direction(angle), direction(angle + FRAC_PI_2)]
}

fn negentropy(pairs: &[MixedPair], row: MixedPair) -> f64 {
    let contrast: f64 = pairs.iter().map(|pair| (row.dot(pair).powi(2) + SMOOTHING).sqrt()).sum();
    (contrast / pairs.len() as f64 - GAUSSIAN_CONTRAST).powi(2)
}

/// One Newton step for one row, on the side of the old row.
fn fixed_point(pairs: &[MixedPair], row: MixedPair) -> MixedPair {
    let step = |pair: &MixedPair| {
        let output = row.dot(pair);
        let inverse = (output * output + SMOOTHING).sqrt().recip();
        pair * (output * inverse) - row * (SMOOTHING * inverse.powi(3))
    };
    let next: MixedPair = pairs.iter().map(step).sum();
    next * next.dot(&row).signum()
}
