//! Packets to frames, keeping track of which frames can be trusted.

use std::ptr;

use ffmpeg_next::codec::{self, Id, Parameters};
use ffmpeg_next::frame::Video;
use ffmpeg_next::{Codec, Dictionary, Error, Packet, decoder, error as errno, ffi};

use super::CaptureError;
use super::frame::size_of;
use super::log::{self, Complaint, Complaints};
use crate::frame::{MAX_SIDE, Size};

/// A stream that heals gradually has no keyframes to end the distrust.
const MAX_DISTRUSTED_FRAMES: u32 = 1000;

/// Runs on the calling thread alone: that costs the least CPU, and conceals damage in the same way on every run.
pub(super) struct Decoder {
    inner: decoder::Opened,
    /// The frames still to distrust, if no keyframe comes first.
    distrust: u32,
    /// A whole keyframe went in since the last damage. Frames come out later than their packets go in.
    has_whole_keyframe: bool,
    last_packet_was_broken: bool,
    last_packet_was_short: bool,
}

impl Decoder {
    pub fn for_stream(parameters: Parameters, hardware: bool) -> Result<Self, CaptureError> {
        // SAFETY: the parameters are valid while they are borrowed.
        let declared = unsafe { &*parameters.as_ptr() };
        check_size(Size::new(declared.width.max(0) as usize, declared.height.max(0) as usize))?;
        let id = parameters.id();
        Self::open(codec::Context::from_parameters(parameters)?, id, hardware)
    }

    pub fn for_images(id: Id) -> Result<Self, CaptureError> {
        Self::open(codec::Context::new(), id, false)
    }

    fn open(mut context: codec::Context, id: Id, hardware: bool) -> Result<Self, CaptureError> {
        let unsupported = || CaptureError::unusable(format!("FFmpeg cannot decode this video (codec {})", id.name()));
        let codec = decoder::find(id).ok_or_else(unsupported)?;
        if hardware {
            attach_gpu(&mut context, codec);
        }
        let mut settings = Dictionary::new();
        settings.set("threads", "1");
        settings.set("max_pixels", &(MAX_SIDE * MAX_SIDE).to_string());
        let inner = context.decoder().open_as_with(codec, settings).map_err(|_| unsupported())?;
        // H.265 that starts between keyframes decodes to grey, with no flag.
        let distrust = if id == Id::HEVC { MAX_DISTRUSTED_FRAMES } else { 0 };
        Ok(Self {
            inner,
            distrust,
            has_whole_keyframe: false,
            last_packet_was_broken: false,
            last_packet_was_short: false,
        })
    }

    pub fn id(&self) -> Id {
        self.inner.id()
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

    /// The next frame and whether it is damaged, or `None` when a packet is needed.
    pub fn receive(&mut self) -> Result<Option<(Video, bool)>, CaptureError> {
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
            self.distrust = 0;
        }
        let is_damaged = self.distrust > 0;
        self.distrust = self.distrust.saturating_sub(1);
        Ok(Some((video, is_damaged)))
    }

    /// Takes the frames up to the next whole keyframe for damaged.
    pub fn distrust(&mut self) {
        self.distrust = MAX_DISTRUSTED_FRAMES;
        self.has_whole_keyframe = false;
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
