//! One band of the steerable pyramid, in which a neighbourhood is 3x3 coefficients and the parent.

use fearless_simd::Level;
use ndarray::Array2;
use rustfft::num_complex::Complex32;

use super::gsm::{Covariance, Gsm, LANES, sum_of_products};

const NEIGHBOURS: usize = 10;
/// The paper's samples of `ln z`. Even spacing is Jeffreys' prior.
const LOG_MULTIPLIERS: [f64; 13] = [-20.5, -18.5, -16.5, -14.5, -12.5, -10.5, -8.5, -6.5, -4.5, -2.5, -0.5, 1.5, 3.5];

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

    /// Each coefficient less its estimate. `white` is a band with the covariance of the noise.
    pub fn noise(&self, white: &Self, level: Level) -> Option<Array2<f32>> {
        let noise = white.covariance(level);
        let gsm = Gsm::new(self.covariance(level) - noise, noise, LOG_MULTIPLIERS)?;
        let mut noise = vec![0.0; self.shape.0 * self.shape.1];
        for (y, row) in noise.chunks_exact_mut(self.shape.1).enumerate() {
            gsm.noise_in(level, self.neighbours(y), row);
        }
        Some(Array2::from_shape_vec(self.shape, noise).expect("the length is the area"))
    }

    /// For each neighbour of the coefficients in row `y`, a row of whole vectors.
    fn neighbours(&self, y: usize) -> [&[f32]; NEIGHBOURS] {
        let mut rows = [&self.parent[(y + 1) * self.stride + 1..][..self.stride - 2]; NEIGHBOURS];
        for (index, row) in rows[..9].iter_mut().enumerate() {
            *row = &self.own[(y + index / 3) * self.stride + index % 3..][..self.stride - 2];
        }
        rows
    }

    fn covariance(&self, level: Level) -> Covariance<NEIGHBOURS> {
        let (height, width) = self.shape;
        let rows = (0..height).map(|y| sum_of_products(level, self.neighbours(y).map(|row| &row[..width])));
        rows.sum::<Covariance<NEIGHBOURS>>() / (height * width) as f64
    }
}
