//! BLS-GSM at the speed of video.
//!
//! The estimate is the paper's, made cheaper three ways: a Laplacian pyramid has 4/3 coefficients a pixel where the
//! steerable one has 18, a neighbourhood has no parent, and there are four multipliers. The covariances are kept from
//! frame to frame. A camera's noise is neither white nor the same in every channel, so that of each band is measured on
//! the difference between two frames.

use super::gsm::{CENTRE, Covariance, Gsm, LANES, sum_of_products};
use super::laplacian::{add_expanded, reduce, rows_of};
use crate::frame::{Picture, PictureBuf, Plane, Size};
use crate::raster::{Raster, quantile, to_byte, vectorised};
use crate::workers::Workers;

/// Of luma. Chroma has half the size, and so lacks the first.
const BANDS: usize = 4;
const NEIGHBOURS: usize = 9;
const LOG_MULTIPLIERS: [f64; 4] = [-8.0, -3.0, -0.5, 2.0];
/// A covariance is measured on this many stretches of one vector each.
const STRETCHES: usize = 256;
/// A stretch of a difference with this many times the median energy holds motion, not noise.
const MOTION_ENERGY: f32 = 3.0;
/// The signal is taken to be at least this share of the noise, so that an object that enters a bare view stays sharp.
const LEAST_SIGNAL: f64 = 0.05;
/// The covariances are means over about this many measurements. A sudden change would look like motion to a model.
const MEMORY: u8 = 4;

/// Denoises pictures of one size.
pub struct Denoiser {
    /// Each scale of the plane in hand, finest first. All but the last become its bands.
    scales: Vec<Raster>,
    /// Each scale without its noise.
    clean: Vec<Raster>,
    /// For Y, U and V, and each of their bands.
    models: [[BandModel; BANDS]; 3],
    measurements: u8,
    sample: [Vec<f32>; NEIGHBOURS],
}

struct BandModel {
    observed: Covariance<NEIGHBOURS>,
    noise: Covariance<NEIGHBOURS>,
    gsm: Option<Gsm<NEIGHBOURS, { LOG_MULTIPLIERS.len() }>>,
}

impl Default for BandModel {
    fn default() -> Self {
        Self { observed: Covariance::zeros(), noise: Covariance::zeros(), gsm: None }
    }
}

impl Denoiser {
    /// It changes nothing until it has [measured](Self::measure) some noise.
    pub fn new(size: Size) -> Self {
        let scales: Vec<_> = (0..=BANDS).map(|scale| Raster::new(size.in_cells(1 << scale))).collect();
        Self { clean: scales.clone(), scales, models: Default::default(), measurements: 0, sample: Default::default() }
    }

    /// Learns from a picture and an earlier one of the same view.
    pub fn measure(&mut self, workers: &Workers, picture: &Picture, earlier: &Picture) {
        self.measurements = (self.measurements + 1).min(MEMORY);
        let share = 1.0 / f64::from(self.measurements);
        for (channel, (plane, earlier)) in picture.planes().into_iter().zip(earlier.planes()).enumerate() {
            let finest = channel.min(1);
            self.decompose(workers, finest, plane, Some(earlier));
            for band in finest..BANDS {
                // A difference holds the noise of both pictures.
                let noise = self.covariance(workers, band, Some(MOTION_ENERGY)) / 2.0;
                let model = &mut self.models[channel][band];
                model.noise += (noise - model.noise) * share;
            }
            self.decompose(workers, finest, plane, None);
            for band in finest..BANDS {
                let observed = self.covariance(workers, band, None);
                let BandModel { observed: mean, noise, gsm } = &mut self.models[channel][band];
                *mean += (observed - *mean) * share;
                let signal = *mean - *noise;
                let shortfall = (LEAST_SIGNAL - signal.trace() / noise.trace()).max(0.0);

                *gsm = (noise.trace() > 1e-3)
                    .then(|| Gsm::new(signal + *noise * shortfall, *noise, LOG_MULTIPLIERS))
                    .flatten();
            }
        }
    }

