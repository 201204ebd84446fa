//! One clip, copied if it can be and encoded if it must be.

use std::fs::File;
use std::io;
use std::sync::Arc;

use ffmpeg_next::codec::Id;

use super::copier::{Copier, fits_in_mp4};
use crate::capture::{Parcel, Unpacker, VideoTrack};
use crate::frame::{Picture, PictureBuf, Size};
use crate::mask::{Polygon, blank_polygons};
use crate::publish::files::{Format, H264Writer, Muxing};

/// Larger pictures could not be encoded as fast as they come.
const MAX_ENCODED_HEIGHT: usize = 1080;
/// No frame is held back, so none is lost with the process.
const X264_SETTINGS: &[(&str, &str)] =
    &[("preset", "superfast"), ("tune", "zerolatency"), ("crf", "25"), ("g", "50"), ("threads", "1")];

/// What a clip has to play in.
#[derive(Clone, Copy)]
pub(crate) enum Player {
    Browser,
    Any,
}

#[derive(Clone, Copy)]
pub(crate) struct Recipe<'a> {
    pub privacy: &'a [Polygon],
    pub player: Player,
    pub muxing: Muxing,
}

pub(super) struct ClipFile {
    method: Method,
    track: Arc<VideoTrack>,
    /// The time of the file's first frame, which is a keyframe.
    first_time: f64,
    /// The stream has turned into one that the file cannot hold.
    is_closed: bool,
}

enum Method {
    Copy(Copier),
    Encode(Unpacker, Box<Painter>),
}

impl ClipFile {
    /// `first` is a keyframe, which is still to be written. Players start at the time `start`, if that is later.
    pub fn create(file: File, first: &Parcel, start: f64, recipe: Recipe) -> io::Result<Self> {
        let (track, start) = (first.track.clone(), start.max(first.time));
        let plays = match recipe.player {
            Player::Browser => matches!(track.codec(), Id::H264 | Id::HEVC | Id::VP9 | Id::AV1),
            Player::Any => fits_in_mp4(track.codec()),
        };
        let (method, first_time) = if plays && track.can_be_copied() && recipe.privacy.is_empty() {
            (Method::Copy(Copier::create(file, first, start, recipe.muxing)?), first.time)
        } else {
            let Recipe { privacy, muxing, .. } = recipe;
            let painter = Painter { file, muxing, rate: track.info.rate, privacy: privacy.into(), start, open: None };
            (Method::Encode(Unpacker::new(&track).map_err(io::Error::other)?, painter.into()), start)
        };
        Ok(Self { method, track, first_time, is_closed: false })
    }

    pub fn first_time(&self) -> f64 {
        self.first_time
    }

    pub fn write(&mut self, parcel: &Parcel) -> io::Result<()> {
        if !Arc::ptr_eq(&std::mem::replace(&mut self.track, parcel.track.clone()), &parcel.track) {
            match &mut self.method {
                Method::Copy(copier) => self.is_closed |= !copier.takes(parcel),
                Method::Encode(unpacker, _) => *unpacker = Unpacker::new(&parcel.track).map_err(io::Error::other)?,
            }
        }
        match &mut self.method {
            // B-frames just after the first keyframe may lean on what came before it.
            Method::Copy(_) if self.is_closed || parcel.time < self.first_time => Ok(()),
            Method::Copy(copier) => copier.write(parcel),
            Method::Encode(unpacker, painter) => unpacker.unpack(Some(parcel), |picture| painter.write(picture)),
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        match &mut self.method {
            Method::Copy(copier) => copier.finish(),
            Method::Encode(unpacker, painter) => {
                unpacker.unpack(None, |picture| painter.write(picture))?;
                painter.open.as_mut().ok_or(io::Error::other("no frame could be decoded"))?.0.finish()
            }
        }
    }
}

/// Blanks the private areas and encodes.
struct Painter {
    file: File,
    muxing: Muxing,
    rate: (u32, u32),
    privacy: Vec<Polygon>,
    start: f64,
    open: Option<(H264Writer, PictureBuf)>,
}

impl Painter {
    fn write(&mut self, (picture, time, pixel_aspect): (Picture, f64, (u32, u32))) -> io::Result<()> {
        let (writer, canvas) = match &mut self.open {
            Some(open) => open,
            None if time < self.start - 1e-3 => return Ok(()),
            None => {
                let Size { width, height } = picture.size();
                let scale = |side| side * MAX_ENCODED_HEIGHT / width.min(height).max(MAX_ENCODED_HEIGHT);
                let format = Format { size: Size::new(scale(width), scale(height)), rate: self.rate, pixel_aspect };
                let writer = H264Writer::create(self.file.try_clone()?, self.muxing, format, X264_SETTINGS)?;
                self.open.insert((writer, PictureBuf::from(&picture)))
            }
        };
        canvas.copy_from(&picture);
        blank_polygons(canvas, &self.privacy);
        writer.write(&canvas.view(), time)
    }
}
