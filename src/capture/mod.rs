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

mod address;
mod backlog;
mod convert;
mod decoder;
mod decoding;
mod demuxer;
mod error;
mod frame;
mod garble;
mod images;
mod log;
mod network;
mod options;
mod packets;
mod patience;
mod reader;
mod retry;
mod shrink;
mod source;
mod stop;
mod timeline;
mod unpacker;

pub use address::Address;
pub use error::CaptureError;
pub(crate) use error::without_code;
pub use frame::Frame;
pub use images::is_image;
pub(crate) use images::list as numbered_images;
pub use log::init_ffmpeg;
pub use options::{Options, Transport};
pub(crate) use packets::{Packets, VideoTrack};
pub use packets::{Parcel, StreamInfo};
pub use reader::{Capture, Progress};
pub(crate) use retry::keep_connecting;
pub use source::{Secret, Source, SourceError};
pub use stop::Stop;
pub(crate) use timeline::Pace;
pub(crate) use unpacker::Unpacker;
