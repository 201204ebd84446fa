//! The Bayes least-squares estimate under a Gaussian scale mixture, for one band.
//!
//! A neighbourhood is `y = sqrt(z) u + w`. In the basis that whitens the noise `w` and makes the covariance of `u`
//! diagonal, the Wiener estimate and the likelihood for each `z` are sums over ten independent components.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use nalgebra::SMatrix;
use ndarray::Array2;
use rustfft::num_complex::Complex32;

/// 3x3 coefficients and the parent.
const NEIGHBOURS: usize = 10;
const CENTRE: usize = 4;
/// Samples of the multiplier `z`, evenly spaced in its logarithm, which is Jeffreys' prior.
const MULTIPLIERS: usize = 13;
const LANES: usize = 16;

type Covariance = SMatrix<f64, NEIGHBOURS, NEIGHBOURS>;

/// A periodic band and its parent, with borders wrapped around so that every neighbourhood is a plain load.
pub struct Band {
    shape: (usize, usize),
    stride: usize,
    own: Vec<f32>,
    parent: Vec<f32>,
}

impl Band {
    /// The real parts are the band and the imaginary parts its parent.
    pub fn new(values: &Array2<Complex32>) -> Self {
        let (height, width) = values.dim();
        let stride = width.next_multiple_of(LANES) + 2;
        let [mut own, mut parent] = [(); 2].map(|()| vec![0.0; stride * (height + 2)]);
        for (y, (own, parent)) in own.chunks_exact_mut(stride).zip(parent.chunks_exact_mut(stride)).enumerate() {
            let row = values.row((y + height - 1) % height);
            for ((own, parent), value) in own[1..].iter_mut().zip(&mut parent[1..]).zip(row) {
                (*own, *parent) = (value.re, value.im);
            }
            (own[0], own[width + 1]) = (own[width], own[1]);
        }
        Self { shape: (height, width), stride, own, parent }
    }

    /// For each neighbour of the coefficients in row `y`, a row of whole vectors.
    #[inline(always)]
    fn neighbours(&self, y: usize) -> [&[f32]; NEIGHBOURS] {
        let mut rows = [&self.parent[(y + 1) * self.stride + 1..][..self.stride - 2]; NEIGHBOURS];
        for (index, row) in rows[..9].iter_mut().enumerate() {
            *row = &self.own[(y + index / 3) * self.stride + index % 3..][..self.stride - 2];
        }
        rows
    }

    #[inline(always)]
    fn covariance<S: Simd>(&self, simd: S) -> Covariance {
        let (height, width) = self.shape;
        let mut sums = Covariance::zeros();
        for y in 0..height {
            let rows = self.neighbours(y);
            for i in 0..NEIGHBOURS {
                for j in 0..=i {
                    let [(a, a_rest), (b, b_rest)] = [rows[i][..width].as_chunks(), rows[j][..width].as_chunks()];
                    let mut sum = f32x16::splat(simd, 0.0);
                    for (a, b) in a.iter().zip(b) {
                        sum += f32x16::load_array_ref(simd, a) * f32x16::load_array_ref(simd, b);
                    }
                    let rest: f32 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
                    sums[(i, j)] += f64::from(sum.reduce_sum() + rest);
                }
            }
        }
        sums.fill_upper_triangle_with_lower_triangle();
        sums / (height * width) as f64
    }
}

/// What one value of `z` makes of the components.
#[derive(Default)]
struct Hypothesis {
    /// The weights of the squared components in the log likelihood, and its constant.
    precision: [f32; NEIGHBOURS],
    log_scale: f32,
    /// The weights of the components in the noise of the centre.
    noise: [f32; NEIGHBOURS],
}

/// The model of one band.
pub struct Gsm {
    to_components: [[f32; NEIGHBOURS]; NEIGHBOURS],
    hypotheses: [Hypothesis; MULTIPLIERS],
}

