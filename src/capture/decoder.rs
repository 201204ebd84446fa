//! Packets to frames, keeping track of which frames can be trusted.

use std::ptr;

use ffmpeg_next::codec::{self, Id, Parameters};
use ffmpeg_next::frame::Video;
use ffmpeg_next::{Codec, Dictionary, Error, Packet, Rational, decoder, error as errno, ffi};

use super::frame::size_of;
use super::garble::GarbleWatch;
use super::log::{self, Complaint, Complaints};
use super::{CaptureError, Options};
use crate::frame::{MAX_SIDE, Size};

/// How long H.265 is worthless without a first keyframe. A stream that heals gradually never sends one.
const MAX_UNANCHORED_FRAMES: u32 = 2000;

/// A frame, with the flags of its [`Stamp`](crate::frame::Stamp).
pub(super) struct Decoded {
    pub video: Video,
    pub damaged: bool,
    pub tainted: bool,
}

/// On one thread it costs the least CPU, and finds and conceals damage in the same way on every run.
pub(super) struct Decoder {
    inner: decoder::Opened,
    /// How many of the frames to come may bring new errors, if no keyframe comes first.
    damaged_frames: u32,
    is_tainted: bool,
    /// For H.265, whose decoder overlooks most errors.
    garble: Option<GarbleWatch>,
    /// A whole keyframe went in since the last damage. Frames come out later than their packets go in.
    has_whole_keyframe: bool,
    last_packet_was_broken: bool,
    last_packet_was_short: bool,
}

impl Decoder {
    pub fn new(parameters: Parameters, options: &Options) -> Result<Self, CaptureError> {
        // SAFETY: the parameters are valid while they are borrowed.
        let declared = unsafe { &*parameters.as_ptr() };
        check_size(Size::new(declared.width.max(0) as usize, declared.height.max(0) as usize))?;
        let id = parameters.id();
        let mut context = codec::Context::from_parameters(parameters)?;
        // What is found here later is then the stream's own word.
        context.set_frame_rate(None::<Rational>);
        let unsupported = || CaptureError::unusable(format!("FFmpeg cannot decode this video (codec {})", id.name()));
        let codec = decoder::find(id).ok_or_else(unsupported)?;
        if options.hardware_decoding {
            attach_gpu(&mut context, codec);
        }
        let mut settings = Dictionary::new();
        settings.set("threads", &options.decoding_threads.to_string());
        settings.set("max_pixels", &(MAX_SIDE * MAX_SIDE).to_string());
        let inner = context.decoder().open_as_with(codec, settings).map_err(|_| unsupported())?;
        Ok(Self {
            inner,
            // H.265 that starts between keyframes decodes to grey, with no flag.
            damaged_frames: if id == Id::HEVC { MAX_UNANCHORED_FRAMES } else { 0 },
            is_tainted: false,
            garble: (id == Id::HEVC).then(GarbleWatch::default),
            has_whole_keyframe: false,
            last_packet_was_broken: false,
            last_packet_was_short: false,
        })
    }

    pub fn id(&self) -> Id {
        self.inner.id()
    }

    /// Whether the frames so far have said what their rate is.
    pub fn knows_rate(&self) -> bool {
        self.inner.frame_rate().is_some_and(|rate| rate.numerator() > 0)
    }

    /// How many frames are held back to be put in order.
    pub fn reordering(&self) -> u32 {
        // SAFETY: the context is open.
        unsafe { (*self.inner.as_ptr()).has_b_frames.max(0) as u32 }
    }

    /// Call it once [`Self::receive`] has nothing left. A packet that cannot be decoded is damage, not an error.
    pub fn send(&mut self, packet: &Packet, is_suspect: bool) -> Result<(), CaptureError> {
        self.has_whole_keyframe |= packet.is_key();
        self.last_packet_was_broken = false;
        let (result, heard) = log::listen(|| self.inner.send_packet(packet));
        // A camera whose every JPEG ends a little early must not count as damaged for good.
        let is_short = heard.has(Complaint::ShortPicture);
        let is_newly_short = !std::mem::replace(&mut self.last_packet_was_short, is_short) && is_short;
        self.judge(is_suspect || is_newly_short || result.is_err(), heard)
    }

