//! Tsai and Lai's ICA (2009): independence is measured on histograms, and a particle swarm searches for it.
//!
//! Scale does not matter, so a particle is two angles, one for each row. The measure runs on derivatives, not on
//! pixels as in the paper: the broad areas of two unrelated pictures overlap by chance, and their edges do not.

use std::f64::consts::PI;

use nalgebra::{Matrix2, Vector2};

use super::{MixedPair, direction};

/// Odd, so that the many derivatives that are zero but for noise share the middle bin.
const BINS: usize = 15;
/// Half of the bins lie within this many deviations of zero.
const KNEE: f32 = 2.0;
const SAMPLES: usize = 40_000;
const PARTICLES: usize = 16;
const ROUNDS: usize = 40;
const INERTIA: f64 = 0.6;
const PULL: f64 = 1.5;
/// Rows that are nearer to parallel than this give one source twice.
const LEAST_DETERMINANT: f64 = 0.3;

type Angles = Vector2<f64>;

struct Particle {
    at: Angles,
    velocity: Angles,
    best: (f64, Angles),
}

/// The rows that make whitened pairs most independent.
pub fn unmix(pairs: &[MixedPair]) -> Matrix2<f64> {
    let mut random = fastrand::Rng::with_seed(1);
    let sample: Vec<_> = pairs.iter().step_by(pairs.len().div_ceil(SAMPLES) | 1).map(|pair| pair.cast()).collect();
    // Whitened sources lie near a right angle, and a quarter turn only swaps them.
    let starts = (0..PARTICLES).map(|index| index as f64 / PARTICLES as f64 * PI / 2.0);
    let mut swarm: Vec<_> = starts
        .map(|angle| Angles::new(angle, angle + PI / 2.0 + 0.4 * (random.f64() - 0.5)))
        .map(|at| Particle { at, velocity: Angles::zeros(), best: (f64::INFINITY, at) })
        .collect();
    let mut best = swarm[0].best;
    for _ in 0..ROUNDS {
        for particle in &mut swarm {
            let here = (dependence(&sample, rows(particle.at)), particle.at);
            for record in [&mut particle.best, &mut best].into_iter().filter(|record| here.0 < record.0) {
                *record = here;
            }
        }
        for particle in &mut swarm {
            let [own, shared] =
                [particle.best.1, best.1].map(|goal| (goal - particle.at).map(|way| way * random.f64()));
            particle.velocity = INERTIA * particle.velocity + PULL * (own + shared);
            particle.at += particle.velocity;
        }
    }
    rows(best.1)
}

fn rows(angles: Angles) -> Matrix2<f64> {
    Matrix2::from_columns(&[direction(angles.x), direction(angles.y)]).transpose()
}

/// The L1 distance between the outputs' joint density and the product of their marginals.
fn dependence(sample: &[Vector2<f32>], rows: Matrix2<f64>) -> f64 {
    if rows.determinant().abs() < LEAST_DETERMINANT {
        return f64::INFINITY;
    }
    // Derivatives crowd around zero, so the bins are finest there.
    let bin = |value: f32| (((value / (value.abs() + KNEE) + 1.0) * (BINS as f32 / 2.0)) as usize).min(BINS - 1);
    let rows = rows.cast::<f32>();
    let mut joint = nalgebra::SMatrix::<f64, BINS, BINS>::zeros();
    for outputs in sample.iter().map(|pair| rows * pair) {
        joint[(bin(outputs.x), bin(outputs.y))] += 1.0;
    }
    joint /= sample.len() as f64;
    (joint - joint.column_sum() * joint.row_sum()).abs().sum()
}
