//! The search through one recording.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::inputs::Recording;
use super::outputs::ClipShelf;
use crate::capture::{CaptureError, Frame, Options, Packets, Source, Stop, without_code};
use crate::cli::replay::{Ending, Replay};
use crate::cli::spells::{Blindness, Spells};
use crate::clips::{Cut, Player, Recipe, cut};
use crate::events::{CameraState, Direction, Event, EventKind, Visit};
use crate::pipeline::{Pipeline, Settings};
use crate::publish::files::Muxing;
use crate::publish::picture::picture_jpeg;
use crate::workers::Workers;

/// In these, an empty mask does not mean that nobody came.
const UNWATCHED_STATES: [CameraState; 3] = [CameraState::Learning, CameraState::Covered, CameraState::Frozen];

/// What all recordings are searched with.
pub struct Search {
    pub settings: Settings,
    pub options: Options,
    pub shelf: Option<ClipShelf>,
    pub padding: f64,
    pub stop: Stop,
    pub progress: ProgressBar,
}

/// What one recording came to.
#[derive(Default)]
pub struct Findings {
    pub file: PathBuf,
    /// How far it was analysed.
    pub seconds: f64,
    pub visits: Vec<FoundVisit>,
    pub problems: Vec<String>,
    /// Every frame was searched.
    pub is_whole: bool,
    /// It is broken, or its clips could not be written.
    pub has_failed: bool,
}

pub struct FoundVisit {
    pub summary: Visit,
    /// By the line's name.
    pub crossings: Crossed,
    pub clip: Option<PathBuf>,
    pub picture: Option<PathBuf>,
}

pub type Crossed = BTreeMap<String, BTreeMap<Direction, usize>>;

impl Findings {
    fn fail(&mut self, problem: impl ToString) {
        self.problems.push(problem.to_string());
        self.has_failed = true;
    }

    fn fail_to_write(&mut self, what: &str, error: &io::Error) {
        let problem = format!("cannot write its {what}: {}", without_code(error));
        if !self.problems.contains(&problem) {
            self.fail(problem);
        }
    }
}

/// What is known of the visit that is under way.
#[derive(Default)]
struct UnderWay {
    crossings: Crossed,
    best_frame: Option<Frame>,
}

impl Search {
    pub fn through(&self, recording: &Recording) -> Findings {
        let (mut findings, mut counted) = (Findings { file: recording.path.clone(), ..Findings::default() }, 0);
        let mut reach = |share: f64| {
            let bytes = (recording.bytes as f64 * share.min(1.0)) as u64;
            self.progress.inc(bytes.saturating_sub(std::mem::replace(&mut counted, bytes)));
        };
        match &recording.fault {
            Some(fault) => findings.fail(fault),
            None => self.analyse(&mut findings, &mut reach).unwrap_or_else(|error| findings.fail(error)),
        }
        if let Some(shelf) = &self.shelf
            && let Err(error) = self.cut_clips(shelf, &mut findings)
        {
            findings.fail_to_write("clips", &error);
        }
        reach(1.0);
        findings
    }

