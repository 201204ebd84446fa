//! The recordings among the files and folders that were named.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::capture::CaptureError;
use crate::publish::files::{FileIdentity, extension};

/// In a folder, only these count: a memory card also holds thumbnails, indexes and logs.
const VIDEO_EXTENSIONS: [&str; 30] = [
    "264", "265", "3gp", "asf", "av1", "avi", "dav", "dv", "flv", "h264", "h265", "hevc", "m2ts", "m4v", "mjpeg",
    "mjpg", "mkv", "mod", "mov", "mp4", "mpeg", "mpg", "mts", "mxf", "ogv", "ts", "vob", "webm", "wmv", "y4m",
];
const MOST_KINDS_NAMED: usize = 8;

pub struct Recording {
    pub path: PathBuf,
    pub bytes: u64,
    /// Why it cannot even be opened. It may then be a folder.
    pub fault: Option<String>,
}

#[derive(Default)]
pub struct Recordings {
    /// Each once, however many names lead to it.
    pub found: Vec<Recording>,
    known: HashSet<FileIdentity>,
    others: usize,
    other_kinds: BTreeSet<String>,
}

impl Recordings {
    /// Hidden files and folders are passed over, and so is the folder of `clips`, unless they are named.
    pub fn find(paths: &[PathBuf], clips: Option<&Path>) -> Self {
        let (mut recordings, clips) = (Self::default(), clips.map(FileIdentity::of));
        let is_wanted = |entry: &DirEntry| {
            let holds_clips = || entry.file_type().is_dir() && Some(FileIdentity::of(entry.path())) == clips;
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".") && !holds_clips()
        };
        for path in paths {
            for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted) {
                match entry {
                    Ok(entry) => recordings.consider(entry),
                    Err(error) => {
                        let path = error.path().unwrap_or(path).to_owned();
                        // A loop of links has no such error, and its files are found anyway.
                        if let Some(error) = error.into_io_error() {
                            recordings.add(path, Some(CaptureError::from(error).to_string()));
                        }
                    }
                }
            }
        }
        recordings
    }

    fn consider(&mut self, entry: DirEntry) {
        let kind = extension(entry.path()).unwrap_or_default();
        if entry.file_type().is_dir() {
        } else if entry.depth() > 0 && !VIDEO_EXTENSIONS.contains(&&*kind) {
            self.others += 1;
            self.other_kinds.insert(format!(".{}", kind.escape_debug()));
        } else {
            let fault = (!entry.file_type().is_file()).then(|| "it is a pipe or a device, expected a file".into());
            self.add(entry.into_path(), fault);
        }
    }

    fn add(&mut self, path: PathBuf, fault: Option<String>) {
        if self.known.insert(FileIdentity::of(&path)) {
            self.found.push(Recording { bytes: path.metadata().map_or(0, |found| found.len()), path, fault });
        }
    }

    /// What to say of the other files in the folders, if there are any.
    pub fn passed_over(&self) -> Option<String> {
        let kinds: Vec<_> = self.other_kinds.iter().take(MOST_KINDS_NAMED).map(String::as_str).collect();
        (self.others > 0)
            .then(|| format!("files not named like videos: {} passed over ({})", self.others, kinds.join(" ")))
    }
}
