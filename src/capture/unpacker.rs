//! Pictures from packets that were kept.

use std::io;
use std::sync::Arc;

use super::convert::Converter;
use super::decoder::Decoder;
use super::{CaptureError, Options, Parcel, VideoTrack};
use crate::frame::Picture;

const TICKS_A_SECOND: f64 = 1e6;

pub(crate) struct Unpacker {
    track: Arc<VideoTrack>,
    decoder: Decoder,
    converter: Converter,
}

impl Unpacker {
    pub fn new(track: &Arc<VideoTrack>) -> Result<Self, CaptureError> {
        let decoder = Decoder::new(track.parameters(), &Options::default())?;
        Ok(Self { track: track.clone(), decoder, converter: Converter::default() })
    }

    /// Takes the next packet, or `None` after the last. Gives each picture with its time and the shape of its pixels.
    pub fn unpack(
        &mut self,
        parcel: Option<&Parcel>,
        mut each: impl FnMut((Picture, f64, (u32, u32))) -> io::Result<()>,
    ) -> io::Result<()> {
        match parcel {
            Some(parcel) => {
                let mut packet = parcel.packet.clone();
                packet.set_pts(Some((parcel.time * TICKS_A_SECOND).round() as i64));
                self.decoder.send(&packet, false).map_err(io::Error::other)?;
            }
            None => self.decoder.finish(),
        }
        while let Some(decoded) = self.decoder.receive().map_err(io::Error::other)? {
            let time = decoded.video.pts().unwrap_or(0) as f64 / TICKS_A_SECOND;
            let (planar, shape) = self.converter.convert(decoded.video, &self.track).map_err(io::Error::other)?;
            each((planar.picture(), time, shape))?;
        }
        Ok(())
    }
}
