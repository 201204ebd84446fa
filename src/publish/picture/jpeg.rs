//! JPEG straight from YUV and back, with no detour through RGB.

use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame::Video;
use ffmpeg_next::{Dictionary, Error, Packet, codec, decoder, encoder};

use super::Resizer;
use crate::frame::{Picture, PictureBuf, Plane, Range, Size};

/// From 2, the finest, to 31.
const QUANTISER: &str = "5";

/// Keep one for each stream of pictures: it sets itself up again only when a size changes.
#[derive(Default)]
pub struct JpegEncoder {
    resizer: Resizer,
    encoder: Option<(Size, encoder::video::Encoder)>,
    pictures: i64,
}

impl JpegEncoder {
    /// Encodes a picture, scaled to `size`.
    pub fn encode(&mut self, picture: &Picture, size: Size) -> Result<Vec<u8>, Error> {
        let (_, encoder) = match &mut self.encoder {
            Some(open) if open.0 == size => open,
            slot => slot.insert((size, open(size)?)),
        };
        let frame = self.resizer.resize(picture, size, Range::Full)?;
        self.pictures += 1;
        frame.set_pts(Some(self.pictures));
        encoder.send_frame(frame)?;
        let mut packet = Packet::empty();
        encoder.receive_packet(&mut packet)?;
        Ok(packet.data().unwrap_or_default().into())
    }
}

/// Reads what [`JpegEncoder`] has written.
pub fn decode_jpeg(bytes: &[u8]) -> Result<PictureBuf, Error> {
    crate::capture::init_ffmpeg();
    let codec = decoder::find(codec::Id::MJPEG).ok_or(Error::DecoderNotFound)?;
    let (mut decoder, mut video) = (codec::Context::new_with_codec(codec).decoder().video()?, Video::empty());
    decoder.send_packet(&Packet::copy(bytes))?;
    decoder.receive_frame(&mut video)?;
    if !matches!(video.format(), Pixel::YUVJ420P | Pixel::YUV420P) {
        return Err(Error::InvalidData);
    }
    let size = Size::new(video.width() as usize, video.height() as usize);
    let plane = |index, size| Plane::new(video.data(index), size, video.stride(index));
    let picture = || Picture::new([plane(0, size)?, plane(1, size.chroma())?, plane(2, size.chroma())?], Range::Full);
    picture().map(|picture| PictureBuf::from(&picture)).map_err(|_| Error::InvalidData)
}

fn open(size: Size) -> Result<encoder::video::Encoder, Error> {
    crate::capture::init_ffmpeg();
    let codec = encoder::find(codec::Id::MJPEG).ok_or(Error::EncoderNotFound)?;
    let mut encoder = codec::Context::new_with_codec(codec).encoder().video()?;
    encoder.set_width(size.width as u32);
    encoder.set_height(size.height as u32);
    encoder.set_format(Pixel::YUVJ420P);
    encoder.set_time_base((1, 25));
    // Fitted Huffman tables would take a second pass.
    let settings = [("qmin", QUANTISER), ("qmax", QUANTISER), ("huffman", "default"), ("threads", "1")];
    encoder.open_with(settings.into_iter().collect::<Dictionary>())
}
