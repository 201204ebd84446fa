//! Measures denoising and separation on two clean grey pictures.
//!
//!     cargo run --release --example signal_figures barbara.png house.png

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail};
use bgsubd::frame::read_image;
use bgsubd::internal::Separation;
use bgsubd::internal::{correlation, fitted_psnr, gaussian, psnr};
use bgsubd::internal::{denoise, estimate_sigma};
use bgsubd::model::Estimator;
use image::{DynamicImage, imageops::FilterType};
use ndarray::{Array2, Zip};

/// What one side shows of its own picture and of the other, all from 0 to 1.
type Mixing = fn(f32, f32) -> f32;

const MIXINGS: [(&str, Mixing); 5] = [
    ("linear, 0.7a + 0.3b", |a, b| 0.7 * a + 0.3 * b),
    ("linear, 0.55a + 0.45b", |a, b| 0.55 * a + 0.45 * b),
    ("show-through, a(0.45 + 0.55b)", |a, b| a * (0.45 + 0.55 * b)),
    ("show-through, a(0.75 + 0.25b)", |a, b| a * (0.75 + 0.25 * b)),
    ("show-through, a sqrt(b)", |a, b| a * b.sqrt()),
];
const DRAWS: u64 = 4;

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [a, b] = &paths[..] else { bail!("expected the paths of two pictures") };
    let images = [read_image(a)?, read_image(b)?];
    for (path, image) in paths.iter().zip(&images) {
        println!("{}, {}x{}", path.display(), image.width(), image.height());
        [10.0, 20.0, 25.0].into_iter().for_each(|sigma| report_denoising(&levels(image), sigma));
    }
    let resized = images[1].resize_exact(images[0].width(), images[0].height(), FilterType::CatmullRom);
    let sources = [levels(&images[0]), levels(&resized)];
    for (name, mixing) in MIXINGS {
        println!("{name}");
        report_separation(&sources, mixing)?;
    }
    Ok(())
}

fn levels(image: &DynamicImage) -> Array2<f32> {
    let grey = image.to_luma8();
    Array2::from_shape_fn((grey.height() as usize, grey.width() as usize), |(y, x)| {
        grey[(x as u32, y as u32)][0].into()
    })
}

/// As in the paper, the noise is neither rounded nor clipped, and the figure is a mean over several draws.
fn report_denoising(clean: &Array2<f32>, sigma: f32) {
    let (mut quality, mut estimate, mut fastest) = (0.0, 0.0, f64::MAX);
    for seed in 0..DRAWS {
        let mut random = fastrand::Rng::with_seed(seed);
        let noisy = clean.mapv(|level| level + sigma * gaussian(&mut random));
        let start = Instant::now();
        let denoised = denoise(noisy.view(), sigma);
        fastest = fastest.min(start.elapsed().as_secs_f64());
        quality += psnr(denoised.view(), clean.view()) / DRAWS as f64;
        estimate += estimate_sigma(noisy.view()).unwrap_or(f32::NAN) / DRAWS as f32;
    }
    println!("  sigma {sigma}: {quality:.2} dB in {fastest:.2} s; sigma estimated as {estimate:.1}");
}

/// The mixtures are rounded to 8 bits, and the figures are those of the worse source.
fn report_separation([a, b]: &[Array2<f32>; 2], mixing: Mixing) -> Result<()> {
    let mix = |a, b| Zip::from(a).and(b).map_collect(|a, b| (255.0 * mixing(a / 255.0, b / 255.0)).round());
    let mixtures = [mix(a, b), mix(b, a)];
    let mixtures = mixtures.each_ref().map(|grey| grey.view());
    use Estimator::{Cluster, Density, Derivative, Pixels, Wavelet};
    for estimator in [Pixels, Derivative, Wavelet, Cluster, Density].map(Some).into_iter().chain([None]) {
        let start = Instant::now();
        let (name, separation) = match estimator {
            Some(estimator) => (format!("{estimator:?}"), Separation::linear(&mixtures, estimator)?),
            None => ("Nonlinear".into(), Separation::nonlinear(&mixtures)?),
        };
        let found = separation.apply(&mixtures);
        let seconds = start.elapsed().as_secs_f64();
        let [likeness, quality] = [correlation, fitted_psnr]
            .map(|measure| measure(found[0].view(), a.view()).min(measure(found[1].view(), b.view())));
        println!("  {name:<10} correlation {likeness:.4}, {quality:.1} dB in {seconds:.2} s");
    }
    Ok(())
}
