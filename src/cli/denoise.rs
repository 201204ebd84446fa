//! `bgsubd denoise`: BLS-GSM on one picture.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::still::{Still, output_format};
use crate::signal::denoise::{denoise, estimate_sigma};

#[derive(clap::Args)]
pub struct DenoiseArgs {
    /// A grey or colour picture: PNG, JPEG, BMP or PNM
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write the result; the name's ending chooses the format
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// The noise's standard deviation in each channel, in grey levels out of 255 [default: estimated]
    #[arg(long, value_name = "S", value_parser = parse_sigma, allow_negative_numbers = true)]
    sigma: Option<f32>,
}

pub fn run(args: DenoiseArgs) -> Result<()> {
    let format = output_format(&args.output, &[&args.input])?;
    let mut still = Still::read(&args.input)?;
    still.swap_colour_basis();
    let sigmas = still.channels.iter().map(|channel| args.sigma.or_else(|| estimate_sigma(channel.view())));
    let sigmas: Vec<_> = sigmas
        .collect::<Option<_>>()
        .with_context(|| format!("{} is too small to estimate its noise; give --sigma", args.input.display()))?;
    if args.sigma.is_none() {
        eprintln!("estimated sigma: {:.1}", sigmas[0]);
    }
    still.channels.par_iter_mut().zip(sigmas).for_each(|(channel, sigma)| *channel = denoise(channel.view(), sigma));
    still.swap_colour_basis();
    still.write(&args.output, format)
}

fn parse_sigma(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|sigma| (0.0..=255.0).contains(sigma)).ok_or("expected a number from 0 to 255")
}
