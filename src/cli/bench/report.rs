//! Frame times, summed up as a table or JSON.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use crate::frame::Size;
use crate::model::{APPLY_LAP, ModelKind};
use crate::pipeline::Pipeline;

/// The model that ratios refer to.
pub const BASELINE: ModelKind = ModelKind::OpencvMog2;

/// What one model spent on the timed frames.
pub struct Timings {
    model: ModelKind,
    /// The charged time of each frame: `apply` for OpenCV's models, and every stage for ours.
    frames: Vec<Duration>,
    stages: Vec<(&'static str, Duration)>,
    state_bytes: usize,
}

impl Timings {
    pub fn new(model: ModelKind) -> Self {
        Self { model, frames: Vec::new(), stages: Vec::new(), state_bytes: 0 }
    }

    fn charges(&self, stage: &str) -> bool {
        stage == APPLY_LAP || !matches!(self.model, ModelKind::OpencvMog2 | ModelKind::OpencvKnn)
    }

    /// Adds the frame that `pipeline` has just processed.
    pub fn record(&mut self, pipeline: &Pipeline) {
        let laps = pipeline.laps().stages();
        self.frames.push(laps.iter().filter(|(stage, _)| self.charges(stage)).map(|(_, spent)| *spent).sum());
        for &(stage, spent) in laps {
            match self.stages.iter_mut().find(|(name, _)| *name == stage) {
                Some((_, total)) => *total += spent,
                None => self.stages.push((stage, spent)),
            }
        }
        self.state_bytes = self.state_bytes.max(pipeline.state_bytes());
    }

    fn mean(&self) -> f64 {
        self.frames.iter().sum::<Duration>().as_secs_f64() / self.frames.len() as f64
    }

    /// In seconds, by nearest rank. The frames are sorted.
    fn percentile(&self, percent: usize) -> f64 {
        self.frames[(self.frames.len() * percent).div_ceil(100) - 1].as_secs_f64()
    }
}

#[derive(Serialize)]
pub struct Report {
    cpu: String,
    simd: &'static str,
    threads: usize,
    width: usize,
    height: usize,
    frames: usize,
    /// For a pixel of the recording, before any scaling.
    decode_ns_per_pixel: f64,
    models: Vec<ModelReport>,
}

#[derive(Serialize)]
struct ModelReport {
    model: ModelKind,
    ns_per_pixel: f64,
    times_mog2: f64,
    /// The same from the median frames, which other load on the machine disturbs less.
    median_times_mog2: f64,
    median_ms: f64,
    p99_ms: f64,
    worst_ms: f64,
    state_bytes_per_pixel: f64,
    stages: Vec<StageReport>,
}

#[derive(Serialize)]
struct StageReport {
    stage: &'static str,
    ns_per_pixel: f64,
    charged: bool,
}

impl Report {
    /// Every model has timed the same frames, at least one, and [`BASELINE`] is among them.
    pub fn new(
        size: Size,
        simd: &'static str,
        threads: usize,
        decode_ns_per_pixel: f64,
        mut timings: Vec<Timings>,
    ) -> Self {
        timings.iter_mut().for_each(|timings| timings.frames.sort());
        let baseline = timings.iter().find(|timings| timings.model == BASELINE).expect("the baseline always runs");
        let (frames, pixels) = (baseline.frames.len(), size.area() as f64);
        let of_model = |timings: &Timings| ModelReport {
            model: timings.model,
            ns_per_pixel: timings.mean() * 1e9 / pixels,
            times_mog2: baseline.mean() / timings.mean(),
            median_times_mog2: baseline.percentile(50) / timings.percentile(50),
            median_ms: timings.percentile(50) * 1e3,
            p99_ms: timings.percentile(99) * 1e3,
            worst_ms: timings.percentile(100) * 1e3,
            state_bytes_per_pixel: timings.state_bytes as f64 / pixels,
            stages: Vec::from_iter(timings.stages.iter().map(|&(stage, total)| StageReport {
                stage,
                ns_per_pixel: total.as_nanos() as f64 / pixels / frames as f64,
                charged: timings.charges(stage),
            })),
        };
        let (Size { width, height }, models) = (size, timings.iter().map(of_model).collect());
        Self { cpu: cpu_name(), simd, threads, width, height, frames, decode_ns_per_pixel, models }
    }
}

fn cpu_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let named = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    named.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).into()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cpu, simd, threads, width, height, frames, decode_ns_per_pixel, models } = self;
        writeln!(f, "{cpu}, {simd}, threads: {threads}")?;
        writeln!(f, "{frames} frames of {width}x{height}; decoding took {decode_ns_per_pixel:.2} ns a source pixel\n")?;
        writeln!(f, "model          ns/pixel    x MOG2 by median median ms    p99 ms  worst ms   B/pixel")?;
        for each in models {
            write!(
                f,
                "{:13}{:10.2}{:10.1}{:10.1}",
                each.model, each.ns_per_pixel, each.times_mog2, each.median_times_mog2
            )?;
            writeln!(
                f,
                "{:10.2}{:10.2}{:10.2}{:10.1}",
                each.median_ms, each.p99_ms, each.worst_ms, each.state_bytes_per_pixel
            )?;
            for StageReport { stage, ns_per_pixel, charged } in &each.stages {
                writeln!(f, "  {stage:11}{ns_per_pixel:10.2}{}", if *charged { "" } else { "  not charged" })?;
            }
        }
        Ok(())
    }
}
