//! The video packets of a container: a file, a pipe, a webcam or a network stream.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::time::Duration;

use ffmpeg_next::codec::Id;
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::{Disposition, Stream};
use ffmpeg_next::{Dictionary, Error, Packet, Rational, error as errno, ffi, media, packet};

use super::convert::Orientation;
use super::log::{self, Complaint, Complaints};
use super::network::{HttpBody, Route};
use super::patience::Patience;
use super::{CaptureError, Options, Source, Stop, StreamInfo, VideoTrack};
use crate::frame::MAX_SIDE;

/// A webcam is polled, because a blocking read cannot be interrupted.
const WEBCAM_POLL: Duration = Duration::from_millis(5);
/// Unreadable packets in a row after which a stream counts as ended.
const MAX_BAD_READS: usize = 100;
/// FFmpeg would draw text files as video.
const TEXT_CODECS: [Id; 4] = [Id::ANSI, Id::BINTEXT, Id::XBIN, Id::IDF];

pub(super) struct Demuxer {
    input: Input,
    /// What the input reads from, so it is dropped later.
    _body: Option<HttpBody>,
    route: Option<Route>,
    stream: usize,
    patience: Patience,
    is_webcam: bool,
    /// How many of the packets to come may have holes.
    suspects: u8,
    /// Where the last packet ended, in bytes and in stream ticks.
    reached: (i64, i64),
    cut_off: bool,
}

impl Demuxer {
    /// Opens a file, a pipe or a webcam.
    pub fn open(source: &Source, options: &Options, stop: &Stop) -> Result<Self, CaptureError> {
        let (url, settings) = locate(source, options)?;
        let (patience, is_webcam) = (Patience::new(stop), source.is_live());
        if is_webcam {
            patience.allow(options.open_timeout);
        }
        let (opened, heard) = log::listen(|| {
            open_input(&url, None, is_webcam, settings, &patience)
                .map(|input| probed(input, is_webcam || options.trusts_header))
        });
        patience.check()?;
        let mut demuxer = Self::new(opened.map_err(|error| explain(error, heard, is_webcam))?, None, patience)?;
        (demuxer.is_webcam, demuxer.cut_off) = (is_webcam, heard.has(Complaint::CutOff));
        Ok(demuxer)
    }

    /// Goes on with `body`, if the request has been made already.
    pub fn connect(mut route: Route, mut body: Option<HttpBody>, patience: Patience) -> Result<Self, CaptureError> {
        let input = route.connect(&patience, |url, settings| {
            Ok(probed(open_input(url, body.as_mut(), false, settings, &patience)?, true))
        })?;
        let mut demuxer = Self::new(input, Some(route), patience)?;
        demuxer._body = body;
        Ok(demuxer)
    }

    fn new(mut input: Input, route: Option<Route>, patience: Patience) -> Result<Self, CaptureError> {
        let stream = video_stream(&input).ok_or_else(|| CaptureError::unusable("not a video: it holds no pictures"))?;
        for mut other in input.streams_mut().filter(|other| other.index() != stream) {
            // SAFETY: the stream is valid. HLS would download every variant.
            unsafe { (*other.as_mut_ptr()).discard = ffi::AVDiscard::AVDISCARD_ALL };
        }
        Ok(Self {
            input,
            _body: None,
            route,
            stream,
            patience,
            is_webcam: false,
            suspects: 0,
            reached: (0, 0),
            cut_off: false,
        })
    }

    fn is_live(&self) -> bool {
        self.is_webcam || self.route.is_some()
    }

