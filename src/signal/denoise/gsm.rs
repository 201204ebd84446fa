//! The Bayes least-squares estimate under a Gaussian scale mixture, for one band.
//!
//! A neighbourhood is `y = sqrt(z) u + w`. In the basis that whitens the noise `w` and makes the covariance of `u`
//! diagonal, the Wiener estimate and the likelihood for each `z` are sums over independent components.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use nalgebra::{DMatrix, Dyn, SMatrix, SymmetricEigen};

/// A neighbourhood starts with 3x3 coefficients in reading order.
pub const CENTRE: usize = 4;
pub const LANES: usize = 16;

type Floats<S> = f32x16<S>;
pub type Covariance<const N: usize> = SMatrix<f64, N, N>;

/// What one value of `z` makes of the components.
struct Hypothesis<const N: usize> {
    /// The weights of the squared components in the log likelihood, and its constant.
    precision: [f32; N],
    log_scale: f32,
    /// The weights of the components in the noise of the centre.
    noise: [f32; N],
}

/// The model of one band, with `N` coefficients in a neighbourhood and `Z` equally likely multipliers.
pub struct Gsm<const N: usize, const Z: usize> {
    to_components: [[f32; N]; N],
    hypotheses: [Hypothesis<N>; Z],
}

impl<const N: usize, const Z: usize> Gsm<N, Z> {
    /// Fails when there is no noise.
    pub fn new(signal: Covariance<N>, noise: Covariance<N>, log_multipliers: [f64; Z]) -> Option<Self> {
        // Neighbours in a narrow band are nearly dependent, and single precision must not decide the weakest directions.
        let root = (noise + Covariance::identity() * 1e-6 * noise.trace()).cholesky()?.l();
        let whiten = root.try_inverse()?;
        let signal = eigen(whiten * without_negatives(signal) * whiten.transpose());
        let axes = Covariance::<N>::from_column_slice(signal.eigenvectors.as_slice());
        let (to_components, from_components) = (axes.transpose() * whiten, root * axes);
        let hypotheses = log_multipliers.map(|log_z| {
            let variances: [f64; N] = std::array::from_fn(|n| log_z.exp() * signal.eigenvalues[n].max(0.0) + 1.0);
            Hypothesis {
                precision: variances.map(|variance| (-0.5 / variance) as f32),
                log_scale: variances.iter().map(|variance| -0.5 * variance.ln()).sum::<f64>() as f32,
                noise: std::array::from_fn(|n| (from_components[(CENTRE, n)] / variances[n]) as f32),
            }
        });
        Some(Self { to_components: to_components.transpose().cast().into(), hypotheses })
    }

    /// Writes each coefficient less its estimate. The row of each neighbour must cover `out` with whole vectors.
    pub fn noise_in(&self, level: Level, rows: [&[f32]; N], out: &mut [f32]) {
        dispatch!(level, simd => {
            let (blocks, rest) = out.as_chunks_mut();
            for (block, out) in blocks.iter_mut().enumerate() {
                self.noise_in_block(simd, &rows, block).store_array(out);
            }
            if !rest.is_empty() {
                rest.copy_from_slice(&self.noise_in_block(simd, &rows, blocks.len()).as_slice()[..rest.len()]);
            }
        });
    }

    #[inline(always)]
    fn noise_in_block<S: Simd>(&self, simd: S, rows: &[&[f32]; N], block: usize) -> Floats<S> {
        let zero = Floats::splat(simd, 0.0);
        let [mut values, mut components, mut squares] = [[zero; N]; 3];
        for n in 0..N {
            values[n] = Floats::from_slice(simd, &rows[n][block * LANES..][..LANES]);
        }
        for n in 0..N {
            components[n] = dot(&values, &self.to_components[n]);
            squares[n] = components[n] * components[n];
        }
        let (mut likelihoods, mut best) = ([zero; Z], zero + f32::MIN);
        for (likelihood, hypothesis) in likelihoods.iter_mut().zip(&self.hypotheses) {
            *likelihood = dot(&squares, &hypothesis.precision) + hypothesis.log_scale;
            best = best.max(*likelihood);
        }
        let (mut sum, mut total) = (zero, zero);
        for (&likelihood, hypothesis) in likelihoods.iter().zip(&self.hypotheses) {
            let weight = exp_of_negative(likelihood - best);
            sum += weight * dot(&components, &hypothesis.noise);
            total += weight;
        }
        sum / total
    }
}

/// The dot product of each pair of rows, added up in the same order at every SIMD level.
pub fn sum_of_products<const N: usize>(level: Level, rows: [&[f32]; N]) -> Covariance<N> {
    let mut sums = Covariance::<N>::zeros();
    dispatch!(level, simd => for i in 0..N {
        for j in 0..=i {
            let [(a, a_rest), (b, b_rest)] = [rows[i].as_chunks(), rows[j].as_chunks()];
            let mut sum = Floats::splat(simd, 0.0);
            for (a, b) in a.iter().zip(b) {
                sum += Floats::load_array_ref(simd, a) * Floats::load_array_ref(simd, b);
            }
            let rest: f32 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
            sums[(i, j)] = f64::from(sum.as_slice().iter().sum::<f32>() + rest);
        }
    });
    sums.fill_upper_triangle_with_lower_triangle();
    sums
}

#[inline(always)]
fn dot<S: Simd, const N: usize>(values: &[Floats<S>; N], weights: &[f32; N]) -> Floats<S> {
    let mut sum = values[0] * weights[0];
    for n in 1..N {
        sum += values[n] * weights[n];
    }
    sum
}

/// `(1 + x/64)^64`, which is close wherever the result is large enough to count.
#[inline(always)]
fn exp_of_negative<S: Simd>(x: Floats<S>) -> Floats<S> {
    // The floor keeps the result clear of subnormal numbers, which are slow.
    let mut power = x.max(-20.0) * (1.0 / 64.0) + 1.0;
    for _ in 0..6 {
        power *= power;
    }
    power
}

fn eigen<const N: usize>(matrix: Covariance<N>) -> SymmetricEigen<f64, Dyn> {
    DMatrix::from_column_slice(N, N, matrix.as_slice()).symmetric_eigen()
}

/// The nearest covariance with no negative eigenvalue, at the same trace.
fn without_negatives<const N: usize>(matrix: Covariance<N>) -> Covariance<N> {
    let eigen = eigen(matrix);
    let kept = eigen.eigenvalues.map(|value| value.max(0.0));
    let scale = matrix.trace().max(0.0) / kept.sum().max(f64::MIN_POSITIVE);
    let axes = Covariance::<N>::from_column_slice(eigen.eigenvectors.as_slice());
    Covariance::<N>::from_fn(|row, axis| axes[(row, axis)] * kept[axis] * scale) * axes.transpose()
}
