//! Pictures to a file of H.264 that any player shows.

use std::fs::File;
use std::io;

use ffmpeg_next::format::Pixel;
use ffmpeg_next::{Dictionary, Error, Packet, codec, encoder, error as errno};

use super::{Container, Format, Muxing};
use crate::frame::{Picture, Range, Size};
use crate::publish::picture::{Resizer, io_error};

pub(crate) struct H264Writer {
    container: Container,
    encoder: Option<encoder::video::Encoder>,
    size: Size,
    resizer: Resizer,
}

impl H264Writer {
    /// `settings` are those of x264.
    pub fn create(file: File, muxing: Muxing, format: Format, settings: &[(&str, &str)]) -> io::Result<Self> {
        // H.264 in 4:2:0 has no odd sizes.
        let size = Size::new(format.size.width.next_multiple_of(2), format.size.height.next_multiple_of(2));
        let mut container = Container::create(file, muxing, Format { size, ..format })?;
        let encoder = container.encoder(codec::Id::H264, Pixel::YUV420P).map_err(io_error)?;
        let encoder = encoder.open_with(settings.iter().collect::<Dictionary>()).map_err(io_error)?;
        container.start((&encoder).into()).map_err(io_error)?;
        Ok(Self { container, encoder: Some(encoder), size, resizer: Resizer::default() })
    }

    pub fn write(&mut self, picture: &Picture, time: f64) -> io::Result<()> {
        let Some(encoder) = &mut self.encoder else { return Ok(()) };
        let frame = self.resizer.resize(picture, self.size, Range::Limited).map_err(io_error)?;
        frame.set_pts(Some(self.container.tick(time)));
        encoder.send_frame(frame).and_then(|()| drain(encoder, &mut self.container)).map_err(io_error)
    }

    pub fn finish(&mut self) -> io::Result<()> {
        let Some(mut encoder) = self.encoder.take() else { return Ok(()) };
        let drained = encoder.send_eof().and_then(|()| drain(&mut encoder, &mut self.container));
        drained.and_then(|()| self.container.finish()).map_err(io_error)
    }
}

impl Drop for H264Writer {
    fn drop(&mut self) {
        self.finish().ok();
    }
}

fn drain(encoder: &mut encoder::video::Encoder, container: &mut Container) -> Result<(), Error> {
    loop {
        let mut packet = Packet::empty();
        match encoder.receive_packet(&mut packet) {
            Ok(()) => container.write(&mut packet)?,
            Err(Error::Eof | Error::Other { errno: errno::EAGAIN }) => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}
