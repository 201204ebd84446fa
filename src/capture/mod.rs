//! From a source to stamped frames, on FFmpeg.
//!
//! ```no_run
//! use bgsubd::capture::{Capture, Options, Source, Stop};
//!
//! let source = Source::parse("porch.mp4")?;
//! let mut capture = Capture::open(&source, &Options::default(), &Stop::default())?;
//! while let Some(frame) = capture.read()? {
//!     println!("{:.2} s: {}", frame.stamp.time, frame.picture().size());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backlog;
mod convert;
mod decoder;
mod demuxer;
mod error;
mod frame;
mod images;
mod log;
mod options;
mod reader;
mod shrink;
mod source;
mod stop;
mod timeline;

pub use error::CaptureError;
pub use frame::Frame;
pub use images::is_image;
pub use log::init_ffmpeg;
pub use options::{Options, Transport};
pub use reader::{Capture, StreamInfo};
pub use source::{Address, Secret, Source, SourceError};
pub use stop::Stop;
