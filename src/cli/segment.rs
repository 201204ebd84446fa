//! `bgsubd segment`: every frame of a recording, as fast as possible.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::num::NonZeroU8;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use crossbeam_channel::RecvTimeoutError;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::signal::unix::{SignalKind, signal};

use super::UsageError;
use crate::capture::{Capture, CaptureError, Frame, Options, Source, Stop, StreamInfo};
use crate::config::{CameraConfig, Config};
use crate::events::EventKind;
use crate::frame::Size;
use crate::model::ModelKind;
use crate::pipeline::{Detection, Pipeline, Settings};
use crate::publish::files::{Destinations, Files};
use crate::ring::{Consumer, Overflow, ring};
use crate::workers::Workers;

/// Enough to even out the time that keyframes take.
const RING_FRAMES: usize = 4;
/// The kernels are bound by memory, so more threads gain nothing.
const MAX_DEFAULT_THREADS: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// A video file, a folder of numbered images, or - for standard input
    input: OsString,
    #[command(flatten)]
    outputs: Destinations,
    /// Take the name, model, sensitivity and areas of a camera in this file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Which camera of the file [default: the only one, or the one whose source is INPUT]
    #[arg(long, value_name = "NAME", requires = "config")]
    camera: Option<String>,
    /// The background model
    #[arg(long, value_name = "NAME")]
    model: Option<ModelKind>,
    /// From 0 to 100; higher finds fainter and smaller things [default: 50]
    #[arg(long, value_name = "S", value_parser = |text: &str| number_in(text, 0.0, 100.0))]
    sensitivity: Option<f64>,
    /// Threads for the analysis, beside the one that decodes; the masks are the same [default: the other cores, up to 4]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU8>,
    /// The frame rate of a folder of images [default: 25]
    #[arg(long, value_name = "RATE", value_parser = |text: &str| number_in(text, 0.001, 1000.0))]
    fps: Option<f64>,
}

fn number_in(text: &str, low: f64, high: f64) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number| (low..=high).contains(number))
        .ok_or(format!("expected a number from {low} to {high}"))
}

impl Args {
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
        if self.fps.is_some()
            && Path::new(&self.input).metadata().map_or(source == Source::Stdin, |found| !found.is_dir())
        {
            return Err(UsageError::new("--fps is for a folder of images: a video has its own times"));
        }
        Ok(source)
    }

    fn camera(&self) -> Result<Option<CameraConfig>, UsageError> {
        let Some(path) = &self.config else { return Ok(None) };
        let mut cameras = Config::load(path).map_err(UsageError::new)?.cameras;
        let input = Path::new(&self.input).canonicalize().ok();
        let plays_input = |camera: &CameraConfig| match &camera.source {
            Source::Path(file) => input.is_some() && file.canonicalize().ok() == input,
            _ => false,
        };
        let names: Vec<_> = cameras.iter().map(|camera| camera.name().to_owned()).collect();
        match &self.camera {
            Some(name) => cameras.retain(|camera| camera.name() == name),
            None if cameras.len() > 1 => cameras.retain(plays_input),
            None => return Ok(cameras.pop()),
        }
        match cameras.len() {
            1 => Ok(cameras.pop()),
            _ => Err(UsageError(format!("{}: expected --camera to name one of {names:?}", path.display()))),
        }
    }

    fn settings(&self, source: &Source, camera: Option<CameraConfig>) -> Settings {
        let mut settings = match (camera, source, Path::new(&self.input).file_stem()) {
            (Some(camera), ..) => camera.settings,
            (None, Source::Path(_), Some(name)) => {
                Settings { camera: name.to_string_lossy().into(), ..Settings::default() }
            }
            _ => Settings::default(),
        };
        settings.model.kind = self.model.unwrap_or(settings.model.kind);
        settings.sensitivity = self.sensitivity.map_or(settings.sensitivity, |sensitivity| sensitivity as f32);
        settings
    }

    fn threads(&self) -> usize {
        let spare_cores = thread::available_parallelism().map_or(1, |cores| cores.get() - 1);
        self.threads.map_or(spare_cores.clamp(1, MAX_DEFAULT_THREADS), |threads| threads.get().into())
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let source = args.source()?;
    let camera = args.camera()?;
    let options =
        Options { fps: args.fps.or(camera.as_ref().and_then(|camera| camera.options.fps)), ..Options::default() };
    let settings = args.settings(&source, camera);
    args.outputs.check(&source, args.config.as_deref()).map_err(UsageError::new)?;
    let cannot_read = || format!("cannot read {source}");

    let mut summary = Summary::new(settings.model.kind);
    let stop = Stop::default();
    let mut capture = Capture::open(&source, &options, &stop).with_context(cannot_read)?;
    // An input that is no use must not cost the user an earlier output.
    let mut frame = capture.read().and_then(|first| first.ok_or(CaptureError::Empty)).with_context(cannot_read)?;
    let mut pipeline = Pipeline::new(settings.clone(), Workers::new(args.threads())?);
    let mut files = Files::create(&args.outputs, &frame, capture.info())?;
    let progress = progress_bar(capture.info());
    stop_on_signal(stop.clone())?;
    let frames = read_ahead(capture)?;

    let ending = loop {
        let detection = pipeline.process(&frame.picture(), frame.stamp)?;
        files.write(&frame, detection, &settings.privacy)?;
        summary.add(detection);
        progress.inc(1);
        match next_frame(&frames, &stop) {
            Ok(next) => frame = next,
            Err(ending) => break ending,
        }
    };
    progress.finish_and_clear();
    files.write_events(&pipeline.interrupt())?;
    files.finish()?;

    let frames = summary.frames;
    match ending {
        Ending::Whole => {}
        Ending::CutOff => tracing::warn!("{source} is cut off: it ends early, after {frames} frames"),
        Ending::Failed(CaptureError::Stopped) => bail!("interrupted after {frames} frames"),
        Ending::Failed(error) => return Err(error).context(format!("cannot read {source} past {frames} frames")),
    }
    if summary.damaged > 0 {
        tracing::warn!("{source}: {} damaged frames were not analysed", summary.damaged);
    }
    if args.outputs.is_empty() {
        summary.print(&mut io::stdout())?;
    } else if io::stderr().is_terminal() {
        summary.print(&mut io::stderr())?;
    }
    Ok(())
}

