//! `bgsubd bench`: times the models beside OpenCV's on the same frames.

mod report;

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use indicatif::ProgressBar;
use opencv::core::Mat;
use opencv::imgproc;

use self::report::{Report, Timings};
use super::UsageError;
use crate::capture::{Capture, Options, Source, Stop};
use crate::frame::{MAX_SIDE, Picture, PictureBuf, Size, Stamp};
use crate::model::ModelKind;
use crate::pipeline::{Pipeline, Settings};
use crate::workers::{Workers, simd_levels};

/// Each model takes this many frames in a row, so that it has the caches to itself as it would in use. Taking turns
/// spreads the machine's other load over all of them, and bounds the memory for frames.
const STRETCH: usize = 25;

#[derive(clap::Args)]
pub struct BenchArgs {
    /// A video file, a folder of numbered images, or - for standard input
    input: OsString,
    /// The models to time, separated by commas; opencv-mog2 always runs [default: all]
    #[arg(long = "model", visible_alias = "models", value_name = "NAME", value_delimiter = ',')]
    models: Vec<ModelKind>,
    /// Scale the frames to this size first, such as 1920x1080
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<Size>,
    /// The most frames to time
    #[arg(long, value_name = "N", default_value = "200")]
    frames: NonZeroUsize,
    /// Stream seconds that the models learn from before the timing starts
    #[arg(long, value_name = "SECONDS", default_value_t = 4)]
    warm_up: u16,
    /// Threads for each model, OpenCV's included
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: u16,
    /// The SIMD level of our kernels: sse2, sse4.2, avx2, avx512 or neon [default: the one that other commands use]
    #[arg(long, value_name = "LEVEL")]
    simd: Option<String>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

fn parse_size(text: &str) -> Result<Size, String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let size =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some(Size::new(side(width)?, side(height)?)));
    size.ok_or_else(|| format!("expected a size such as 1920x1080, with sides of 1 to {MAX_SIDE}"))
}

pub fn run(args: BenchArgs) -> Result<()> {
    let (simd, workers) = workers(&args)?;
    let wanted = |kind: &ModelKind| args.models.is_empty() || args.models.contains(kind) || *kind == report::BASELINE;
    let mut runners: Vec<_> = (ModelKind::value_variants().iter().copied().filter(wanted))
        .map(|kind| (Pipeline::new(Settings::for_model(kind), workers.clone()), Timings::new(kind)))
        .collect();
    let source = Source::parse(&args.input).map_err(UsageError::new)?;
    let mut reader = Reader::open(&source, &args).with_context(|| source.to_string())?;
    let progress = ProgressBar::new(args.frames.get() as u64).with_finish(indicatif::ProgressFinish::AndClear);
    let mut stretch = Vec::new();
    while reader.fill(&mut stretch).with_context(|| source.to_string())? {
        for (pipeline, timings) in &mut runners {
            for (picture, stamp) in &stretch {
                pipeline.process(&picture.view(), *stamp)?;
                if reader.is_timed(*stamp) {
                    timings.record(pipeline);
                }
            }
        }
        progress.set_position(reader.timed as u64);
    }
    drop(progress);
    let size = reader.size.filter(|_| reader.timed > 0);
    let size =
        size.with_context(|| format!("{source}: it ends within the warm-up of {} s; lower --warm-up", args.warm_up))?;

    let timings = runners.into_iter().map(|(_, timings)| timings).collect();
    let decode = reader.decoding.as_nanos() as f64 / reader.decoded_pixels as f64;
    let report = Report::new(size, simd, workers.threads(), decode, timings);
    let text = if args.json { serde_json::to_string_pretty(&report)? + "\n" } else { report.to_string() };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

fn workers(args: &BenchArgs) -> Result<(&'static str, Workers)> {
    let (workers, levels) = (Workers::new(args.threads.into())?, simd_levels());
    let usual = std::mem::discriminant(&workers.level());
    let chosen = levels.iter().find(|(name, level)| match &args.simd {
        Some(wanted) => wanted.eq_ignore_ascii_case(name),
        None => std::mem::discriminant(level) == usual,
    });
    let names: Vec<_> = levels.iter().map(|(name, _)| *name).collect();
    let &(name, level) = chosen.ok_or_else(|| UsageError(format!("--simd: this CPU has {}", names.join(", "))))?;
    Ok((name, workers.with_level(level)))
}

/// Decodes and scales frames, a stretch at a time.
struct Reader {
    capture: Capture,
    /// Of the pictures that it gives: the one asked for, or else that of the first frame.
    size: Option<Size>,
    warm_up: f64,
    wanted: usize,
    timed: usize,
    decoding: Duration,
    decoded_pixels: usize,
}

impl Reader {
    fn open(source: &Source, args: &BenchArgs) -> Result<Self> {
        ensure!(!source.is_live(), UsageError("expected a recording, not a live camera".into()));
        Ok(Self {
            capture: Capture::open(source, &Options::default(), &Stop::default())?,
            size: args.size,
            warm_up: args.warm_up.into(),
            wanted: args.frames.get(),
            timed: 0,
            decoding: Duration::ZERO,
            decoded_pixels: 0,
        })
    }

    fn is_timed(&self, stamp: Stamp) -> bool {
        stamp.time >= self.warm_up && !stamp.damaged
    }

    /// False once there are no more frames to time.
    fn fill(&mut self, stretch: &mut Vec<(PictureBuf, Stamp)>) -> Result<bool> {
        stretch.clear();
        while stretch.len() < STRETCH && self.timed < self.wanted {
            let start = Instant::now();
            let Some(frame) = self.capture.read()? else { break };
            self.decoding += start.elapsed();
            let picture = frame.picture();
            self.decoded_pixels += picture.size().area();
            self.timed += usize::from(self.is_timed(frame.stamp));
            stretch.push((scaled(&picture, *self.size.get_or_insert(picture.size()))?, frame.stamp));
        }
        Ok(!stretch.is_empty())
    }
}

fn scaled(picture: &Picture, size: Size) -> opencv::Result<PictureBuf> {
    let (mut source, mut target) = (PictureBuf::from(picture), PictureBuf::new(size, picture.range()));
    let sizes = picture.planes().map(|plane| plane.size()).into_iter().zip([size, size.chroma(), size.chroma()]);
    for ((from, to), (old, new)) in source.planes_mut().into_iter().zip(target.planes_mut()).zip(sizes) {
        let from = Mat::new_rows_cols_with_data(old.height as i32, old.width as i32, from)?;
        let mut to = Mat::new_rows_cols_with_data_mut(new.height as i32, new.width as i32, to)?;
        let method = if new.area() < old.area() { imgproc::INTER_AREA } else { imgproc::INTER_CUBIC };
        imgproc::resize(&from, &mut to, (new.width as i32, new.height as i32).into(), 0.0, 0.0, method)?;
    }
    Ok(target)
}