    /// The next packet and whether it may have holes, or `None` at the end of a recording, which has no timeout.
    pub fn read(&mut self, timeout: Duration) -> Result<Option<(Packet, bool)>, CaptureError> {
        if self.is_live() {
            self.patience.allow(timeout);
        }
        let mut bad_reads = 0;
        loop {
            // Reading into a used packet would leak it.
            let mut packet = Packet::empty();
            let (result, heard) = log::listen(|| packet.read(&mut self.input));
            self.patience.check()?;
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
                Err(_) if self.is_live() => return Err(CaptureError::Disconnected),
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

    /// Whether the stream comes in segments of several seconds, each all at once.
    pub fn is_segmented(&self) -> bool {
        self.route.is_some() && matches!(self.input.format().name(), "hls" | "dash")
    }

    /// Whether the format holds no times, so that FFmpeg makes them up.
    pub fn is_unstamped(&self) -> bool {
        let format = self.input.format();
        // SAFETY: formats are static.
        let flags = unsafe { (*format.as_ptr()).flags };
        flags & ffi::AVFMT_NOTIMESTAMPS != 0 || matches!(format.name(), "mpjpeg" | "jpeg_pipe")
    }

    /// Whether its packets say when they are shown. AVI says only when they are decoded.
    pub fn stamps_showing_times(&self) -> bool {
        !self.is_unstamped() && self.input.format().name() != "avi"
    }

    /// Whether the stream is known to have B-frames.
    pub fn reorders(&self) -> bool {
        // SAFETY: the parameters live as long as the input.
        unsafe { (*self.stream().parameters().as_ptr()).video_delay > 0 }
    }

    /// The seconds in a tick of the time stamps, or `None` when FFmpeg makes them up for a camera.
    pub fn tick(&self) -> Option<f64> {
        (!self.is_live() || !self.is_unstamped()).then(|| self.stream().time_base().into())
    }

    /// The frames in a second that the container claims, the nominal rate first and then the mean.
    pub fn rates(&self) -> impl DoubleEndedIterator<Item = Rational> {
        let stream = self.stream();
        // SAFETY: both are valid, and the call only reads them.
        let guess = unsafe {
            ffi::av_guess_frame_rate(self.input.as_ptr().cast_mut(), stream.as_ptr().cast_mut(), ptr::null_mut())
        };
        [guess.into(), stream.avg_frame_rate()].into_iter().filter(|rate| rate.0 > 0 && rate.1 > 0)
    }

    pub fn track(&self) -> VideoTrack {
        let stream = self.stream();
        let mut info = StreamInfo::at_rate(self.rates().find(|&rate| (0.001..=1000.0).contains(&f64::from(rate))));
        let seconds = self.input.duration() as f64 / f64::from(ffi::AV_TIME_BASE);
        let counted = u64::try_from(stream.frames()).ok().filter(|&frames| frames > 0);
        info.frames = counted.or((seconds > 0.0).then(|| (seconds * info.fps()).round() as u64));
        let matrix = stream.side_data().find(|data| data.kind() == packet::side_data::Type::DisplayMatrix);
        let mut track = VideoTrack::new(stream.parameters().clone(), info);
        track.orientation = matrix.and_then(|matrix| Orientation::from_matrix(matrix.data())).unwrap_or_default();
        // SAFETY: the stream lives as long as the input.
        track.pixel_aspect = unsafe { (*stream.as_ptr()).sample_aspect_ratio }.into();
        track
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
        self.patience.allow_goodbye();
    }
}

/// FFmpeg's name for a local source, and the settings to open it with.
fn locate(source: &Source, options: &Options) -> Result<(CString, Dictionary<'static>), CaptureError> {
    let mut settings = Dictionary::new();
    // The prefix keeps a name with a colon from being read as a protocol.
    let file = |path: &Path| match path.metadata()? {
        found if found.is_file() && found.len() == 0 => Err(CaptureError::Empty),
        _ => Ok([b"file:", path.as_os_str().as_bytes()].concat()),
    };
    let stdin = Path::new("/dev/stdin");
    let url = match source {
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
        _ if stdin.is_file() => file(stdin)?,
        _ => b"pipe:0".into(),
    };
    Ok((CString::new(url).map_err(|_| CaptureError::Missing)?, settings))
}

/// `ffmpeg_next`'s own openers take no interrupt together with a format, and panic on a name that is not UTF-8.
fn open_input(
    url: &CString,
    body: Option<&mut HttpBody>,
    is_webcam: bool,
    settings: Dictionary,
    patience: &Patience,
) -> Result<Input, Error> {
    let callback = patience.interrupt();
    // SAFETY: the context is checked before use and freed by a failed open; the input keeps the callback alive, and
    // the dictionary that FFmpeg hands back is freed once. FFmpeg never closes a body that it was given.
    unsafe {
        let mut context = ffi::avformat_alloc_context();
        let fields = context.as_mut().ok_or(Error::Other { errno: errno::ENOMEM })?;
        fields.interrupt_callback = callback.interrupt;
        fields.pb = body.map_or(ptr::null_mut(), HttpBody::as_mut_ptr);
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

/// Probing a camera takes seconds, and the decoder finds out the same.
fn probed(mut input: Input, trusts_header: bool) -> Input {
    if !trusts_header || video_stream(&input).is_none() {
        // SAFETY: the context is open. A stream that probes badly may still decode.
        unsafe { ffi::avformat_find_stream_info(input.as_mut_ptr(), ptr::null_mut()) };
    }
    input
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
fn explain(error: Error, heard: Complaints, is_webcam: bool) -> CaptureError {
    match error {
        _ if heard.has(Complaint::ImpossibleSize) => {
            CaptureError::unusable(format!("the picture is empty, or over the limit of {MAX_SIDE} pixels on a side"))
        }
        _ if heard.has(Complaint::NoIndex) => {
            CaptureError::unusable("not a video, or an MP4 recording that was cut off before its index was written")
        }
        Error::Other { errno: errno::ENOTTY | errno::ENODEV } if is_webcam => {
            CaptureError::unusable("the device does not capture video")
        }
        Error::Other { errno: errno::EACCES | errno::EPERM } if is_webcam => {
            CaptureError::unusable("permission denied: the user must be in the device's group, usually video")
        }
        Error::Other { errno: errno::EINVAL } if is_webcam => {
            CaptureError::unusable("the webcam does not offer this format")
        }
        Error::Eof | Error::Other { errno: errno::EINVAL | errno::EPERM | errno::EIO } => CaptureError::NotVideo,
        _ => error.into(),
    }
}
