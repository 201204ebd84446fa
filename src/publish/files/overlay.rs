//! The video with the foreground marked.

use std::fs::File;
use std::io;
use std::path::Path;

use super::destinations::overlay_container;
use super::{Format, H264Writer, Muxing};
use crate::events::Line;
use crate::frame::{Picture, PictureBuf, Range};
use crate::mask::{blank_polygons, paint_polygons};
use crate::pipeline::{Detection, Settings};
use crate::publish::picture::draw_overlay;

/// Y, U and V of a cyan.
const LINE_COLOUR: [u8; 3] = [170, 166, 16];
/// An overlay is for looking at once, so speed counts for more than size.
const X264_SETTINGS: [(&str, &str); 3] = [("preset", "ultrafast"), ("crf", "23"), ("threads", "auto")];

pub(super) struct OverlayWriter {
    video: H264Writer,
    canvas: PictureBuf,
}

impl OverlayWriter {
    pub fn create(path: &Path, format: Format) -> io::Result<Self> {
        let muxing = Muxing(overlay_container(path).map_err(io::Error::other)?, &[]);
        let video = H264Writer::create(File::create(path)?, muxing, format, &X264_SETTINGS)?;
        Ok(Self { video, canvas: PictureBuf::new(format.size, Range::Limited) })
    }

    pub fn write(&mut self, picture: &Picture, detection: &Detection, settings: &Settings) -> io::Result<()> {
        self.canvas.copy_from(picture);
        blank_polygons(&mut self.canvas, &settings.privacy);
        draw_lines(&mut self.canvas, &settings.lines);
        draw_overlay(&mut self.canvas, &detection.masks.foreground, &detection.blobs);
        self.video.write(&self.canvas.view(), detection.stamp.time)
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.video.finish()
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