    /// Writes `picture` without its noise to `out`, which has the same size.
    pub fn apply(&mut self, workers: &Workers, picture: &Picture, out: &mut PictureBuf) {
        for (channel, (plane, out)) in picture.planes().into_iter().zip(out.planes_mut()).enumerate() {
            let finest = channel.min(1);
            self.decompose(workers, finest, plane, None);
            self.clean[BANDS].copy_from(&self.scales[BANDS]);
            for band in (finest..BANDS).rev() {
                self.restore(workers, channel, band);
            }
            let clean = &self.clean[finest];
            workers.for_each_row(out.chunks_mut(plane.size().width).enumerate(), |(y, row)| {
                vectorised!(workers.level(), {
                    row.iter_mut().zip(clean.row(y)).for_each(|(byte, &value)| *byte = to_byte(value));
                });
            });
        }
    }

    pub fn bytes(&self) -> usize {
        2 * self.scales.iter().map(Raster::bytes).sum::<usize>()
    }

    /// Builds the pyramid of `plane`, or of its difference from `earlier`.
    fn decompose(&mut self, workers: &Workers, finest: usize, plane: Plane, earlier: Option<Plane>) {
        workers.for_each_row(rows_of(&mut self.scales[finest]), |(y, row)| {
            vectorised!(workers.level(), {
                row.iter_mut().zip(plane.row(y)).for_each(|(value, &byte)| *value = byte.into());
                if let Some(earlier) = earlier {
                    row.iter_mut().zip(earlier.row(y)).for_each(|(value, &byte)| *value -= f32::from(byte));
                }
            });
        });
        self.scales[finest].extend_border();
        for band in finest..BANDS {
            let [fine, coarse] = self.scales.get_disjoint_mut([band, band + 1]).expect("two scales");
            reduce(workers, fine, coarse);
            coarse.extend_border();
            workers.for_each_row(rows_of(fine), |(y, row)| add_expanded(workers, coarse, y, -1.0, row));
            fine.extend_border();
        }
    }

    /// Adds the estimate of a band to the clean scale below it.
    fn restore(&mut self, workers: &Workers, channel: usize, band: usize) {
        let [clean, coarse] = self.clean.get_disjoint_mut([band, band + 1]).expect("two scales");
        let (coefficients, gsm) = (&self.scales[band], &self.models[channel][band].gsm);
        workers.for_each_row(rows_of(clean), |(y, row)| {
            let noisy = coefficients.row(y);
            match gsm {
                Some(gsm) => gsm.noise_in(workers.level(), neighbours(coefficients, 0, y), &mut row[..noisy.len()]),
                None => row.fill(0.0),
            }
            vectorised!(workers.level(), row.iter_mut().zip(noisy).for_each(|(noise, noisy)| *noise = noisy - *noise));
            add_expanded(workers, coarse, y, 1.0, row);
        });
        clean.extend_border();
    }

    /// Of a band's neighbourhoods, leaving out stretches with over `limit` times the median energy.
    fn covariance(&mut self, workers: &Workers, band: usize, limit: Option<f32>) -> Covariance<NEIGHBOURS> {
        let coefficients = &self.scales[band];
        let Size { width, height } = coefficients.size();
        let (length, across) = (LANES.min(width), (width / LANES).max(1));
        let count = STRETCHES.min(across * height);
        let stretches = (0..count).map(|index| {
            // A prime step scatters the stretches of neighbouring rows.
            let column = if count < STRETCHES { index } else { index * 1009 } % across;
            neighbours(coefficients, column * LANES, index * height / count).map(|row| &row[..length])
        });
        let energy = |rows: &[&[f32]; NEIGHBOURS]| rows[CENTRE].iter().map(|value| value * value).sum::<f32>();
        let median = || quantile(&mut stretches.clone().map(|rows| energy(&rows)).collect::<Vec<_>>(), 0.5);
        let most = limit.and_then(|limit| Some(limit * median()?)).unwrap_or(f32::MAX);
        self.sample.iter_mut().for_each(Vec::clear);
        for rows in stretches.filter(|rows| energy(rows) <= most) {
            self.sample.iter_mut().zip(rows).for_each(|(sample, row)| sample.extend_from_slice(row));
        }
        sum_of_products(workers.level(), self.sample.each_ref().map(Vec::as_slice)) / self.sample[0].len() as f64
    }
}

/// For each neighbour of the coefficient at `(x, y)`, the cells from there on.
fn neighbours(band: &Raster, x: usize, y: usize) -> [&[f32]; NEIGHBOURS] {
    std::array::from_fn(|index| band.onwards(x as isize + index as isize % 3 - 1, y as isize + index as isize / 3 - 1))
}
