//! A captured frame, which owns its pixels and can be sent to another thread.

use std::time::{Instant, SystemTime};

use ffmpeg_next::frame::Video;

use super::shrink::Shrunk;
use crate::frame::{Picture, PictureError, Plane, Range, Size, Stamp};

/// An upright picture with its place in the stream.
pub struct Frame {
    pub stamp: Stamp,
    /// When it left the decoder, for measuring latency.
    pub decoded_at: Instant,
    /// The same moment by the wall clock.
    pub wall_time: SystemTime,
    /// The width and height of one pixel as a player draws it; `(1, 1)` unless the video is anamorphic.
    pub pixel_aspect: (u32, u32),
    pub(super) pixels: Pixels,
}

impl Frame {
    pub fn picture(&self) -> Picture<'_> {
        match &self.pixels {
            Pixels::Decoded(planar) => planar.picture(),
            Pixels::Shrunk(shrunk) => shrunk.picture(),
        }
    }
}

pub(super) enum Pixels {
    Decoded(Planar),
    Shrunk(Shrunk),
}

/// One of FFmpeg's frames, in 8-bit YUV 4:2:0.
pub(super) struct Planar {
    video: Video,
    range: Range,
}

impl Planar {
    pub fn new(video: Video, range: Range) -> Result<Self, PictureError> {
        picture_of(&video, range)?;
        Ok(Self { video, range })
    }

    pub fn picture(&self) -> Picture<'_> {
        picture_of(&self.video, self.range).expect("`new` checked the planes")
    }
}

/// Borrows a frame that is in 8-bit YUV 4:2:0.
pub(super) fn picture_of(video: &Video, range: Range) -> Result<Picture<'_>, PictureError> {
    let size = size_of(video);
    let plane = |index, size| Plane::new(video.data(index), size, video.stride(index));
    Picture::new([plane(0, size)?, plane(1, size.chroma())?, plane(2, size.chroma())?], range)
}

pub(super) fn size_of(video: &Video) -> Size {
    Size::new(video.width() as usize, video.height() as usize)
}
