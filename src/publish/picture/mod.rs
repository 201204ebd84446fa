//! Pictures for people and programs, drawn and encoded in memory.

mod jpeg;
mod mask;
mod overlay;
mod render;
mod resize;
mod snapshot;

pub use mask::{GreyMask, grey_png};
pub use overlay::draw_overlay;
pub use render::{Effort, mask_png, picture_bgr, picture_jpeg};
pub(crate) use resize::Resizer;
pub use snapshot::{Jpeg, Snapshot};

use std::io;

/// Keeps the system's error code, by which a full disk or a closed pipe is known.
pub(crate) fn io_error(error: ffmpeg_next::Error) -> io::Error {
    match error {
        ffmpeg_next::Error::Other { errno } => io::Error::from_raw_os_error(errno),
        other => io::Error::other(other),
    }
}
