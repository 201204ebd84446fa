//! `bgsubd eval`: scores models against ground truth.

mod clip;
mod labels;
mod report;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use rayon::prelude::*;

use self::clip::LabelledClip;
use self::report::{ModelScore, print_table};
use super::detector::number_in;
use crate::model::ModelKind;
use crate::pipeline::Settings;

#[derive(clap::Args)]
pub struct EvalArgs {
    /// A CDnet video's folder, a folder with input.* beside truth.mkv or numbered pictures in groundtruth, or a folder of such folders
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The models to score, separated by commas
    #[arg(long = "model", visible_alias = "models", value_name = "NAME", value_delimiter = ',', default_values_t = [ModelKind::default()])]
    models: Vec<ModelKind>,
    /// From 0 to 100; higher finds fainter and smaller things
    #[arg(long, value_name = "S", default_value_t = Settings::default().sensitivity.into(), value_parser = |text: &str| number_in(text, 0.0, 100.0))]
    sensitivity: f64,
    /// The frame rate of folders of images
    #[arg(long, default_value_t = 25, value_parser = clap::value_parser!(u16).range(1..))]
    fps: u16,
    /// How many clips are scored at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

pub fn run(args: EvalArgs) -> Result<()> {
    let mut clips = Vec::new();
    for folder in &args.folders {
        clips.extend(LabelledClip::find(folder)?);
    }
    let settings = |&model: &ModelKind| Settings { sensitivity: args.sensitivity as f32, ..Settings::for_model(model) };
    let settings: Vec<_> = args.models.iter().map(settings).collect();
    let progress = ProgressBar::new(0).with_finish(indicatif::ProgressFinish::AndClear);
    let score = |clip: &LabelledClip| {
        clip.score(&settings, args.fps.into(), &progress).with_context(|| clip.folder.display().to_string())
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(args.threads.map_or(0, usize::from)).build()?;
    let tallies: Vec<_> = pool.install(|| clips.par_iter().with_max_len(1).map(score).collect::<Result<_>>())?;
    drop(progress);

    let of_model = |(column, &model): (usize, &ModelKind)| {
        ModelScore::new(model, &clips.iter().zip(tallies.iter().map(|row| &row[column])).collect::<Vec<_>>())
    };
    let scores: Vec<_> = args.models.iter().enumerate().map(of_model).collect();
    let mut out = std::io::stdout().lock();
    if args.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&scores)?)?;
    } else {
        print_table(&mut out, &scores)?;
    }
    Ok(())
}