    /// `reach` is told the share of the recording that is done.
    fn analyse(&self, findings: &mut Findings, mut reach: impl FnMut(f64)) -> anyhow::Result<()> {
        let (mut replay, mut frame) = Replay::open(&Source::Path(findings.file.clone()), &self.options, &self.stop)?;
        findings.problems.extend(replay.doubt_about_rate.iter().map(|doubt| format!("it {doubt}")));
        if let Some(Err(error)) = self.shelf.as_ref().map(|shelf| shelf.clear(&findings.file)) {
            findings.fail_to_write("clips", &error);
        }
        let mut pipeline = Pipeline::new(self.settings.clone(), Workers::default());
        let (mut blindness, mut under_way) = (Blindness::default(), UnderWay::default());
        let mut unwatched = UNWATCHED_STATES.map(|state| (state, Spells::default()));
        let ending = loop {
            let detection = replay.analyse(&frame, &mut pipeline)?;
            blindness.add(detection.stamp);
            unwatched.iter_mut().for_each(|(state, spells)| spells.add(frame.stamp.time, detection.state == *state));
            self.follow(&detection.events, &mut under_way, findings);
            findings.seconds = frame.stamp.time;
            replay.info.frames.inspect(|&frames| reach(frame.stamp.index as f64 / frames.max(1) as f64));
            if detection.is_best_frame && self.shelf.is_some() {
                under_way.best_frame = Some(frame);
            }
            match replay.next_frame() {
                Ok(next) => frame = next,
                Err(ending) => break ending,
            }
        };
        self.follow(&pipeline.interrupt(), &mut under_way, findings);

        let seconds = findings.seconds;
        let early_end = match ending {
            Ending::Whole => None,
            Ending::CutOff => Some(format!("it is cut off after {seconds:.1} s")),
            Ending::Failed(CaptureError::Stopped) => Some(format!("the scan was interrupted at {seconds:.1} s")),
            Ending::Failed(error) => Some(format!("it cannot be read past {seconds:.1} s: {error}")),
        };
        let faults: Vec<_> = blindness.describe().into_iter().chain(early_end).collect();
        findings.is_whole = faults.is_empty();
        faults.into_iter().for_each(|fault| findings.fail(fault));
        for (state, spells) in unwatched.iter().filter(|(_, spells)| !spells.is_empty()) {
            findings.problems.push(format!("nothing could be found in the state {state}, {spells}"));
            findings.is_whole = false;
        }
        Ok(())
    }

    fn follow(&self, events: &[Event], under_way: &mut UnderWay, findings: &mut Findings) {
        for event in events {
            match &event.kind {
                EventKind::LineCrossed { line, direction, .. } => {
                    *under_way.crossings.entry(line.clone()).or_default().entry(*direction).or_default() += 1;
                }
                EventKind::VisitEnd(summary) => {
                    let UnderWay { crossings, best_frame } = std::mem::take(under_way);
                    let picture = self.shelf.as_ref().zip(best_frame).and_then(|(shelf, frame)| {
                        let path = shelf.path(&findings.file, findings.visits.len() + 1, "jpg");
                        let saved = self.save_picture(&frame, &path).map(|()| path);
                        saved.inspect_err(|error| findings.fail_to_write("best frames", error)).ok()
                    });
                    findings.visits.push(FoundVisit { summary: summary.clone(), crossings, clip: None, picture });
                }
                _ => {}
            }
        }
    }

    fn save_picture(&self, frame: &Frame, path: &Path) -> io::Result<()> {
        let jpeg = picture_jpeg(&frame.picture(), None, &self.settings.privacy, usize::MAX)?;
        File::create_new(path)?.write_all(&jpeg)
    }

    /// After a failure, the clips that were begun are removed, since any of them may be incomplete.
    fn cut_clips(&self, shelf: &ClipShelf, Findings { file, visits, .. }: &mut Findings) -> io::Result<()> {
        if visits.is_empty() || self.stop.is_stopped() {
            return Ok(());
        }
        let packets =
            Packets::open(&Source::Path(file.clone()), &self.options, &self.stop).map_err(io::Error::other)?;
        let cuts = visits.iter_mut().zip(1..).map(|(FoundVisit { summary, clip, .. }, number)| {
            let path = shelf.path(file, number, "mp4");
            let create = Box::new(move || File::create_new(&path).inspect(|_| *clip = Some(path)));
            Cut { times: summary.start - self.padding..summary.end + self.padding, create }
        });
        let recipe = Recipe { privacy: &self.settings.privacy, player: Player::Any, muxing: Muxing::MP4 };
        cut(packets, cuts, recipe).inspect_err(|_| {
            visits.iter_mut().filter_map(|visit| visit.clip.take()).for_each(|path| drop(fs::remove_file(path)));
        })
    }
}
