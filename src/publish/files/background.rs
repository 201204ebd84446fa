//! The empty scene of a whole recording, as one picture.

use std::io;
use std::path::{Path, PathBuf};

use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;
use ffmpeg_next::software::scaling::{Context, Flags};
use image::RgbImage;

use crate::capture::Frame;
use crate::frame::Picture;
use crate::mask::{Polygon, blank_polygons};
use crate::prepare::TemporalMedian;
use crate::publish::picture::{Resizer, io_error};

/// Enough for a road whose every spot is under a car for a third of the time.
const MOST_SAMPLES: usize = 128;

pub(super) struct BackgroundWriter {
    path: PathBuf,
    median: TemporalMedian,
    privacy: Vec<Polygon>,
}

impl BackgroundWriter {
    pub fn new(path: &Path) -> Self {
        Self { path: path.into(), median: TemporalMedian::new(MOST_SAMPLES), privacy: Vec::new() }
    }

    /// Damaged frames count too: the median drops a short spell of them, and a recording may have no others.
    pub fn add(&mut self, frame: &Frame, privacy: &[Polygon]) {
        self.median.offer(&frame.picture());
        privacy.clone_into(&mut self.privacy);
    }

    pub fn finish(&mut self) -> io::Result<()> {
        let Some(mut background) = self.median.background() else { return Ok(()) };
        blank_polygons(&mut background.picture, &self.privacy);
        rgb(&background.picture.view()).map_err(io_error)?.save(&self.path).map_err(|error| match error {
            image::ImageError::IoError(error) => error,
            other => io::Error::other(other),
        })
    }
}

fn rgb(picture: &Picture) -> Result<RgbImage, ffmpeg_next::Error> {
    let (mut resizer, mut rgb) = (Resizer::default(), Video::empty());
    let yuv = resizer.resize(picture, picture.size(), picture.range())?;
    let flags = Flags::BICUBIC | Flags::ACCURATE_RND | Flags::FULL_CHR_H_INT;
    let (width, height) = (yuv.width(), yuv.height());
    Context::get(yuv.format(), width, height, Pixel::RGB24, width, height, flags)?.run(yuv, &mut rgb)?;
    let (bytes, stride) = (rgb.data(0), rgb.stride(0));
    let pixel = |x: u32, y: u32| std::array::from_fn(|part| bytes[y as usize * stride + 3 * x as usize + part]);
    Ok(RgbImage::from_fn(width, height, |x, y| image::Rgb(pixel(x, y))))
}
