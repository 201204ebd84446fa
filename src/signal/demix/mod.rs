//! Blind separation of two mixed pictures.
//!
//! A linear filter applied to both mixtures leaves the mixing matrix as it is. So each linear estimator finds the
//! matrix on sparse coefficients, where usually one source alone is active, and the result applies to the pictures
//! themselves (Bronstein, Bronstein, Zibulevsky and Zeevi, 2005).

mod cluster;
mod density;
mod fastica;
mod mlp;
mod nonlinear;
mod sparse;

use nalgebra::{Matrix2, Vector2};
use ndarray::{Array2, ArrayView2, Zip};

use super::stats::corners;

/// The shortest side of a picture that can be separated.
pub const MIN_SIDE: usize = 8;
/// Rounding to whole grey levels alone leaves a variance of 1/12.
const ROUNDING_VARIANCE: f64 = 0.12;
/// Pixels or coefficients that an estimate looks at, whatever the size of the pictures.
const SAMPLES: usize = 100_000;

/// The values of the two mixtures at one place.
type MixedPair = Vector2<f64>;
/// Finds the unmixing matrix of whitened pairs.
type FindUnmixing = fn(&[MixedPair]) -> Matrix2<f64>;
/// Two pictures of one size.
pub type Mixtures<'a> = [ArrayView2<'a, f32>; 2];

/// Why two pictures cannot be separated.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum DemixError {
    #[error("the pictures are {}x{} and {}x{}, expected one size", .0.1, .0.0, .1.1, .1.0)]
    Sizes((usize, usize), (usize, usize)),
    #[error("the pictures are {}x{}, expected at least {MIN_SIDE} pixels on a side", .0.1, .0.0)]
    TooSmall((usize, usize)),
    #[error("the {0} picture is flat, so there is nothing to separate")]
    Flat(&'static str),
    #[error("the pictures differ in brightness and contrast at most, so they hold one source, not two")]
    OneSource,
}

/// A way to find a linear mixing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "full", derive(clap::ValueEnum))]
pub enum Estimator {
    /// FastICA on horizontal and vertical derivatives.
    #[default]
    Derivative,
    /// FastICA on the sparsest wavelet packets.
    Wavelet,
    /// Clustering of derivative pairs by their angle.
    Cluster,
    /// Tsai and Lai's distance between joint and marginal densities, minimised by a particle swarm.
    Density,
    /// FastICA on the pixels themselves: the baseline that the others beat.
    #[cfg_attr(feature = "full", value(skip))]
    Pixels,
}

impl std::fmt::Display for Estimator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Estimator {
    /// Those that users can choose.
    pub const ALL: &[Self] = &[Self::Derivative, Self::Wavelet, Self::Cluster, Self::Density];

    /// The matrix whose rows take a pixel of each mixture to a pixel of each source.
    ///
    /// Source `i` is the one that dominates mixture `i`, with the sign and the contrast that it has there.
    pub fn unmixing(self, mixtures: &Mixtures) -> Result<Matrix2<f64>, DemixError> {
        let pixels = checked_pixels(mixtures)?;
        let (mut pairs, rotate): (_, FindUnmixing) = match self {
            Self::Derivative => (sparse::derivatives(mixtures), fastica::unmix),
            Self::Wavelet => (sparse::packets(mixtures), fastica::unmix),
            Self::Cluster => (sparse::derivatives(mixtures), cluster::unmix),
            Self::Density => (sparse::derivatives(mixtures), density::unmix),
            Self::Pixels => (pixels, fastica::unmix),
        };
        let whitening = whitening(&pairs).ok_or(DemixError::OneSource)?;
        pairs.iter_mut().for_each(|pair| *pair = whitening * *pair);
        in_order(rotate(&pairs) * whitening).ok_or(DemixError::OneSource)
    }
}

/// What was learned about two mixtures. It can be applied to each of their colour channels.
pub struct Separation(Unmixing);

enum Unmixing {
    Linear(Matrix2<f64>),
    Nonlinear(Box<nonlinear::Networks>),
}

impl Separation {
    pub fn linear(mixtures: &Mixtures, estimator: Estimator) -> Result<Self, DemixError> {
        Ok(Self(Unmixing::Linear(estimator.unmixing(mixtures)?)))
    }

    /// Denoising source separation with small perceptrons, for mixtures such as print showing through paper.
    pub fn nonlinear(mixtures: &Mixtures) -> Result<Self, DemixError> {
        let start = Estimator::Derivative.unmixing(mixtures)?;
        Ok(Self(Unmixing::Nonlinear(Box::new(nonlinear::Networks::train(mixtures, start)))))
    }

    /// The two sources, each with an arbitrary gain and offset.
    pub fn apply(&self, [a, b]: &Mixtures) -> [Array2<f32>; 2] {
        [0, 1].map(|source| {
            Zip::from(a).and(b).map_collect(|&a, &b| {
                let pair = MixedPair::new(a.into(), b.into());
                match &self.0 {
                    Unmixing::Linear(unmixing) => (unmixing * pair)[source] as f32,
                    Unmixing::Nonlinear(networks) => networks.source(source, pair) as f32,
                }
            })
        })
    }
}

/// A sample of the pixels, less their mean, if the pictures can hold two sources.
fn checked_pixels([a, b]: &Mixtures) -> Result<Vec<MixedPair>, DemixError> {
    if a.dim() != b.dim() {
        return Err(DemixError::Sizes(a.dim(), b.dim()));
    }
    if a.nrows().min(a.ncols()) < MIN_SIDE {
        return Err(DemixError::TooSmall(a.dim()));
    }
    let mut pixels: Vec<_> =
        corners(a.dim(), 1, SAMPLES).into_iter().map(|at| MixedPair::new(a[at].into(), b[at].into())).collect();
    let mean = pixels.iter().sum::<MixedPair>() / pixels.len() as f64;
    pixels.iter_mut().for_each(|pixel| *pixel -= mean);
    let covariance = second_moments(&pixels);
    match [0, 1].map(|index| covariance[(index, index)] > ROUNDING_VARIANCE) {
        [false, _] => Err(DemixError::Flat("first")),
        [_, false] => Err(DemixError::Flat("second")),
        _ if covariance.symmetric_eigenvalues().min() <= ROUNDING_VARIANCE => Err(DemixError::OneSource),
        _ => Ok(pixels),
    }
}

fn second_moments(pairs: &[MixedPair]) -> Matrix2<f64> {
    pairs.iter().map(|pair| pair * pair.transpose()).sum::<Matrix2<f64>>() / pairs.len().max(1) as f64
}

/// The matrix that gives the pairs unit variance in every direction, unless they lie on one line.
fn whitening(pairs: &[MixedPair]) -> Option<Matrix2<f64>> {
    let moments = second_moments(pairs);
    (moments.determinant() > 1e-9 * moments.trace().powi(2)).then_some(())?;
    moments.cholesky()?.l().try_inverse()
}

/// The unit vector at `angle`.
fn direction(angle: f64) -> MixedPair {
    MixedPair::new(angle.cos(), angle.sin())
}

/// Settles the order, signs and scales that independence leaves open.
fn in_order(unmixing: Matrix2<f64>) -> Option<Matrix2<f64>> {
    let mut mixing = unmixing.try_inverse()?;
    if (mixing.m11 * mixing.m22).abs() < (mixing.m12 * mixing.m21).abs() {
        mixing.swap_columns(0, 1);
    }
    let ordered = Matrix2::from_diagonal(&mixing.diagonal()) * mixing.try_inverse()?;
    ordered.iter().all(|entry| entry.is_finite()).then_some(ordered)
}