/// Why no frame follows.
enum Ending {
    Whole,
    CutOff,
    Failed(CaptureError),
}

/// Decodes on a thread of its own. It is not joined, since it may be waiting on a pipe.
fn read_ahead(mut capture: Capture) -> io::Result<Consumer<Result<Frame, Ending>>> {
    let (producer, consumer) = ring(RING_FRAMES, Overflow::Block);
    thread::Builder::new().name("capture".into()).spawn(move || {
        let ending = loop {
            match capture.read() {
                Ok(Some(frame)) => producer.push(Ok(frame))?,
                Ok(None) if capture.was_cut_off() => break Ending::CutOff,
                Ok(None) => break Ending::Whole,
                Err(error) => break Ending::Failed(error),
            }
        };
        producer.push(Err(ending))
    })?;
    Ok(consumer)
}

fn next_frame(frames: &Consumer<Result<Frame, Ending>>, stop: &Stop) -> Result<Frame, Ending> {
    while !stop.is_stopped() {
        match frames.receiver().recv_timeout(Duration::from_millis(100)) {
            Ok(next) => return next,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Ending::Failed(io::Error::other("the decoder died").into()));
            }
        }
    }
    Err(Ending::Failed(CaptureError::Stopped))
}

/// Ctrl-C leaves files that play. A second signal, or a reader that does not read, ends the program at once.
fn stop_on_signal(stop: Stop) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut interrupt, mut terminate) = {
        let _entered = runtime.enter();
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    thread::Builder::new().name("signals".into()).spawn(move || {
        runtime.block_on(async {
            let mut next = async || {
                futures_util::future::select(Box::pin(interrupt.recv()), Box::pin(terminate.recv()))
                    .await
                    .factor_first()
                    .0
            };
            next().await;
            stop.stop();
            tokio::time::timeout(Duration::from_secs(5), next()).await.ok();
        });
        std::process::exit(1)
    })?;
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

struct Summary {
    model: ModelKind,
    started: Instant,
    size: Option<Size>,
    frames: u64,
    damaged: u64,
    seconds: f64,
    total_share: f64,
    peak_share: f32,
    motions: usize,
    scene_changes: usize,
}

impl Summary {
    fn new(model: ModelKind) -> Self {
        Self {
            model,
            started: Instant::now(),
            size: None,
            frames: 0,
            damaged: 0,
            seconds: 0.0,
            total_share: 0.0,
            peak_share: 0.0,
            motions: 0,
            scene_changes: 0,
        }
    }

    fn add(&mut self, detection: &Detection) {
        let share = detection.masks.foreground.share();
        self.size.get_or_insert(detection.masks.foreground.size());
        self.frames += 1;
        self.damaged += u64::from(detection.stamp.damaged);
        self.seconds = detection.stamp.time;
        self.total_share += f64::from(share);
        self.peak_share = self.peak_share.max(share);
        for event in detection.events.iter().filter(|event| event.zone.is_none()) {
            self.motions += usize::from(matches!(event.kind, EventKind::MotionStart { .. }));
            self.scene_changes += usize::from(matches!(event.kind, EventKind::SceneChange { .. }));
        }
    }

    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let (frames, taken) = (self.frames as f64, self.started.elapsed().as_secs_f64());
        let (mean, peak) = (100.0 * self.total_share / frames, 100.0 * self.peak_share);
        writeln!(
            out,
            "video       {} frames of {}, {:.1} s",
            self.frames,
            self.size.unwrap_or_default(),
            self.seconds
        )?;
        writeln!(out, "model       {}", self.model)?;
        writeln!(out, "foreground  {mean:.1} % of the picture on average, {peak:.1} % at most")?;
        writeln!(out, "events      {} of motion, {} of scene change", self.motions, self.scene_changes)?;
        writeln!(out, "speed       {:.0} frames a second, {taken:.2} s in all", frames / taken)
    }
}
