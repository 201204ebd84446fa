//! Masks, overlay video, events and the background, written to files or standard output.

mod background;
mod container;
mod destinations;
mod h264;
mod masks;
mod overlay;

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

pub(crate) use container::{Container, Muxing};
pub use destinations::Destinations;
pub(crate) use destinations::{FileIdentity, extension, is_stdout};
pub(crate) use h264::H264Writer;

use self::background::BackgroundWriter;
use self::masks::MaskWriter;
use self::overlay::OverlayWriter;
use crate::capture::{Frame, StreamInfo};
use crate::events::Event;
use crate::frame::Size;
use crate::pipeline::{Detection, Settings};

/// An output could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}", destinations::describe(.path))]
pub struct WriteError {
    pub path: PathBuf,
    pub source: io::Error,
}

impl WriteError {
    /// The reader has all that it wants, which is no fault.
    pub fn is_closed_pipe(&self) -> bool {
        self.source.kind() == io::ErrorKind::BrokenPipe
    }
}

/// What the frames of an output have in common. Pictures of another size are scaled to fit.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub size: Size,
    pub rate: (u32, u32),
    pub pixel_aspect: (u32, u32),
}

/// The open outputs of one stream. Dropping it closes them properly too, but loses the errors.
pub struct Files {
    masks: Option<Output<MaskWriter>>,
    overlay: Option<Output<OverlayWriter>>,
    events: Option<Output<File>>,
    background: Option<Output<BackgroundWriter>>,
}

impl Files {
    /// Creates the outputs, for frames like `first`. Call [`Destinations::check`] before.
    pub fn create(to: &Destinations, first: &Frame, info: StreamInfo) -> Result<Self, WriteError> {
        let format = Format { size: first.picture().size(), rate: info.rate, pixel_aspect: first.pixel_aspect };
        // A mistake in one name must not cost the earlier file under another.
        for path in [&to.overlay, &to.events, &to.background] {
            Output::create(path, try_writing)?;
        }
        Ok(Self {
            masks: Output::create(&to.masks, |path| MaskWriter::create(path, format, to.shadows))?,
            overlay: Output::create(&to.overlay, |path| OverlayWriter::create(path, format))?,
            events: Output::create(&to.events, create_file)?,
            background: Output::create(&to.background, |path| Ok(BackgroundWriter::new(path)))?,
        })
    }

    /// Creates the output for events alone, which needs no frame.
    pub fn for_events(to: &Destinations) -> Result<Self, WriteError> {
        Ok(Self { masks: None, overlay: None, background: None, events: Output::create(&to.events, create_file)? })
    }

    /// Writes all that was found in a frame. Pictures show the private areas of `settings` in black.
    pub fn write(&mut self, frame: &Frame, detection: &Detection, settings: &Settings) -> Result<(), WriteError> {
        Output::run(&mut self.masks, |masks| masks.write(&detection.masks, detection.stamp))?;
        Output::run(&mut self.overlay, |overlay| overlay.write(&frame.picture(), detection, settings))?;
        self.background.iter_mut().for_each(|output| output.writer.add(frame, &settings.privacy));
        self.write_events(&detection.events)
    }

    /// Writes events that come with no frame, one JSON object to a line.
    pub fn write_events(&mut self, events: &[Event]) -> Result<(), WriteError> {
        Output::run(&mut self.events, |file| {
            events.iter().try_for_each(|event| file.write_all((serde_json::to_string(event)? + "\n").as_bytes()))
        })
    }

    pub fn finish(mut self) -> Result<(), WriteError> {
        Output::run(&mut self.masks, MaskWriter::finish)?;
        Output::run(&mut self.overlay, OverlayWriter::finish)?;
        Output::run(&mut self.background, BackgroundWriter::finish)
    }
}

/// A writer with the path that its errors name.
struct Output<W> {
    path: PathBuf,
    writer: W,
}

impl<W> Output<W> {
    fn create(path: &Option<PathBuf>, create: impl FnOnce(&Path) -> io::Result<W>) -> Result<Option<Self>, WriteError> {
        let Some(path) = path.clone() else { return Ok(None) };
        match create(&path) {
            Ok(writer) => Ok(Some(Self { path, writer })),
            Err(source) => Err(WriteError { path, source }),
        }
    }

    fn run(output: &mut Option<Self>, work: impl FnOnce(&mut W) -> io::Result<()>) -> Result<(), WriteError> {
        let Some(Self { path, writer }) = output else { return Ok(()) };
        work(writer).map_err(|source| WriteError { path: path.clone(), source })
    }
}

/// Empties nothing, and leaves pipes alone, whose reader would take the closing for the end.
pub(crate) fn try_writing(path: &Path) -> io::Result<()> {
    if destinations::is_stdout(path) || path.metadata().is_ok_and(|found| found.file_type().is_fifo()) {
        return Ok(());
    }
    File::options().append(true).create(true).open(path).map(drop)
}

/// Unbuffered, so that a reader gets each frame and event at once.
pub(crate) fn create_file(path: &Path) -> io::Result<File> {
    if destinations::is_stdout(path) {
        io::stdout().as_fd().try_clone_to_owned().map(File::from)
    } else {
        File::create(path)
    }
}
