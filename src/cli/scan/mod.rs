//! `bgsubd scan`: the visits in many recordings.

mod inputs;
mod outputs;
mod report;
mod search;

use std::cmp::Reverse;
use std::io::{self, IsTerminal};
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::thread;

use anyhow::bail;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::iter::{ParallelBridge, ParallelIterator};

use self::inputs::Recordings;
use self::outputs::{ClipShelf, Guard};
use self::search::{Findings, Search};
use super::UsageError;
use super::detector::{DetectorArgs, number_in};
use super::replay::stop_on_signal;
use crate::capture::{Source, Stop};
use crate::publish::files::is_stdout;

/// With more, the analysis is the slower part.
const MAX_DECODING_THREADS: usize = 8;

#[derive(clap::Args)]
pub struct ScanArgs {
    /// Video files, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write a row for each visit, - for standard output
    #[arg(long, value_name = "OUT")]
    csv: Option<PathBuf>,
    /// Write each file with its visits and problems, - for standard output
    #[arg(long, value_name = "OUT")]
    json: Option<PathBuf>,
    /// Cut each visit out into this folder, with its best frame
    #[arg(long, value_name = "DIR")]
    clips: Option<PathBuf>,
    /// How much of the recording a clip shows before and after its visit
    #[arg(long, value_name = "SECONDS", default_value_t = 2.0, requires = "clips")]
    #[arg(value_parser = |text: &str| number_in(text, 0.0, 3600.0))]
    padding: f64,
    /// Replace the results of an earlier scan
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    detector: DetectorArgs,
    /// How many cores to use: one for each file, and the rest for decoding [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,
}

pub fn run(args: ScanArgs) -> anyhow::Result<()> {
    let (settings, mut options) = args.detector.resolve(&Source::Stdin)?;
    let recordings = Recordings::find(&args.paths, args.clips.as_deref());
    recordings.passed_over().inspect(|others| tracing::info!("{others}"));
    if recordings.found.is_empty() {
        bail!("found no recordings: name the files themselves if their names do not end like a video's");
    }
    if args.csv.as_deref().is_some_and(is_stdout) && args.json.as_deref().is_some_and(is_stdout) {
        return Err(UsageError::new("--csv and --json cannot both go to standard output").into());
    }
    let read = recordings.found.iter().map(|recording| &*recording.path).chain(args.detector.config.as_deref());
    let mut guard = Guard::new(read, args.overwrite);
    let reports = [("--csv", &args.csv), ("--json", &args.json)];
    reports.iter().try_for_each(|(option, path)| path.iter().try_for_each(|path| guard.claim(option, path)))?;
    let shelf = args.clips.as_deref().map(|folder| ClipShelf::open(folder, &recordings.found, guard)).transpose()?;
    args.csv.iter().chain(&args.json).try_for_each(|path| report::try_writing(path))?;

    let stop = Stop::default();
    stop_on_signal(stop.clone())?;
    let progress = progress_bar(recordings.found.iter().map(|recording| recording.bytes).sum());
    let cores = args.threads.map_or(thread::available_parallelism().map_or(1, usize::from), |count| count.get().into());
    let files_at_once = cores.min(recordings.found.len());
    options.decoding_threads = decoding_threads(cores / files_at_once);
    let search = Search { settings, options, shelf, padding: args.padding, stop, progress };
    let findings = search_all(&search, &recordings, files_at_once)?;
    search.progress.finish_and_clear();

    let failures = findings.iter().filter(|findings| findings.has_failed).count();
    for Findings { file, problems, .. } in &findings {
        problems.iter().for_each(|problem| tracing::warn!("{}: {problem}", report::printable(file)));
    }
    let written = [
        report::save(args.csv.as_deref(), |out| report::csv(&findings, out)),
        report::save(args.json.as_deref(), |out| report::json(&findings, out)),
        if !args.csv.iter().chain(&args.json).any(|path| is_stdout(path)) {
            report::table(&findings, &mut io::stdout().lock()).map_err(Into::into)
        } else if io::stderr().is_terminal() {
            report::table(&findings, &mut io::stderr()).map_err(Into::into)
        } else {
            Ok(())
        },
    ];
    // A reader that closes its pipe must not hide a failure.
    written.into_iter().filter_map(Result::err).find(|error| !super::is_closed_pipe(error)).map_or(Ok(()), Err)?;
    match failures {
        _ if search.stop.is_stopped() => bail!("interrupted"),
        0 => Ok(()),
        _ => bail!("{failures} of {} files had problems", findings.len()),
    }
}

/// A frame waits for the one that it builds on, so it takes a spare thread to keep several cores busy.
fn decoding_threads(cores: usize) -> usize {
    if cores > 1 { MAX_DECODING_THREADS.min(cores + 1) } else { 1 }
}

/// The largest go first, so that no core is left with a long one at the end. The findings are in the order given.
fn search_all(search: &Search, recordings: &Recordings, files_at_once: usize) -> anyhow::Result<Vec<Findings>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(files_at_once).build()?;
    let mut queue: Vec<_> = recordings.found.iter().enumerate().collect();
    queue.sort_by_key(|(_, recording)| Reverse(recording.bytes));
    let each = queue.into_iter().par_bridge().map(|(place, recording)| (place, search.through(recording)));
    let mut findings: Vec<_> = pool.install(|| each.collect());
    findings.sort_by_key(|(place, _)| *place);
    Ok(findings.into_iter().map(|(_, findings)| findings).collect())
}

/// Drawn on a terminal only. It counts bytes, since the number of frames is not known before a file is opened.
fn progress_bar(bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent} %, {eta} left").expect("the template is fixed");
    ProgressBar::new(bytes).with_style(style).with_finish(ProgressFinish::AndClear)
}