impl Gsm {
    /// `white` is a band with the covariance of the noise.
    pub fn fit(band: &Band, white: &Band, level: Level) -> Option<Self> {
        let [observed, noise] = [band, white].map(|band| dispatch!(level, simd => band.covariance(simd)));
        // Neighbours in a narrow band are nearly dependent, and single precision must not decide the weakest directions.
        let root = (noise + Covariance::identity() * 1e-6 * noise.trace()).cholesky()?.l();
        let whiten = root.try_inverse()?;
        let signal = (whiten * without_negatives(observed - noise) * whiten.transpose()).symmetric_eigen();
        let (to_components, from_components) = (signal.eigenvectors.transpose() * whiten, root * signal.eigenvectors);
        let hypotheses = std::array::from_fn(|index| {
            let z = (2.0 * index as f64 - 20.5).exp();
            let mut hypothesis = Hypothesis::default();
            for (n, variance) in signal.eigenvalues.iter().map(|value| z * value.max(0.0) + 1.0).enumerate() {
                hypothesis.precision[n] = (-0.5 / variance) as f32;
                hypothesis.log_scale -= 0.5 * variance.ln() as f32;
                hypothesis.noise[n] = (from_components[(CENTRE, n)] / variance) as f32;
            }
            hypothesis
        });
        Some(Self { to_components: to_components.transpose().cast().into(), hypotheses })
    }

    /// Each coefficient less its estimate.
    pub fn noise_in(&self, band: &Band, level: Level) -> Array2<f32> {
        let mut noise = vec![0.0; band.shape.0 * band.shape.1];
        for (y, row) in noise.chunks_exact_mut(band.shape.1).enumerate() {
            dispatch!(level, simd => self.noise_in_row(simd, band.neighbours(y), row));
        }
        Array2::from_shape_vec(band.shape, noise).expect("the length is the area")
    }

    #[inline(always)]
    fn noise_in_row<S: Simd>(&self, simd: S, rows: [&[f32]; NEIGHBOURS], out: &mut [f32]) {
        let zero = f32x16::splat(simd, 0.0);
        for (block, out) in out.chunks_mut(LANES).enumerate() {
            let [mut values, mut components, mut squares] = [[zero; NEIGHBOURS]; 3];
            for n in 0..NEIGHBOURS {
                values[n] = f32x16::from_slice(simd, &rows[n][block * LANES..][..LANES]);
            }
            for n in 0..NEIGHBOURS {
                components[n] = dot(zero, &values, &self.to_components[n]);
                squares[n] = components[n] * components[n];
            }
            let (mut likelihoods, mut best) = ([zero; MULTIPLIERS], zero + f32::MIN);
            for (likelihood, hypothesis) in likelihoods.iter_mut().zip(&self.hypotheses) {
                *likelihood = dot(zero + hypothesis.log_scale, &squares, &hypothesis.precision);
                best = best.max(*likelihood);
            }
            let (mut sum, mut total) = (zero, zero);
            for (&likelihood, hypothesis) in likelihoods.iter().zip(&self.hypotheses) {
                let weight = exp_of_negative(likelihood - best);
                sum += weight * dot(zero, &components, &hypothesis.noise);
                total += weight;
            }
            out.copy_from_slice(&(sum / total).as_slice()[..out.len()]);
        }
    }
}

#[inline(always)]
fn dot<S: Simd>(mut sum: f32x16<S>, values: &[f32x16<S>; NEIGHBOURS], weights: &[f32; NEIGHBOURS]) -> f32x16<S> {
    for (&value, &weight) in values.iter().zip(weights) {
        sum += value * weight;
    }
    sum
}

/// `(1 + x/256)^256`, which is close wherever the result is large enough to count.
#[inline(always)]
fn exp_of_negative<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    // The floor keeps the result clear of subnormal numbers, which are slow.
    let mut power = x.max(-30.0) * (1.0 / 256.0) + 1.0;
    for _ in 0..8 {
        power *= power;
    }
    power
}

/// The nearest covariance with no negative eigenvalue, at the same trace.
fn without_negatives(matrix: Covariance) -> Covariance {
    let mut eigen = matrix.symmetric_eigen();
    let kept = eigen.eigenvalues.map(|value| value.max(0.0));
    eigen.eigenvalues = kept * (matrix.trace().max(0.0) / kept.sum().max(f64::MIN_POSITIVE));
    eigen.recompose()
}
