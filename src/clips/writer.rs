//! The thread that writes one camera's clips.
//!
//! A clip grows in fragments of a second, so it plays whenever the process dies. Once it is complete, a plain MP4 with
//! an index takes its place, in which every player can seek.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use parking_lot::Mutex;
use rustix::fs::{AtFlags, CWD, Mode, OFlags, RenameFlags};

use super::clip::{ClipFile, Player, Recipe};
use super::cut::{Cut, cut};
use super::reel::Reel;
use crate::capture::{Packets, Parcel};
use crate::config::ClipLimits;
use crate::disk::PRIVATE;
use crate::mask::Polygon;
use crate::publish::files::Muxing;

const LEAD: Duration = Duration::from_secs(5);
const TAIL: Duration = Duration::from_secs(2);
/// A visit is known some time after it began.
const REEL_SECONDS: f64 = 8.0;

pub(super) enum Delivery {
    Parcel {
        parcel: Parcel,
        follows_loss: bool,
    },
    /// A visit's file, and when it began.
    Begin(PathBuf, Instant),
    /// When its last object was last seen.
    End(Instant),
    Close,
}

/// What the thread has in common with those who feed it.
#[derive(Default)]
pub(super) struct WriterState {
    pub queued_bytes: AtomicUsize,
    /// An area has become private since the thread was started, so what it has yet to finish must not be kept.
    pub is_withdrawn: AtomicBool,
    pub writing_problem: Mutex<Option<String>>,
    pub source_problem: Mutex<Option<String>>,
}

pub(super) struct ClipWriter {
    shared: Arc<WriterState>,
    privacy: Vec<Polygon>,
    max_length: Duration,
    reel: Reel,
    job: Option<Assignment>,
}

struct Assignment {
    path: PathBuf,
    start: Instant,
    /// With its start on the reel, once there has been a keyframe.
    clip: Option<(ClipFile, f64)>,
}

impl ClipWriter {
    pub fn new(shared: Arc<WriterState>, privacy: Vec<Polygon>, limits: ClipLimits) -> Self {
        let reel = Reel::new(REEL_SECONDS, limits.pre_roll_bytes);
        Self { shared, privacy, max_length: limits.max_length, reel, job: None }
    }

    pub fn run(mut self, messages: &Receiver<Delivery>) {
        for message in messages {
            let outcome = match message {
                Delivery::Parcel { parcel, follows_loss } => {
                    self.shared.queued_bytes.fetch_sub(parcel.bytes(), Ordering::Relaxed);
                    self.take(parcel, follows_loss)
                }
                Delivery::Begin(path, began) => {
                    self.end(Instant::now());
                    let start = began.checked_sub(LEAD.min(self.max_length / 2)).unwrap_or(began);
                    self.job = Some(Assignment { path, start, clip: None });
                    self.open()
                }
                Delivery::End(last_seen) => {
                    self.end(last_seen + TAIL);
                    Ok(())
                }
                Delivery::Close => break,
            };
            if let Err(error) = outcome {
                self.give_up(&error);
            }
        }
        self.end(Instant::now());
    }

    fn take(&mut self, parcel: Parcel, follows_loss: bool) -> io::Result<()> {
        let Some(parcel) = self.reel.splice(parcel, follows_loss) else { return Ok(()) };
        let written = match self.job.as_mut().and_then(|job| job.clip.as_mut()) {
            Some((_, start)) if parcel.time >= *start + self.max_length.as_secs_f64() => {
                self.end(parcel.arrived);
                Ok(())
            }
            Some((clip, _)) => clip.write(&parcel),
            None => Ok(()),
        };
        self.reel.keep(parcel);
        written.and_then(|()| self.open())
    }

    /// Starts the file that is wanted, if there is a keyframe to start it with.
    fn open(&mut self) -> io::Result<()> {
        let Some(job) = self.job.as_mut().filter(|job| job.clip.is_none()) else { return Ok(()) };
        let start = self.reel.time_at(job.start);
        let Some(first) = self.reel.since(start).next() else { return Ok(()) };
        let file = match File::options().write(true).create_new(true).mode(PRIVATE).open(&job.path) {
            // The settings changed during the visit, which has its clip already.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                self.job = None;
                return Ok(());
            }
            file => file?,
        };
        let recipe = Recipe { privacy: &self.privacy, player: Player::Browser, muxing: Muxing::FRAGMENTS };
        let (clip, _) = job.clip.insert((ClipFile::create(file, first, start, recipe)?, start.max(first.time)));
        self.reel.since(start).try_for_each(|parcel| clip.write(parcel))
    }

    fn end(&mut self, at: Instant) {
        let Some((clip, start)) = self.job.as_mut().and_then(|job| job.clip.take()) else { return self.job = None };
        let times =
            start - clip.first_time()..self.reel.time_at(at).min(self.reel.complete_until()) - clip.first_time();
        if let Err(error) = clip.finish() {
            return self.give_up(&error);
        }
        *self.shared.writing_problem.lock() = None;
        let Some(Assignment { path, .. }) = self.job.take() else { return };
        if let Err(error) = index(&path, times) {
            tracing::debug!("{} stays in fragments: {error}", path.display());
        }
        if self.shared.is_withdrawn.load(Ordering::Relaxed) {
            let _ = fs::remove_file(path);
        }
    }

    /// Keeps what was written, if that plays.
    fn give_up(&mut self, error: &io::Error) {
        let Some(Assignment { path, clip, .. }) = self.job.take() else { return };
        drop(clip);
        let plays = Packets::of_clip(&path).and_then(|mut packets| packets.read()).is_ok_and(|first| first.is_some());
        if !plays || self.shared.is_withdrawn.load(Ordering::Relaxed) {
            let _ = fs::remove_file(&path);
        }
        let (folder, reason) = (path.with_file_name(""), crate::capture::without_code(error));
        *self.shared.writing_problem.lock() = Some(format!("cannot write a clip in {}: {reason}", folder.display()));
    }
}

/// Replaces a fragmented file with a plain one of the stretch `times`.
///
/// The draft has no name while it is written, and an exchange needs both files. So a clip that is deleted meanwhile,
/// for a new private area, neither lingers nor comes back.
fn index(path: &Path, times: Range<f64>) -> io::Result<()> {
    let (flags, name) = (OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, path.with_extension("new"));
    let draft = File::from(rustix::fs::open(path.with_file_name("."), flags, Mode::from(PRIVATE))?);
    let recipe = Recipe { privacy: &[], player: Player::Any, muxing: Muxing::MP4 };
    cut(
        Packets::of_clip(path).map_err(io::Error::other)?,
        [Cut { times, create: Box::new(|| draft.try_clone()) }],
        recipe,
    )?;
    draft.sync_all()?;
    rustix::fs::linkat(CWD, format!("/proc/self/fd/{}", draft.as_raw_fd()), CWD, &name, AtFlags::SYMLINK_FOLLOW)?;
    let exchanged = rustix::fs::renameat_with(CWD, &name, CWD, path, RenameFlags::EXCHANGE);
    fs::remove_file(name).and(exchanged.map_err(Into::into))
}
