//! `bgsubd segment`: every frame of a recording, as fast as possible.

mod summary;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::num::NonZeroU8;
use std::thread;
use std::time::Instant;

use anyhow::{Context, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::summary::Summary;
use super::UsageError;
use super::detector::DetectorArgs;
use super::replay::{Ending, Replay, stop_on_signal};
use crate::capture::{CaptureError, Source, Stop, StreamInfo};
use crate::pipeline::Pipeline;
use crate::publish::files::{Destinations, Files};
use crate::workers::Workers;

/// The kernels are bound by memory, so more threads gain nothing.
const MAX_DEFAULT_THREADS: usize = 4;

#[derive(clap::Args)]
pub struct SegmentArgs {
    /// A video file, a folder of numbered images, or - for standard input
    input: OsString,
    #[command(flatten)]
    outputs: Destinations,
    /// Write the empty scene, without all that passed through it, as a .png or .jpg
    #[arg(long, value_name = "OUT")]
    background: Option<std::path::PathBuf>,
    #[command(flatten)]
    detector: DetectorArgs,
    /// Threads for the analysis, beside the one that decodes; the masks are the same [default: the other cores, up to 4]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU8>,
}

impl SegmentArgs {
    fn source(&self) -> Result<Source, UsageError> {
        let source = Source::parse(&self.input).map_err(UsageError::new)?;
        if source.is_live() {
            return Err(UsageError(format!(
                "{source} is a camera, expected a recording: use `bgsubd run` for cameras"
            )));
        }
        if source == Source::Stdin && io::stdin().is_terminal() {
            return Err(UsageError::new("standard input is a terminal, expected video from a pipe or a file"));
        }
        Ok(source)
    }

    fn threads(&self) -> usize {
        let spare_cores = thread::available_parallelism().map_or(1, |cores| cores.get() - 1);
        self.threads.map_or(spare_cores.clamp(1, MAX_DEFAULT_THREADS), |threads| threads.get().into())
    }
}

pub fn run(args: SegmentArgs) -> anyhow::Result<()> {
    let source = args.source()?;
    let (settings, options) = args.detector.resolve(&source)?;
    let outputs = Destinations { background: args.background.clone(), ..args.outputs.clone() };
    outputs.check(&source, args.detector.config.as_deref()).map_err(UsageError::new)?;

    let (started, stop, mut summary) = (Instant::now(), Stop::default(), Summary::default());
    // An input that is no use must not cost the user an earlier output.
    let (mut replay, mut frame) =
        Replay::open(&source, &options, &stop).with_context(|| format!("cannot read {source}"))?;
    replay.doubt_about_rate.iter().for_each(|doubt| tracing::warn!("{source} {doubt}"));
    let mut pipeline = Pipeline::new(settings.clone(), Workers::new(args.threads())?);
    let mut files = Files::create(&outputs, &frame, replay.info)?;
    let progress = progress_bar(replay.info);
    stop_on_signal(stop)?;

    let ending = loop {
        let detection = replay.analyse(&frame, &mut pipeline)?;
        files.write(&frame, detection, &settings)?;
        summary.add(detection);
        progress.inc(1);
        match replay.next_frame() {
            Ok(next) => frame = next,
            Err(ending) => break ending,
        }
    };
    progress.finish_and_clear();
    let last_events = pipeline.interrupt();
    summary.count(&last_events);
    files.write_events(&last_events)?;
    files.finish()?;

    let frames = summary.frames;
    match ending {
        Ending::Whole => {}
        Ending::CutOff => tracing::warn!("{source} is cut off: it ends early, after {frames} frames"),
        Ending::Failed(CaptureError::Stopped) => bail!("interrupted after {frames} frames"),
        Ending::Failed(error) => return Err(error).context(format!("cannot read {source} past {frames} frames")),
    }
    if let Some(blindness) = summary.blind.describe() {
        tracing::warn!("{source}: {blindness}");
    }
    if outputs.is_empty() {
        summary.print(&settings, started, &mut io::stdout())?;
    } else if io::stderr().is_terminal() {
        summary.print(&settings, started, &mut io::stderr())?;
    }
    Ok(())
}

/// Drawn on a terminal only.
fn progress_bar(info: StreamInfo) -> ProgressBar {
    let (bar, template) = match info.frames {
        Some(frames) => (ProgressBar::new(frames), "{wide_bar} {pos}/{len} frames, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {pos} frames in {elapsed}"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are fixed");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
