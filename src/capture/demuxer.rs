//! The video packets of a file, pipe, webcam or network stream.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ffmpeg_next::codec::{Id, Parameters};
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::{Disposition, Stream};
use ffmpeg_next::util::interrupt;
use ffmpeg_next::{Dictionary, Error, Packet, Rational, error as errno, ffi, media, packet};
use parking_lot::Mutex;

use super::convert::Orientation;
use super::log::{self, Complaint, Complaints};
use super::{CaptureError, Options, Source, Stop, StreamInfo, Transport};
use crate::frame::MAX_SIDE;

/// FFmpeg keeps no more of an RTSP login, and would send the rest cut off.
const MAX_RTSP_LOGIN_BYTES: usize = 128;
/// A webcam is polled, because a blocking read cannot be interrupted.
const WEBCAM_POLL: Duration = Duration::from_millis(5);
/// Time to tell a camera that the session is over.
const GOODBYE: Duration = Duration::from_millis(100);
/// Unreadable packets in a row after which a stream counts as ended.
const MAX_BAD_READS: usize = 100;
/// FFmpeg would draw text files as video.
const TEXT_CODECS: [Id; 4] = [Id::ANSI, Id::BINTEXT, Id::XBIN, Id::IDF];

/// When a blocked call gives up. FFmpeg's own timeouts are ignored or doubled.
struct Patience {
    stop: Stop,
    deadline: Option<Instant>,
}

impl Patience {
    fn exhausted(&self) -> Option<CaptureError> {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        if self.stop.is_stopped() { Some(CaptureError::Stopped) } else { is_late.then_some(CaptureError::TimedOut) }
    }
}

pub(super) struct Demuxer {
    input: Input,
    stream: usize,
    patience: Arc<Mutex<Patience>>,
    /// For the next read of a live source, and for those after it.
    timeouts: Option<[Duration; 2]>,
    is_webcam: bool,
    /// How many of the packets to come may have holes.
    suspects: u8,
    /// Where the last packet ended, in bytes and in stream ticks.
    reached: (i64, i64),
    cut_off: bool,
}

impl Demuxer {
    pub fn open(source: &Source, options: &Options, stop: &Stop) -> Result<Self, CaptureError> {
        let (url, settings) = locate(source, options)?;
        let deadline = source.is_live().then(|| Instant::now() + options.open_timeout);
        let patience = Arc::new(Mutex::new(Patience { stop: stop.clone(), deadline }));
        let is_webcam = matches!(source, Source::Webcam(_));
        let (opened, heard) = log::listen(|| {
            let mut input = open_input(&url, is_webcam, settings, patience.clone())?;
            // Probing a camera takes seconds, and the decoder finds out the same.
            if !source.is_live() || video_stream(&input).is_none() {
                // SAFETY: the context is open. A stream that probes badly may still decode.
                unsafe { ffi::avformat_find_stream_info(input.as_mut_ptr(), ptr::null_mut()) };
            }
            Ok(input)
        });
        if let Some(reason) = patience.lock().exhausted() {
            return Err(reason);
        }
        let input = opened.map_err(|error| explain(error, heard, source))?;
        let stream = video_stream(&input).ok_or_else(|| CaptureError::unusable("not a video: it holds no pictures"))?;
        let timeouts = source.is_live().then_some([options.open_timeout, options.read_timeout]);
        let cut_off = heard.has(Complaint::CutOff);
        Ok(Self { input, stream, patience, timeouts, is_webcam, suspects: 0, reached: (0, 0), cut_off })
    }

