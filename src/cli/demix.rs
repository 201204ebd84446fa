//! `bgsubd demix`: two mixed pictures in, two sources out.

use std::path::PathBuf;

use anyhow::{Context, Result};
use image::ImageFormat;
use ndarray::Array2;

use super::still::{Still, output_format};
use crate::signal::demix::{Estimator, Separation};

#[derive(clap::Args)]
pub struct DemixArgs {
    /// One mixture: PNG, JPEG, BMP or PNM
    a: PathBuf,
    /// The other mixture, of the same size and aligned with the first
    b: PathBuf,
    /// The folder for source1.png and source2.png
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How to find the mixing
    #[arg(long, value_name = "M", default_value = "derivative")]
    method: DemixMethod,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DemixMethod {
    /// ICA on derivatives
    Derivative,
    /// ICA on the sparsest wavelet packets
    Wavelet,
    /// Clustering of sparse coefficients by angle
    Cluster,
    /// Tsai and Lai's density measure with a swarm search
    Density,
    /// Denoising source separation with a small perceptron, for show-through
    Nonlinear,
}

pub fn run(args: DemixArgs) -> Result<()> {
    let outputs = ["source1.png", "source2.png"].map(|name| args.out.join(name));
    for output in &outputs {
        output_format(output, &[&args.a, &args.b])?;
    }
    let [a, b] = [Still::read(&args.a)?, Still::read(&args.b)?];
    let greys = [a.grey(), b.grey()];
    let mixtures = greys.each_ref().map(|grey| grey.view());
    let separation = match args.method {
        DemixMethod::Derivative => Separation::linear(&mixtures, Estimator::Derivative),
        DemixMethod::Wavelet => Separation::linear(&mixtures, Estimator::Wavelet),
        DemixMethod::Cluster => Separation::linear(&mixtures, Estimator::Cluster),
        DemixMethod::Density => Separation::linear(&mixtures, Estimator::Density),
        DemixMethod::Nonlinear => Separation::nonlinear(&mixtures),
    };
    let separation =
        separation.with_context(|| format!("cannot separate {} and {}", args.a.display(), args.b.display()))?;
    let sources: (Vec<_>, Vec<_>) = (0..a.channels.len().max(b.channels.len()))
        .map(|index| {
            separation.apply(&[&a, &b].map(|still| still.channels[index % still.channels.len()].view())).into()
        })
        .unzip();
    std::fs::create_dir_all(&args.out).with_context(|| format!("cannot create the folder {}", args.out.display()))?;
    for (mut channels, output) in [sources.0, sources.1].into_iter().zip(&outputs) {
        stretch(&mut channels);
        Still { channels, alpha: None, deep: a.deep || b.deep }.write(output, ImageFormat::Png)?;
    }
    Ok(())
}

/// A source's brightness and contrast cannot be known, so it is given the whole range.
fn stretch(channels: &mut [Array2<f32>]) {
    let values = channels.iter().flatten();
    let (low, high) = values.fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    let gain = 255.0 / (high - low).max(1e-6);
    channels.iter_mut().for_each(|channel| channel.mapv_inplace(|value| (value - low) * gain));
}
