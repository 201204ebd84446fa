//! A video file with one stream, whose frames keep their true times.

use std::fs::File;
use std::io;

use ffmpeg_next::format::context::{Output, StreamIo};
use ffmpeg_next::{Dictionary, Error, Packet, Rational, codec, encoder, format};

use super::Format;
use crate::publish::picture::io_error;

/// Times are kept to the millisecond, as in Matroska.
const TIME_BASE: Rational = Rational(1, 1000);

/// FFmpeg's name for a container, and its settings.
#[derive(Clone, Copy)]
pub(crate) struct Muxing(pub &'static str, pub &'static [(&'static str, &'static str)]);

impl Muxing {
    /// It plays once it is finished.
    pub const MP4: Self = Self("mp4", &[]);
    /// An MP4 that plays up to its last whole second at any moment. It starts with its first packet.
    pub const FRAGMENTS: Self = Self(
        "mp4",
        &[
            ("movflags", "delay_moov+default_base_moof"),
            ("frag_duration", "1000000"),
            ("use_editlist", "0"),
            ("flush_packets", "1"),
        ],
    );
}

pub(crate) struct Container {
    muxing: Muxing,
    output: Output,
    format: Format,
    first_time: Option<f64>,
    last_tick: i64,
    is_open: bool,
}

impl Container {
    pub fn create(file: File, muxing: Muxing, format: Format) -> io::Result<Self> {
        crate::capture::init_ffmpeg();
        let file = StreamIo::from_write_seek(file).map_err(io_error)?;
        let output = format::output_to_stream(file, None, Some(muxing.0)).map_err(io_error)?;
        Ok(Self { muxing, output, format, first_time: None, last_tick: -1, is_open: false })
    }

    /// An encoder that suits this file, still to be opened.
    pub fn encoder(&self, id: codec::Id, pixels: format::Pixel) -> Result<encoder::video::Video, Error> {
        let codec = encoder::find(id).ok_or(Error::EncoderNotFound)?;
        let mut encoder = codec::Context::new_with_codec(codec).encoder().video()?;
        encoder.set_width(self.format.size.width as u32);
        encoder.set_height(self.format.size.height as u32);
        encoder.set_format(pixels);
        encoder.set_time_base(TIME_BASE);
        encoder.set_frame_rate(Some(rational(self.format.rate)));
        encoder.set_aspect_ratio(rational(self.format.pixel_aspect));
        if self.output.format().flags().contains(format::Flags::GLOBAL_HEADER) {
            encoder.set_flags(codec::Flags::GLOBAL_HEADER);
        }
        Ok(encoder)
    }

    /// Writes the header for packets with these `parameters`.
    pub fn start(&mut self, parameters: codec::Parameters) -> Result<(), Error> {
        let mut stream = self.output.add_stream_with(&codec::Context::new())?;
        stream.set_parameters(parameters);
        stream.set_time_base(TIME_BASE);
        stream.set_avg_frame_rate(rational(self.format.rate));
        // SAFETY: the stream is valid. Muxers read the shape of a pixel from this field, which has no setter.
        unsafe { (*stream.as_mut_ptr()).sample_aspect_ratio = rational(self.format.pixel_aspect).into() };
        self.output.write_header_with(self.muxing.1.iter().collect::<Dictionary>())?;
        self.is_open = true;
        Ok(())
    }

    pub fn ticks(seconds: f64) -> i64 {
        (seconds / f64::from(TIME_BASE)).round() as i64
    }

    /// The time stamp for the next frame, which is always later than the one before.
    pub fn tick(&mut self, time: f64) -> i64 {
        let seconds = time - *self.first_time.get_or_insert(time);
        self.last_tick = Self::ticks(seconds).max(self.last_tick.saturating_add(1));
        self.last_tick
    }

    pub fn write(&mut self, packet: &mut Packet) -> Result<(), Error> {
        // Without it, the last frame would be shown for no time at all.
        packet.set_duration((1.0 / f64::from(rational(self.format.rate) * TIME_BASE)).round().max(1.0) as i64);
        packet.rescale_ts(TIME_BASE, self.output.stream(0).ok_or(Error::StreamNotFound)?.time_base());
        packet.write(&mut self.output).map(drop)
    }

    pub fn finish(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.is_open) { self.output.write_trailer() } else { Ok(()) }
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        self.finish().ok();
    }
}

fn rational((numerator, denominator): (u32, u32)) -> Rational {
    Rational(numerator as i32, denominator as i32)
}
