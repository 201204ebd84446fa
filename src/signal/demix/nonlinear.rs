//! Nonlinear denoising source separation (Almeida, Valpola and Särelä, 2006).
//!
//! Each round estimates the sources with two perceptrons, denoises them by edge competition, and refits the
//! perceptrons to the result. An edge belongs to one source, so a wavelet coefficient that is much weaker than its
//! rival in the other source is a leak.
//!
//! Departures, each of which measured better:
//! - The start is the linear solution, and the fit is a damped Gauss-Newton step on the Haar details of sampled patches.
//! - The competition softens from round to round. A loser also holds real detail, and always removing it flattens the
//!   tones where a source is smooth.
//! - Independence leaves each source's tone curve open. It is fixed as the source would look in its own mixture if the
//!   other were plain grey.

use nalgebra::{Matrix2, SMatrix, SVector};

use super::mlp::{Mlp, MlpWeights, WEIGHTS};
use super::{MixedPair, Mixtures};
use crate::signal::haar::{self, AREA};
use crate::signal::stats::corners;

const PATCHES: usize = 3000;
const ROUNDS: usize = 24;
/// A coefficient is halved when its energy is this share of its rival's: in the first round, and from halfway on.
const LOSING_SHARE: [f64; 2] = [0.5, 0.02];
/// Of a step, relative to the energy of the input's details.
const DAMPING: f64 = 1e-3;

type Details = SVector<f64, { AREA - 1 }>;

/// One perceptron for each source.
pub struct Networks {
    mean: MixedPair,
    deviation: MixedPair,
    mlps: [Mlp; 2],
}

impl Networks {
    /// `start` is a linear unmixing matrix.
    pub fn train(mixtures: &Mixtures, start: Matrix2<f64>) -> Self {
        let patches = corners(mixtures[0].dim(), haar::SIDE, PATCHES).into_iter().flat_map(|corner| {
            let [a, b] = mixtures.each_ref().map(|picture| haar::patch_at(picture, corner));
            a.into_iter().zip(b).map(|(a, b)| MixedPair::new(a.into(), b.into()))
        });
        let mut inputs: Vec<_> = patches.collect();
        let (mean, deviation) = standardise(&mut inputs);
        let rows = (start * Matrix2::from_diagonal(&deviation)).transpose();
        let mut mlps = [0, 1].map(|source| Mlp::linear(rows.column(source) / deviation[source]));
        for round in 0..ROUNDS {
            let progress = (2.0 * round as f64 / ROUNDS as f64).min(1.0);
            let losing_share = LOSING_SHARE[0] * (LOSING_SHARE[1] / LOSING_SHARE[0]).powf(progress);
            let sources: Vec<_> =
                inputs.iter().map(|&input| MixedPair::from(mlps.map(|mlp| mlp.output(input)))).collect();
            let denoised = compete(&fix_tones(sources, &inputs), losing_share);
            for (source, mlp) in mlps.iter_mut().enumerate() {
                refit(mlp, &inputs, denoised.iter().map(|details| details[source]));
            }
        }
        Self { mean, deviation, mlps }
    }

    pub fn source(&self, index: usize, mixtures: MixedPair) -> f64 {
        self.mlps[index].output((mixtures - self.mean).component_div(&self.deviation))
    }
}

/// Gives both components zero mean and unit variance, and returns the mean and deviation that they had.
fn standardise(pairs: &mut [MixedPair]) -> (MixedPair, MixedPair) {
    let count = pairs.len() as f64;
    let mean = pairs.iter().sum::<MixedPair>() / count;
    let squares: MixedPair = pairs.iter().map(|pair| (pair - mean).map(|offset| offset * offset)).sum();
    let deviation = squares.map(|sum| (sum / count).sqrt().max(1e-6));
    pairs.iter_mut().for_each(|pair| *pair = (*pair - mean).component_div(&deviation));
    (mean, deviation)
}

/// Explains each mixture by a polynomial in both sources, and keeps the terms in its own source alone.
fn fix_tones(mut sources: Vec<MixedPair>, inputs: &[MixedPair]) -> Vec<MixedPair> {
    standardise(&mut sources);
    let curves = [0, 1].map(|own| {
        let (mut normal, mut target) = (SMatrix::<f64, 7, 7>::identity() * 1e-6, SVector::<f64, 7>::zeros());
        for (pair, input) in sources.iter().zip(inputs) {
            let (p, q) = (pair[own], pair[1 - own]);
            let terms = SVector::from([p, p * p, p * p * p, 1.0, q, q * q, p * q]);
            normal += terms * terms.transpose();
            target += terms * input[own];
        }
        normal.cholesky().map_or(SVector::x(), |normal| normal.solve(&target).fixed_rows::<3>(0).into_owned())
    });
    for pair in &mut sources {
        *pair = pair.map_with_location(|own, _, p| p * (curves[own].x + p * (curves[own].y + p * curves[own].z)));
    }
    standardise(&mut sources);
    sources
}

/// The details of both sources in each patch, with the losers suppressed.
fn compete(sources: &[MixedPair], losing_share: f64) -> Vec<[Details; 2]> {
    let transform = haar::details();
    let survivor = |own: f64, rival: f64| {
        let (strength, threat) = (own.powi(4), (losing_share * rival * rival).powi(2));
        own * strength / (strength + threat + f64::MIN_POSITIVE)
    };
    let denoise = |patch: &[MixedPair]| {
        let [a, b] = [0, 1].map(|source| transform * SVector::<f64, AREA>::from_fn(|pixel, _| patch[pixel][source]));
        [a.zip_map(&b, survivor), b.zip_map(&a, survivor)]
    };
    sources.as_chunks::<AREA>().0.iter().map(|patch| denoise(patch)).collect()
}

/// One step towards an output whose details are `wanted`.
fn refit(mlp: &mut Mlp, inputs: &[MixedPair], wanted: impl Iterator<Item = Details>) {
    let transform = haar::details().transpose();
    let (mut normal, mut descent) = (SMatrix::<f64, WEIGHTS, WEIGHTS>::zeros(), MlpWeights::zeros());
    for (patch, wanted) in inputs.as_chunks::<AREA>().0.iter().zip(wanted) {
        // The transform is orthonormal, so fitting the details is fitting the patch less its mean.
        let denoised = transform * wanted;
        let gradients: [MlpWeights; AREA] = std::array::from_fn(|pixel| mlp.gradient(patch[pixel]));
        let mean = gradients.iter().sum::<MlpWeights>() / AREA as f64;
        for ((gradient, &input), goal) in gradients.iter().zip(patch).zip(&denoised) {
            let gradient = gradient - mean;
            descent += gradient * (goal - mlp.output(input));
            for (column, (sums, factor)) in normal.data.0.iter_mut().zip(&gradient).enumerate() {
                let lower = sums[column..].iter_mut().zip(&gradient.as_slice()[column..]);
                lower.for_each(|(sum, entry)| *sum += entry * factor);
            }
        }
    }
    let damping = DAMPING * (normal[(0, 0)] + normal[(1, 1)]) / 2.0;
    if let Some(normal) = (normal + SMatrix::from_diagonal_element(damping)).cholesky() {
        mlp.0 += normal.solve(&descent);
    }
}