    /// The next packet and whether it may have holes, or `None` at the end of a recording.
    pub fn read(&mut self) -> Result<Option<(Packet, bool)>, CaptureError> {
        if let Some([next, later]) = &mut self.timeouts {
            self.patience.lock().deadline = Some(Instant::now() + std::mem::replace(next, *later));
        }
        let mut bad_reads = 0;
        loop {
            // Reading into a used packet would leak it.
            let mut packet = Packet::empty();
            let (result, heard) = log::listen(|| packet.read(&mut self.input));
            if let Some(reason) = self.patience.lock().exhausted() {
                return Err(reason);
            }
            self.cut_off |= heard.has(Complaint::CutOff);
            if heard.has(Complaint::PacketsLost) {
                // The parser has read into the next frame by the time that it hands one over.
                self.suspects = 2;
            }
            match result {
                Ok(()) if packet.stream() == self.stream && packet.size() > 0 => return Ok(Some(self.accept(packet))),
                Ok(()) => {}
                Err(Error::Other { errno: errno::EAGAIN }) => std::thread::sleep(WEBCAM_POLL),
                Err(Error::InvalidData) if bad_reads < MAX_BAD_READS => {
                    bad_reads += 1;
                    self.suspects = self.suspects.max(1);
                }
                Err(_) if self.timeouts.is_some() => return Err(CaptureError::Disconnected),
                Err(Error::Eof | Error::InvalidData) => {
                    self.cut_off |= bad_reads > 0 || self.ended_early();
                    return Ok(None);
                }
                // Several demuxers report a short read like this.
                Err(Error::Other { errno: errno::EIO })
                    if self.io().is_some_and(|io| io.eof_reached != 0 && io.error == 0) =>
                {
                    self.cut_off = true;
                    return Ok(None);
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn accept(&mut self, mut packet: Packet) -> (Packet, bool) {
        let is_suspect = self.suspects > 0 || packet.is_corrupt();
        self.suspects = self.suspects.saturating_sub(1);
        self.reached = (packet.position() as i64 + packet.size() as i64, packet.dts().unwrap_or(0));
        if self.is_webcam {
            // A raw frame would point into the device's memory, which goes when the device is closed.
            let mut copy = Packet::copy(packet.data().unwrap_or_default());
            copy.set_pts(packet.pts());
            copy.set_flags(packet.flags());
            packet = copy;
        }
        (packet, is_suspect)
    }

    /// Catches the formats that end in the middle without a complaint.
    fn ended_early(&self) -> bool {
        let (bytes, ticks) = self.reached;
        match self.input.format().name() {
            "yuv4mpegpipe" => self.io().is_some_and(|io| io.pos > bytes),
            // A pipe cannot go back to write the true count, and an index follows the last frame of a whole file.
            "avi" => ticks + 1 < self.stream().frames() && self.input.io_size().is_some_and(|size| size - bytes < 16),
            _ => false,
        }
    }

    pub fn cut_off(&self) -> bool {
        self.cut_off
    }

    pub fn parameters(&self) -> Parameters {
        self.stream().parameters()
    }

    /// The seconds in a tick of the time stamps, or `None` when FFmpeg makes them up for a camera.
    pub fn tick(&self) -> Option<f64> {
        let format = self.input.format();
        let is_unstamped = matches!(format.name(), "mpjpeg" | "mjpeg" | "jpeg_pipe" | "h264" | "hevc");
        (self.timeouts.is_none() || !is_unstamped).then(|| self.stream().time_base().into())
    }

    pub fn orientation(&self) -> Orientation {
        let stream = self.stream();
        let matrix = stream.side_data().find(|data| data.kind() == packet::side_data::Type::DisplayMatrix);
        matrix.and_then(|matrix| Orientation::from_matrix(matrix.data())).unwrap_or_default()
    }

    /// The shape of a pixel, if the container overrules the codec.
    pub fn pixel_aspect(&self) -> Rational {
        // SAFETY: the stream lives as long as the input.
        unsafe { (*self.stream().as_ptr()).sample_aspect_ratio }.into()
    }

    pub fn info(&self) -> StreamInfo {
        let stream = self.stream();
        // SAFETY: both are valid, and the call only reads them.
        let guess = unsafe {
            ffi::av_guess_frame_rate(self.input.as_ptr().cast_mut(), stream.as_ptr().cast_mut(), ptr::null_mut())
        };
        let rate = [guess.into(), stream.avg_frame_rate()]
            .into_iter()
            .find(|&rate: &Rational| rate.numerator() > 0 && (0.001..=1000.0).contains(&f64::from(rate)));
        let rate = rate.map_or(StreamInfo::USUAL_RATE, |rate| (rate.0 as u32, rate.1 as u32));
        let mut info = StreamInfo { rate, frames: u64::try_from(stream.frames()).ok().filter(|&frames| frames > 0) };
        let seconds = self.input.duration() as f64 / f64::from(ffi::AV_TIME_BASE);
        info.frames = info.frames.or((seconds > 0.0).then(|| (seconds * info.fps()).round() as u64));
        info
    }

    fn stream(&self) -> Stream<'_> {
        self.input.stream(self.stream).expect("streams are never removed")
    }

    fn io(&self) -> Option<&ffi::AVIOContext> {
        // SAFETY: the context is open, and its I/O context is null or lives as long.
        unsafe { (*self.input.as_ptr()).pb.as_ref() }
    }
}

impl Drop for Demuxer {
    fn drop(&mut self) {
        *self.patience.lock() = Patience { stop: Stop::default(), deadline: Some(Instant::now() + GOODBYE) };
    }
}

/// FFmpeg's name for a source, and the settings to open it with.
fn locate(source: &Source, options: &Options) -> Result<(CString, Dictionary<'static>), CaptureError> {
    let mut settings = Dictionary::new();
    // The prefix keeps a name with a colon from being read as a protocol.
    let file = |path: &Path| match path.metadata()? {
        found if found.is_file() && found.len() == 0 => Err(CaptureError::Empty),
        _ => Ok([b"file:", path.as_os_str().as_bytes()].concat()),
    };
    let stdin = Path::new("/dev/stdin");
    let url = match source {
        Source::Stdin if stdin.is_file() => file(stdin)?,
        Source::Stdin => b"pipe:0".into(),
        Source::Path(path) => {
            settings.set("pattern_type", "none");
            file(path)?
        }
        Source::Webcam(path) => {
            let asked = [
                ("input_format", options.webcam_format.clone().filter(|name| !name.contains('\0'))),
                ("video_size", options.webcam_size.map(|size| size.to_string())),
                ("framerate", options.fps.map(|fps| fps.to_string())),
            ];
            asked.iter().for_each(|(key, value)| value.iter().for_each(|value| settings.set(key, value)));
            path.as_os_str().as_bytes().into()
        }
        Source::Network(address) => {
            if address.is_rtsp() && address.encoded_login().expose().len() > MAX_RTSP_LOGIN_BYTES {
                return Err(CaptureError::unusable("the username and password are too long for FFmpeg's RTSP client"));
            }
            settings.set("protocol_whitelist", "crypto,http,https,rtp,tcp,tls,udp");
            // FFmpeg would follow `http_proxy` in the environment, and hand the camera's login to that proxy.
            settings.set("http_proxy", "");
            settings.set("rtsp_transport", if options.transport == Transport::Udp { "udp" } else { "tcp" });
            if options.transport == Transport::Tcp {
                // Without a queue, FFmpeg overlooks the packets that a camera drops when its link is slow.
                settings.set("reorder_queue_size", "2");
            }
            settings.set("allowed_media_types", "video");
            // A keyframe arrives in one burst, which overflows the default UDP buffer.
            settings.set("buffer_size", "4194304");
            address.url().expose().into()
        }
    };
    Ok((CString::new(url).map_err(|_| CaptureError::Missing)?, settings))
}

/// `ffmpeg_next`'s own openers take no interrupt together with a format, and panic on a name that is not UTF-8.
fn open_input(
    url: &CString,
    is_webcam: bool,
    settings: Dictionary,
    patience: Arc<Mutex<Patience>>,
) -> Result<Input, Error> {
    let callback = interrupt::new(Box::new(move || patience.lock().exhausted().is_some()));
    // SAFETY: the context is checked before use and freed by a failed open; the input keeps the callback alive, and
    // the dictionary that FFmpeg hands back is freed once.
    unsafe {
        let mut context = ffi::avformat_alloc_context();
        let fields = context.as_mut().ok_or(Error::Other { errno: errno::ENOMEM })?;
        fields.interrupt_callback = callback.interrupt;
        let mut format = ptr::null();
        if is_webcam {
            fields.flags |= ffi::AVFMT_FLAG_NONBLOCK;
            format = ffi::av_find_input_format(c"v4l2".as_ptr());
        }
        let mut settings = settings.disown();
        let status = ffi::avformat_open_input(&mut context, url.as_ptr(), format, &mut settings);
        drop(Dictionary::own(settings));
        if status < 0 { Err(status.into()) } else { Ok(Input::wrap_with_interrupt(context, callback.guard)) }
    }
}

fn video_stream(input: &Input) -> Option<usize> {
    let is_video = |stream: &Stream| {
        let parameters = stream.parameters();
        parameters.medium() == media::Type::Video
            && !TEXT_CODECS.contains(&parameters.id())
            && !stream.disposition().contains(Disposition::ATTACHED_PIC)
    };
    let best = input.streams().best(media::Type::Video);
    best.into_iter().chain(input.streams()).find(is_video).map(|stream| stream.index())
}

/// Says why an open failed. FFmpeg's code alone often misleads.
fn explain(error: Error, heard: Complaints, source: &Source) -> CaptureError {
    match (error, source) {
        _ if heard.has(Complaint::UnknownHost) => CaptureError::Unreachable,
        _ if heard.has(Complaint::ImpossibleSize) => {
            CaptureError::unusable(format!("the picture is empty, or over the limit of {MAX_SIDE} pixels on a side"))
        }
        _ if heard.has(Complaint::NoIndex) => {
            CaptureError::unusable("not a video, or an MP4 recording that was cut off before its index was written")
        }
        (Error::Other { errno: errno::ENOTTY | errno::ENODEV }, Source::Webcam(_)) => {
            CaptureError::unusable("the device does not capture video")
        }
        (Error::Other { errno: errno::EACCES }, Source::Webcam(_)) => {
            CaptureError::unusable("permission denied: the user must be in the device's group, usually video")
        }
        (Error::Other { errno: errno::EINVAL }, Source::Webcam(_)) => {
            CaptureError::unusable("the webcam does not offer this format")
        }
        (Error::Eof | Error::Other { errno: errno::EIO }, Source::Network(_)) => CaptureError::Disconnected,
        (Error::Eof | Error::Other { errno: errno::EINVAL | errno::EPERM | errno::EIO }, _) => CaptureError::NotVideo,
        _ => error.into(),
    }
}
