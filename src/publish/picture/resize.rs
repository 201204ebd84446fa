//! Pictures to the frames that FFmpeg's encoders take.

use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;
use ffmpeg_next::software::scaling::{Context, Flags};
use ffmpeg_next::{Error, ffi};

use crate::frame::{Picture, Range, Size};

/// Brings pictures of any size and range to a wanted size and range.
#[derive(Default)]
pub(crate) struct Resizer {
    scaler: Option<Scaler>,
}

struct Scaler {
    formats: [(Size, Pixel); 2],
    context: Context,
    /// Padded, as FFmpeg's SIMD code needs.
    input: Video,
    output: Video,
}

// SAFETY: a scaling context is plain memory that belongs to no thread.
unsafe impl Send for Scaler {}

impl Resizer {
    pub fn resize(&mut self, picture: &Picture, size: Size, range: Range) -> Result<&mut Video, Error> {
        self.convert(picture, size, pixel_format(range))
    }

    pub fn convert(&mut self, picture: &Picture, size: Size, format: Pixel) -> Result<&mut Video, Error> {
        let formats = [(picture.size(), pixel_format(picture.range())), (size, format)];
        let scaler = match self.scaler.take() {
            Some(scaler) if scaler.formats == formats => scaler,
            _ => Scaler::new(formats)?,
        };
        let Scaler { context, input, output, .. } = self.scaler.insert(scaler);
        // SAFETY: the frame is valid. An encoder may still hold its buffers, and then it gets new ones.
        if let status @ ..0 = unsafe { ffi::av_frame_make_writable(output.as_mut_ptr()) } {
            return Err(status.into());
        }
        if formats[0] == formats[1] {
            fill(output, picture);
        } else {
            fill(input, picture);
            context.run(input, output)?;
        }
        Ok(output)
    }
}

impl Scaler {
    fn new(formats: [(Size, Pixel); 2]) -> Result<Self, Error> {
        let [from, to] = formats.map(|(size, format)| (format, size.width as u32, size.height as u32));
        let context = Context::get(from.0, from.1, from.2, to.0, to.1, to.2, Flags::BILINEAR)?;
        Ok(Self { formats, context, input: Video::new(from.0, from.1, from.2), output: Video::new(to.0, to.1, to.2) })
    }
}

fn pixel_format(range: Range) -> Pixel {
    if range == Range::Full { Pixel::YUVJ420P } else { Pixel::YUV420P }
}

fn fill(video: &mut Video, picture: &Picture) {
    for (index, plane) in picture.planes().into_iter().enumerate() {
        let stride = video.stride(index);
        for (target, row) in video.data_mut(index).chunks_mut(stride).zip(plane.rows()) {
            target[..row.len()].copy_from_slice(row);
        }
    }
}
