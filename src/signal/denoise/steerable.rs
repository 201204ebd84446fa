//! The steerable pyramid, built one band at a time in the Fourier domain.
//!
//! The squares of all filters sum to one, so filtering each band's noise again and adding up gives the picture's noise.

use std::f32::consts::{FRAC_PI_2, PI};

use fearless_simd::Level;
use ndarray::{Array2, Zip};
use rustfft::num_complex::Complex32;
use rustfft::{FftDirection, FftPlanner};

use super::band::Band;
use super::fourier::{frequency, transform};

const ORIENTATIONS: usize = 8;
/// Band-pass octaves below the high-pass one.
const OCTAVES: usize = 5;
/// Makes the squares of cos^7 over the orientations sum to one: sqrt(2^14 / (8 * C(14, 7))).
const ANGULAR_GAIN: f32 = 0.772_487_3;
/// The side of the impulse from which the noise covariances come.
const IMPULSE_SIDE: usize = 48;
/// The sides of a tile must be multiples of this.
pub const SIDE_UNIT: usize = 64;

/// The noise that BLS-GSM finds in a tile.
pub fn noise_in(tile: &Array2<f32>, sigma: f32, level: Level) -> Array2<f32> {
    let planner = &mut FftPlanner::new();
    let mean = tile.mean().unwrap_or(0.0);
    let values = tile.mapv(|value| Complex32::from((value - mean) / (sigma * tile.len() as f32)));
    let spectrum = transform(planner, values, FftDirection::Forward);
    let mut noise = Array2::from_elem(spectrum.dim(), Complex32::ZERO);
    let (height, width) = spectrum.dim();
    for octave in 0..=OCTAVES {
        // Each octave after the first two fits in half the frequencies of the one before.
        let step = 1 << octave.saturating_sub(1);
        let shape = (height / step, width / step);
        let place = |y, x| {
            let wrap = |index, part, whole| frequency(index, part).rem_euclid(whole as isize) as usize;
            (wrap(y, shape.0, height), wrap(x, shape.1, width))
        };
        let cropped = Array2::from_shape_fn(shape, |(y, x)| spectrum[place(y, x)]);
        // An impulse with the spectrum that unit white noise has after this cropping.
        let impulse =
            Array2::from_elem((IMPULSE_SIDE, IMPULSE_SIDE), Complex32::from(1.0 / (IMPULSE_SIDE * step) as f32));
        let [filters, impulse_filters] = [shape, impulse.dim()].map(|shape| Filters::new(shape, octave.min(1)));
        let mut found = Array2::from_elem(shape, Complex32::ZERO);
        for orientation in 0..ORIENTATIONS {
            let band = filters.analyse(planner, &cropped, orientation);
            let white = impulse_filters.analyse(planner, &impulse, orientation);
            let Some(noise) = band.noise(&white, level) else { continue };
            filters.synthesise(planner, noise, orientation, &mut found);
        }
        found.indexed_iter().for_each(|((y, x), value)| noise[place(y, x)] += value);
    }
    transform(planner, noise, FftDirection::Inverse).mapv(|value| value.re * sigma)
}

/// The filters of one octave, at each frequency.
struct Filters(Array2<Response>);

struct Response {
    direction: [f32; 2],
    own: f32,
    parent: f32,
}

impl Filters {
    /// `octave` counts down from the Nyquist frequency of `shape`; 0 is the high-pass band.
    fn new((height, width): (usize, usize), octave: usize) -> Self {
        Self(Array2::from_shape_fn((height, width), |(y, x)| {
            let [mut v, mut u] =
                [(y, height), (x, width)].map(|(at, side)| 2.0 * frequency(at, side) as f32 / side as f32);
            // A Nyquist frequency has either sign. This choice keeps the odd filters odd, and so the bands real.
            if v == -1.0 {
                v = u.signum();
            } else if u == -1.0 {
                u = v.signum();
            }
            let radius = (u * u + v * v).sqrt();
            if u.fract() == 0.0 && v.fract() == 0.0 {
                return Response { direction: [0.0; 2], own: 0.0, parent: 0.0 };
            }
            let depth = (-radius.log2()).max(0.0) - octave as f32;
            let radial = |offset: f32| if offset.abs() < 1.0 { ANGULAR_GAIN * (FRAC_PI_2 * offset).cos() } else { 0.0 };
            Response { direction: [u / radius, v / radius], own: radial(depth), parent: radial(depth - 1.0) }
        }))
    }

    /// A band and its parent are both real, so one complex transform gives the two.
    fn analyse(&self, planner: &mut FftPlanner<f32>, spectrum: &Array2<Complex32>, orientation: usize) -> Band {
        let angular = angular(orientation);
        let filtered = Zip::from(spectrum)
            .and(&self.0)
            .map_collect(|value, response| value * Complex32::new(-response.parent, response.own) * angular(response));
        Band::new(&transform(planner, filtered, FftDirection::Inverse))
    }

    /// Adds a band's part of the spectrum.
    fn synthesise(
        &self,
        planner: &mut FftPlanner<f32>,
        band: Array2<f32>,
        orientation: usize,
        sum: &mut Array2<Complex32>,
    ) {
        let (angular, scale) = (angular(orientation), 1.0 / band.len() as f32);
        let spectrum =
            transform(planner, band.mapv(|value| Complex32::new(0.0, -value * scale)), FftDirection::Forward);
        Zip::from(sum).and(&spectrum).and(&self.0).for_each(|sum, value, response| {
            *sum += value * (response.own * angular(response));
        });
    }
}

fn angular(orientation: usize) -> impl Fn(&Response) -> f32 {
    let (sin, cos) = (orientation as f32 * PI / ORIENTATIONS as f32).sin_cos();
    move |response| (response.direction[0] * cos + response.direction[1] * sin).powi(ORIENTATIONS as i32 - 1)
}
