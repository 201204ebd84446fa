//! The outputs that a user names, checked before anything is written.

use std::io::IsTerminal;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::capture::Source;

/// File name extensions of overlay video, with FFmpeg's names for their containers.
const OVERLAY_CONTAINERS: [(&str, &str); 4] = [("mp4", "mp4"), ("mkv", "matroska"), ("mov", "mov"), ("ts", "mpegts")];

/// Where results go.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
pub struct Destinations {
    /// Write the masks: - or x.y4m for a grey Y4M stream, x.mkv for lossless video, dir/ for PNG files
    #[arg(long, value_name = "OUT")]
    pub masks: Option<PathBuf>,
    /// Write shadows into the masks as 127 instead of 0
    #[arg(long, requires = "masks")]
    pub shadows: bool,
    /// Write the events as JSON Lines, - for standard output
    #[arg(long, value_name = "OUT")]
    pub events: Option<PathBuf>,
    /// Write the video with the foreground marked, as .mp4, .mkv, .mov or .ts
    #[arg(long, value_name = "OUT")]
    pub overlay: Option<PathBuf>,
    /// The empty scene, which takes a recording that ends.
    #[arg(skip)]
    pub background: Option<PathBuf>,
}

/// The outputs cannot be written as they were named.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DestinationError(String);

impl Destinations {
    pub fn is_empty(&self) -> bool {
        self.named().next().is_none()
    }

    /// Refuses unknown formats, and outputs that would overwrite the source, the config file or each other.
    pub fn check(&self, source: &Source, config: Option<&Path>) -> Result<(), DestinationError> {
        let refuse = |reason: String| Err(DestinationError(reason));
        if let Some(path) = &self.masks {
            MaskFormat::of(path)?;
            if is_stdout(path) && std::io::stdout().is_terminal() {
                return refuse("--masks - writes binary video: send it to a pipe or a file".into());
            }
        }
        self.overlay.as_deref().map(overlay_container).transpose()?;
        let is_picture = |path: &&PathBuf| matches!(extension(path).as_deref(), Some("png" | "jpg" | "jpeg"));
        if let Some(path) = self.background.as_ref().filter(|path| !is_picture(path)) {
            return refuse(format!("--background is {}, expected a .png or .jpg file", path.display()));
        }

        let input = match source {
            Source::Stdin => Some(Path::new("/dev/stdin")).filter(|stdin| stdin.is_file()),
            Source::Path(path) | Source::Webcam(path) => Some(path.as_path()),
            Source::Network(_) => None,
        };
        let read = [("the input", input), ("the config file", config)];
        let mut taken: Vec<_> =
            read.into_iter().filter_map(|(name, path)| Some((name, FileIdentity::of(path?)))).collect();
        for (option, path) in self.named().filter(|(_, path)| *path != Path::new("/dev/null")) {
            let place = FileIdentity::of(if is_stdout(path) { Path::new("/dev/stdout") } else { path });
            if let Some((other, _)) = taken.iter().find(|(_, taken)| *taken == place) {
                return refuse(format!("{option} would overwrite {other}: both are {}", describe(path)));
            }
            if input.is_some_and(|input| holds_image(input, path)) {
                return refuse(format!("{option} would overwrite {}, an image of the input", describe(path)));
            }
            taken.push((option, place));
        }
        match (&self.masks, input.and_then(|input| input.canonicalize().ok())) {
            (Some(masks), Some(input)) if holds_image(masks, &input) => {
                refuse(format!("--masks could overwrite the input, an image in {}", describe(masks)))
            }
            _ => Ok(()),
        }
    }

    fn named(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let outputs = [
            ("--masks", &self.masks),
            ("--events", &self.events),
            ("--overlay", &self.overlay),
            ("--background", &self.background),
        ];
        outputs.into_iter().filter_map(|(option, path)| Some((option, path.as_deref()?)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MaskFormat {
    Y4m,
    Matroska,
    Folder,
}

impl MaskFormat {
    pub fn of(path: &Path) -> Result<Self, DestinationError> {
        let is_stream =
            path.metadata().is_ok_and(|found| found.file_type().is_fifo() || found.file_type().is_char_device());
        match extension(path).as_deref() {
            _ if is_stdout(path) => Ok(Self::Y4m),
            _ if path.is_dir() || path.as_os_str().as_bytes().ends_with(b"/") => Ok(Self::Folder),
            Some("mkv") => Ok(Self::Matroska),
            Some("y4m") => Ok(Self::Y4m),
            _ if is_stream || path.starts_with("/dev") && path.exists() => Ok(Self::Y4m),
            None => Ok(Self::Folder),
            Some(_) => Err(DestinationError(format!(
                "--masks is {}, expected -, a .y4m or .mkv file, or a folder that ends in /",
                path.display()
            ))),
        }
    }
}

pub(super) fn overlay_container(path: &Path) -> Result<&'static str, DestinationError> {
    let known = OVERLAY_CONTAINERS.into_iter().find(|(known, _)| Some(*known) == extension(path).as_deref());
    known.map(|(_, container)| container).ok_or_else(|| {
        DestinationError(format!("--overlay is {}, expected a .mp4, .mkv, .mov or .ts file", path.display()))
    })
}

pub(crate) fn is_stdout(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(super) fn describe(path: &Path) -> String {
    if is_stdout(path) { "standard output".into() } else { path.display().to_string() }
}

pub(crate) fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_string_lossy().to_ascii_lowercase())
}

fn holds_image(folder: &Path, file: &Path) -> bool {
    file.is_file()
        && crate::capture::is_image(file)
        && FileIdentity::of(&file.with_file_name(".")) == FileIdentity::of(folder)
}

/// A file, whatever links and spellings lead to it.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum FileIdentity {
    Existing { device: u64, inode: u64 },
    New(PathBuf),
}

impl FileIdentity {
    pub fn of(path: &Path) -> Self {
        path.metadata().map_or_else(
            |_| {
                let folder = path.with_file_name(".").canonicalize();
                Self::New(folder.map_or(path.into(), |folder| folder.join(path.file_name().unwrap_or_default())))
            },
            |found| Self::Existing { device: found.dev(), inode: found.ino() },
        )
    }
}
