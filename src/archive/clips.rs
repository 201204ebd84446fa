//! The folder of clips, each named after its visit.

use std::fs::{self, DirBuilder, Metadata};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::disk;

pub(super) struct ClipFolder(PathBuf);

impl ClipFolder {
    pub fn new(state_dir: &Path) -> Self {
        let folder = state_dir.join("clips");
        // If this fails, so does each clip, and its camera says why.
        let _ = DirBuilder::new().mode(0o700).create(&folder);
        Self(folder)
    }

    pub fn path(&self, visit: i64) -> PathBuf {
        self.0.join(format!("{visit}.mp4"))
    }

    pub fn has(&self, visit: i64) -> bool {
        self.path(visit).metadata().is_ok_and(|file| file.len() > 0)
    }

    /// Newest first.
    pub fn list(&self) -> Vec<(i64, Metadata)> {
        let clip = |entry: fs::DirEntry| {
            Some((entry.file_name().to_str()?.strip_suffix(".mp4")?.parse().ok()?, entry.metadata().ok()?))
        };
        let mut clips: Vec<_> = fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(clip).collect();
        clips.sort_unstable_by_key(|(visit, _)| std::cmp::Reverse(*visit));
        clips
    }

    pub fn remove(&self, visit: i64) -> io::Result<()> {
        disk::remove(&self.path(visit))
    }

    /// Removes the clips from before `oldest`, and the oldest ones until the rest fit in `max_bytes`.
    pub fn prune(&self, oldest: Timestamp, max_bytes: u64) -> io::Result<()> {
        let (mut bytes, mut outcome) = (0, Ok(()));
        let is_old = |time| Timestamp::try_from(time).is_ok_and(|time| time < oldest);
        for (visit, file) in self.list() {
            bytes += file.len();
            if bytes > max_bytes || file.modified().is_ok_and(is_old) {
                outcome = outcome.and(self.remove(visit));
            }
        }
        outcome
    }
}
