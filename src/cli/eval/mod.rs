//! `bgsubd eval`: scores models against ground truth.

mod clip;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Serialize;

use self::clip::Clip;
use crate::capture::Options;
use crate::model::ModelKind;
use crate::pipeline::Settings;
use crate::score::{Counts, Measures};

#[derive(clap::Args)]
pub struct Args {
    /// A CDnet video's folder, a folder with input.* beside truth.mkv, or a folder of such folders
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The models to score, separated by commas
    #[arg(long = "model", visible_alias = "models", value_name = "NAME", value_delimiter = ',', default_values_t = [ModelKind::default()])]
    models: Vec<ModelKind>,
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

#[derive(Serialize)]
struct ModelScore {
    model: ModelKind,
    clips: Vec<ClipScore>,
    mean: Measures,
}

#[derive(Serialize)]
struct ClipScore {
    clip: String,
    #[serde(flatten)]
    measures: Measures,
    #[serde(flatten)]
    counts: Counts,
}

pub fn run(args: Args) -> Result<()> {
    let mut clips = Vec::new();
    for folder in &args.folders {
        clips.extend(Clip::find(folder)?);
    }
    let settings: Vec<_> = args.models.iter().copied().map(Settings::for_model).collect();
    let options = Options { fps: Some(args.fps.into()), ..Options::default() };
    let progress = ProgressBar::new(0).with_finish(indicatif::ProgressFinish::AndClear);
    let score =
        |clip: &Clip| clip.score(&settings, &options, &progress).with_context(|| clip.folder.display().to_string());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(args.threads.map_or(0, usize::from)).build()?;
    let counts: Vec<_> = pool.install(|| clips.par_iter().with_max_len(1).map(score).collect::<Result<_>>())?;
    drop(progress);

    let of_model = |(column, &model): (usize, &ModelKind)| {
        let rows = clips.iter().zip(counts.iter().map(|row| row[column]));
        let clips: Vec<_> =
            rows.map(|(clip, counts)| ClipScore { clip: clip.name(), measures: counts.measures(), counts }).collect();
        ModelScore { model, mean: Measures::mean(&clips.iter().map(|clip| clip.measures).collect::<Vec<_>>()), clips }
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

fn print_table(out: &mut impl Write, scores: &[ModelScore]) -> std::io::Result<()> {
    let names = scores.iter().flat_map(|score| &score.clips).map(|clip| clip.clip.chars().count());
    let width = names.fold(4, usize::max);
    writeln!(out, "{:12} {:width$}    recall precision         F   % wrong", "model", "clip")?;
    for score in scores {
        let mean = (score.clips.len() > 1).then_some(("mean", score.mean));
        for (name, measures) in score.clips.iter().map(|clip| (clip.clip.as_str(), clip.measures)).chain(mean) {
            let cells = [measures.recall, measures.precision, measures.f, measures.percent_wrong];
            let cells = cells.map(|cell| cell.map_or_else(|| format!("{:>10}", "-"), |value| format!("{value:10.3}")));
            writeln!(out, "{:12} {name:width$}{}", score.model, cells.concat())?;
        }
    }
    Ok(())
}
