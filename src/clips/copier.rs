//! Packets into an MP4 as they are.

use std::fs::File;
use std::{io, ptr};

use ffmpeg_next::codec::{Id, Parameters};
use ffmpeg_next::{Packet, ffi};

use crate::capture::Parcel;
use crate::frame::Size;
use crate::publish::files::{Container, Format, Muxing};
use crate::publish::picture::io_error;

/// No frame is decoded more than this many frames before it is shown.
const REORDERING: usize = 4;

pub(super) struct Copier {
    container: Container,
    signature: Signature,
    /// The time at which a player starts. What is earlier is only decoded.
    origin: f64,
    /// The ticks at which the packets that came last are shown. A camera's own decoding times are missing or made up.
    unshown: Vec<i64>,
    last_decoded: i64,
}

impl Copier {
    /// `first` is a keyframe, which is still to be written.
    pub fn create(file: File, first: &Parcel, origin: f64, muxing: Muxing) -> io::Result<Self> {
        let (parameters, signature) = describe(first);
        let format =
            Format { size: signature.size, rate: first.track.info.rate, pixel_aspect: first.track.pixel_shape() };
        let mut container = Container::create(file, muxing, format)?;
        container.start(parameters).map_err(io_error)?;
        let (tick, step) = (Container::ticks(first.time - origin), Container::ticks(first.track.info.fps().recip()));
        let unshown = (1..=REORDERING as i64).map(|frames| tick - frames * step).collect();
        Ok(Self { container, signature, origin, unshown, last_decoded: i64::MIN })
    }

    /// Whether the packets of another connection, from this keyframe on, are of the same kind.
    pub fn takes(&self, keyframe: &Parcel) -> bool {
        describe(keyframe).1 == self.signature
    }

    pub fn write(&mut self, parcel: &Parcel) -> io::Result<()> {
        let (mut packet, shown) = (parcel.packet.clone(), Container::ticks(parcel.time - self.origin));
        self.unshown.push(shown);
        self.unshown.sort_unstable();
        self.last_decoded = self.unshown.remove(0).max(self.last_decoded + 1);
        packet.set_stream(0);
        packet.set_dts(Some(self.last_decoded));
        packet.set_pts(Some(shown.max(self.last_decoded)));
        self.container.write(&mut packet).map_err(io_error)
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.container.finish().map_err(io_error)
    }
}

pub(super) fn fits_in_mp4(codec: Id) -> bool {
    // SAFETY: the name is a C string, and FFmpeg's formats are static. A missing one gives an error.
    unsafe {
        let mp4 = ffi::av_guess_format(c"mp4".as_ptr(), ptr::null(), ptr::null());
        ffi::avformat_query_codec(mp4, codec.into(), ffi::FF_COMPLIANCE_NORMAL) == 1
    }
}

/// What an MP4 says once for all its packets.
#[derive(PartialEq)]
struct Signature {
    codec: Id,
    size: Size,
    setup: Vec<u8>,
}

/// A camera's stream is not probed, so its size is read from the keyframe.
fn describe(keyframe: &Parcel) -> (Parameters, Signature) {
    let (mut parameters, codec) = (keyframe.track.parameters(), keyframe.track.codec());
    let mut bare = Parameters::new();
    bare.set_medium(parameters.medium());
    bare.set_id(codec);
    // What a camera announces can be stale. The muxer takes the setup from a keyframe that brings its own.
    let in_band = matches!(codec, Id::H264 | Id::HEVC).then(|| parsed_size(&bare, &keyframe.packet)).flatten();
    let size = in_band.or_else(|| parsed_size(&parameters, &keyframe.packet));
    // SAFETY: the parameters are a copy of our own, whose extra data is as long as it says.
    let signature = unsafe {
        let fields = &mut *parameters.as_mut_ptr();
        (fields.width, fields.height) = size.unwrap_or((fields.width, fields.height));
        // Safari knows H.265 only by this name.
        fields.codec_tag = if codec == Id::HEVC { u32::from_le_bytes(*b"hvc1") } else { 0 };
        fields.extradata_size = if in_band.is_some() { 0 } else { fields.extradata_size };
        let setup = (0..fields.extradata_size as usize).map(|index| *fields.extradata.add(index)).collect();
        Signature { codec, size: Size::new(fields.width as usize, fields.height as usize), setup }
    };
    (parameters, signature)
}

fn parsed_size(parameters: &Parameters, keyframe: &Packet) -> Option<(i32, i32)> {
    let (mut context, bytes) =
        (ffmpeg_next::codec::Context::from_parameters(parameters.clone()).ok()?, keyframe.data()?);
    let (mut frame, mut length, none) = (ptr::null_mut(), 0, ffi::AV_NOPTS_VALUE);
    // SAFETY: the parser is checked and closed, and a packet's bytes have the padding that it needs. FFmpeg 9 takes the
    // codec as its enum, and older ones as an integer of the same size.
    let size = unsafe {
        let parser = ffi::av_parser_init(std::mem::transmute_copy(&ffi::AVCodecID::from(parameters.id()))).as_mut()?;
        parser.flags |= ffi::PARSER_FLAG_COMPLETE_FRAMES;
        let (context, count) = (context.as_mut_ptr(), bytes.len() as i32);
        ffi::av_parser_parse2(parser, context, &mut frame, &mut length, bytes.as_ptr(), count, none, none, 0);
        let size = (parser.width, parser.height);
        ffi::av_parser_close(parser);
        size
    };
    (size.0 > 0 && size.1 > 0).then_some(size)
}
