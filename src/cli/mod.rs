//! The command line: one file for each command.

mod bench;
mod check;
mod demix;
mod denoise;
mod detector;
mod eval;
mod replay;
mod run;
mod scan;
mod segment;
mod spells;
mod still;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing::Level;
use tracing::level_filters::LevelFilter;

use crate::daemon::journal::Log;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Task,
    /// How much to log to standard error: off, error, warn, info or debug
    #[arg(long, global = true, value_name = "LEVEL", default_value = "info", display_order = 100)]
    log: LevelFilter,
}

#[derive(Subcommand)]
enum Task {
    /// Replay a recording as fast as possible, and write its masks, events or an overlay
    Segment(segment::SegmentArgs),
    /// Find the visits in recordings and folders of them, and cut them out
    Scan(scan::ScanArgs),
    /// Score models against ground truth
    Eval(eval::EvalArgs),
    /// Time the models and their stages beside OpenCV's, on the same frames
    Bench(bench::BenchArgs),
    /// Run the daemon: watch cameras, and publish their masks and events
    Run(run::RunArgs),
    /// Validate a configuration without starting anything
    Check(check::CheckArgs),
    /// Separate two mixed pictures
    Demix(demix::DemixArgs),
    /// Remove noise from one picture with BLS-GSM
    Denoise(denoise::DenoiseArgs),
}

impl Task {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Segment(args) => segment::run(args),
            Self::Scan(args) => scan::run(args),
            Self::Eval(args) => eval::run(args),
            Self::Bench(args) => bench::run(args),
            Self::Run(args) => run::run(args),
            Self::Check(args) => check::run(args),
            Self::Demix(args) => demix::run(args),
            Self::Denoise(args) => denoise::run(args),
        }
    }
}

/// Wrong usage or configuration, which exits with status 2 instead of 1.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

impl UsageError {
    pub fn new(reason: impl ToString) -> Self {
        Self(reason.to_string())
    }
}

/// Runs the command named on the command line.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    // The journal and a terminal both have their own sense of time.
    let logger = tracing_subscriber::fmt().with_writer(Log(Level::INFO)).without_time().with_target(false);
    logger.with_max_level(cli.log).log_internal_errors(false).init();
    match cli.command.run() {
        Err(error) if !is_closed_pipe(&error) => {
            // A line break in a file name must not break the line.
            let message = format!("{error:#}").replace(['\n', '\r'], " ");
            Log(Level::ERROR).write_all(format!("bgsubd: {message}\n").as_bytes()).ok();
            ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
        }
        _ => ExitCode::SUCCESS,
    }
}

/// A reader such as `head` has all that it wants. Commands print with `writeln!`, since `println!` would panic.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
