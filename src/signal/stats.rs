//! Small statistics that the estimators share.

use ndarray::ArrayView2;

/// A sample of the standard normal distribution.
pub fn gaussian(random: &mut fastrand::Rng) -> f32 {
    (-2.0 * (1.0 - random.f32()).ln()).sqrt() * (std::f32::consts::TAU * random.f32()).cos()
}

/// Pearson's correlation of two pictures of one size, or 0 if either is flat.
pub fn correlation(a: ArrayView2<f32>, b: ArrayView2<f32>) -> f64 {
    let [a, b] = [a.view(), b.view()].map(|picture| {
        let values = picture.mapv(f64::from);
        &values - values.mean().unwrap_or(0.0)
    });
    let spread = (a.pow2().sum() * b.pow2().sum()).sqrt();
    if spread > 0.0 { (a * b).sum() / spread } else { 0.0 }
}

/// The peak signal-to-noise ratio in dB.
pub fn psnr(picture: ArrayView2<f32>, truth: ArrayView2<f32>) -> f64 {
    let error = (&picture - &truth).mapv(f64::from).pow2().mean().unwrap_or(0.0);
    10.0 * (255.0 * 255.0 / error).log10()
}

/// [`psnr`] after the best gain and offset, which no separation can know.
pub fn fitted_psnr(picture: ArrayView2<f32>, truth: ArrayView2<f32>) -> f64 {
    let error = truth.mapv(f64::from).var(0.0) * (1.0 - correlation(picture, truth).powi(2));
    10.0 * (255.0 * 255.0 / error).log10()
}

/// The top left corners of up to `most` squares of `side` pixels: all that fit, or a repeatable random choice.
pub(super) fn corners((height, width): (usize, usize), side: usize, most: usize) -> Vec<(usize, usize)> {
    let [rows, columns] = [height, width].map(|length| (length + 1).saturating_sub(side));
    let places = rows * columns;
    let mut random = fastrand::Rng::with_seed(1);
    let place = |index| if places <= most { index } else { random.u64(..places as u64) as usize };
    (0..places.min(most)).map(place).map(|place| (place / columns, place % columns)).collect()
}
