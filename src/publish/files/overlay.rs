//! The video with the foreground marked, as H.264 that any player shows.

use std::io;
use std::path::Path;

use ffmpeg_next::format::Pixel;
use ffmpeg_next::{Dictionary, Error, Packet, codec, encoder, error as errno};

use super::Format;
use super::container::Container;
use super::destinations::overlay_container;
use crate::events::Line;
use crate::frame::{Picture, PictureBuf, Range, Size};
use crate::mask::{blank_polygons, paint_polygons};
use crate::pipeline::{Detection, Settings};
use crate::publish::picture::{Resizer, draw_overlay, io_error};

/// Y, U and V of a cyan.
const LINE_COLOUR: [u8; 3] = [170, 166, 16];
/// An overlay is for looking at once, so speed counts for more than size.
const X264_SETTINGS: [(&str, &str); 3] = [("preset", "ultrafast"), ("crf", "23"), ("threads", "auto")];

pub(super) struct OverlayWriter {
    container: Container,
    encoder: Option<encoder::video::Encoder>,
    size: Size,
    canvas: PictureBuf,
    resizer: Resizer,
}

impl OverlayWriter {
    pub fn create(path: &Path, format: Format) -> io::Result<Self> {
        // H.264 in 4:2:0 has no odd sizes.
        let size = Size::new(format.size.width.next_multiple_of(2), format.size.height.next_multiple_of(2));
        let kind = overlay_container(path).map_err(io::Error::other)?;
        let mut container = Container::create(path, kind, Format { size, ..format })?;
        let encoder = container.encoder(codec::Id::H264, Pixel::YUV420P).map_err(io_error)?;
        let encoder = encoder.open_with(X264_SETTINGS.into_iter().collect::<Dictionary>()).map_err(io_error)?;
        container.start(&encoder).map_err(io_error)?;
        let canvas = PictureBuf::new(format.size, Range::Limited);
        Ok(Self { container, encoder: Some(encoder), size, canvas, resizer: Resizer::default() })
    }

    pub fn write(&mut self, picture: &Picture, detection: &Detection, settings: &Settings) -> io::Result<()> {
        let Some(encoder) = &mut self.encoder else { return Ok(()) };
        self.canvas.copy_from(picture);
        blank_polygons(&mut self.canvas, &settings.privacy);
        draw_lines(&mut self.canvas, &settings.lines);
        draw_overlay(&mut self.canvas, &detection.masks.foreground, &detection.blobs);
        let frame = self.resizer.resize(&self.canvas.view(), self.size, Range::Limited).map_err(io_error)?;
        frame.set_pts(Some(self.container.tick(detection.stamp.time)));
        encoder.send_frame(frame).and_then(|()| drain(encoder, &mut self.container)).map_err(io_error)
    }

    pub fn finish(&mut self) -> io::Result<()> {
        let Some(mut encoder) = self.encoder.take() else { return Ok(()) };
        let drained = encoder.send_eof().and_then(|()| drain(&mut encoder, &mut self.container));
        drained.and_then(|()| self.container.finish()).map_err(io_error)
    }
}

impl Drop for OverlayWriter {
    fn drop(&mut self) {
        self.finish().ok();
    }
}

fn draw_lines(picture: &mut PictureBuf, lines: &[Line]) {
    let size = picture.size();
    let (sides, reach) = ([size.width as f32, size.height as f32], 1.0 + (size.height / 1000) as f32);
    let strip = |line: &Line| {
        let [dx, dy] = [0, 1].map(|axis| (line.to[axis] - line.from[axis]) * sides[axis]);
        let aside = [dy / sides[0], -dx / sides[1]].map(|part| part * reach / dx.hypot(dy));
        let corners = [(line.from, 1.0), (line.to, 1.0), (line.to, -1.0), (line.from, -1.0)];
        corners.map(|(end, side)| [0, 1].map(|axis| end[axis] + side * aside[axis])).to_vec()
    };
    paint_polygons(picture, &lines.iter().map(strip).collect::<Vec<_>>(), LINE_COLOUR);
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