    /// Lets the frames out that are held back for reordering.
    pub fn finish(&mut self) {
        // It fails only when it is called twice, which does no harm.
        self.inner.send_eof().ok();
    }

    /// The next frame, or `None` when a packet is needed.
    pub fn receive(&mut self) -> Result<Option<Decoded>, CaptureError> {
        let mut video = Video::empty();
        let (result, heard) = log::listen(|| self.inner.receive_frame(&mut video));
        let is_broken = match result {
            Ok(()) => video.has_decode_errors() || video.is_corrupt(),
            Err(error) => !matches!(error, Error::Eof | Error::Other { errno: errno::EAGAIN }),
        };
        self.judge(is_broken, heard)?;
        if result.is_err() {
            return Ok(None);
        }
        check_size(size_of(&video))?;
        if video.is_key() && self.has_whole_keyframe {
            (self.damaged_frames, self.is_tainted) = (0, false);
        }
        if self.garble.as_mut().is_some_and(|watch| watch.finds_garbled(&video, self.is_tainted)) {
            self.distrust();
        }
        let damaged = self.damaged_frames > 0;
        self.damaged_frames = self.damaged_frames.saturating_sub(1);
        Ok(Some(Decoded { video, damaged, tainted: self.is_tainted }))
    }

    /// Takes the last packet's frame for damaged, and those up to the next whole keyframe for tainted.
    pub fn distrust(&mut self) {
        // The frames that are held back come out first, and so do the B-frames that lean on it.
        self.damaged_frames = self.damaged_frames.max(1 + 3 * self.reordering());
        (self.is_tainted, self.has_whole_keyframe) = (true, false);
    }

    pub fn last_packet_was_broken(&self) -> bool {
        self.last_packet_was_broken
    }

    fn judge(&mut self, is_broken: bool, heard: Complaints) -> Result<(), CaptureError> {
        if heard.has(Complaint::TooLarge) {
            return Err(CaptureError::unusable(format!(
                "the picture is over the limit of {MAX_SIDE} pixels on a side"
            )));
        }
        if is_broken || heard.has(Complaint::BrokenPicture) {
            self.distrust();
            self.last_packet_was_broken = true;
        }
        Ok(())
    }
}

fn check_size(size: Size) -> Result<(), CaptureError> {
    if size.width.max(size.height) > MAX_SIDE { Err(CaptureError::TooLarge(size)) } else { Ok(()) }
}

/// Offers the decoder the first GPU that opens. FFmpeg goes on in software if that cannot decode the stream.
fn attach_gpu(context: &mut codec::Context, codec: Codec) {
    // SAFETY: the codec is static, and so are its configurations, which end with a null.
    let configurations = (0..).map_while(|index| unsafe { ffi::avcodec_get_hw_config(codec.as_ptr(), index).as_ref() });
    for configuration in configurations {
        // SAFETY: the context is not open yet. It owns the device, which is stored only on success.
        let status = unsafe {
            let device = &raw mut (*context.as_mut_ptr()).hw_device_ctx;
            ffi::av_hwdevice_ctx_create(device, configuration.device_type, ptr::null(), ptr::null_mut(), 0)
        };
        if status == 0 {
            return;
        }
    }
}

pub(super) fn is_on_gpu(video: &Video) -> bool {
    // SAFETY: the frame is valid.
    unsafe { !(*video.as_ptr()).hw_frames_ctx.is_null() }
}

/// Copies a frame from the GPU to main memory.
pub(super) fn download(video: &Video) -> Result<Video, CaptureError> {
    let mut copy = Video::empty();
    // SAFETY: both frames are valid, and the transfer allocates the empty one.
    let status = unsafe {
        ffi::av_hwframe_transfer_data(copy.as_mut_ptr(), video.as_ptr(), 0)
            .min(ffi::av_frame_copy_props(copy.as_mut_ptr(), video.as_ptr()))
    };
    if status < 0 { Err(Error::from(status).into()) } else { Ok(copy) }
}
