//! The packets of any source, each with its time and with what it takes to decode or store it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ffmpeg_next::codec::{Id, Parameters};
use ffmpeg_next::packet::Ref;
use ffmpeg_next::{Packet, Rational, ffi, media, packet};
use parking_lot::Mutex;

use super::convert::Orientation;
use super::demuxer::Demuxer;
use super::network::{JpegStream, Route};
use super::patience::Patience;
use super::timeline::Timeline;
use super::{Address, CaptureError, Options, Source, Stop, images, init_ffmpeg};

/// A segmented stream is silent for as long as a segment lasts.
const SEGMENT_TIMEOUT: Duration = Duration::from_secs(30);
/// How many frames ahead of its turn a packet can come. A camera's true rate is not known, so a second is added.
const MAX_REORDERING: f64 = 8.0;

/// What a source says about itself. The stamps of its frames are the truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamInfo {
    /// Frames a second as a fraction, before any cap; 25 when the source does not say.
    pub rate: (u32, u32),
    /// About how many frames a recording has.
    pub frames: Option<u64>,
}

impl StreamInfo {
    pub(crate) fn at_rate(rate: Option<Rational>) -> Self {
        let rate = rate.filter(|rate| rate.0 > 0 && rate.1 > 0).map_or((25, 1), |rate| (rate.0 as u32, rate.1 as u32));
        Self { rate, frames: None }
    }

    pub fn fps(&self) -> f64 {
        f64::from(self.rate.0) / f64::from(self.rate.1)
    }
}

/// What the packets of one file or connection have in common.
pub(crate) struct VideoTrack {
    parameters: Mutex<Parameters>,
    pub info: StreamInfo,
    pub(super) orientation: Orientation,
    /// The shape of a pixel, if the container overrules the codec.
    pub(super) pixel_aspect: Rational,
    /// The packets do not come in the order in which they are shown, and have no times to tell that order.
    is_shuffled: bool,
}

impl VideoTrack {
    pub(super) fn new(parameters: Parameters, info: StreamInfo) -> Self {
        let (orientation, pixel_aspect) = (Orientation::default(), Rational(0, 1));
        Self { parameters: Mutex::new(parameters), info, orientation, pixel_aspect, is_shuffled: false }
    }

    fn of_pictures(codec: Id, info: StreamInfo) -> Self {
        let mut parameters = Parameters::new();
        parameters.set_medium(media::Type::Video);
        parameters.set_id(codec);
        Self::new(parameters, info)
    }

    pub fn parameters(&self) -> Parameters {
        self.parameters.lock().clone()
    }

    pub fn codec(&self) -> Id {
        self.parameters.lock().id()
    }

    /// Whether its packets would show rightly in another container.
    pub fn can_be_copied(&self) -> bool {
        self.orientation == Orientation::default() && !self.is_shuffled
    }

    /// The shape of a pixel, or `(0, 1)` where the codec decides.
    pub fn pixel_shape(&self) -> (u32, u32) {
        (self.pixel_aspect.0.max(0) as u32, self.pixel_aspect.1.max(1) as u32)
    }
}

/// One frame as the source sent it, still compressed.
#[derive(Clone)]
pub struct Parcel {
    pub(crate) packet: Packet,
    pub(crate) track: Arc<VideoTrack>,
    /// When it is shown, in seconds since the first packet. B-frames come after frames that are shown later.
    pub(crate) time: f64,
    pub(crate) arrived: Instant,
    /// It may have holes.
    pub(super) is_suspect: bool,
}

impl Parcel {
    pub(crate) fn bytes(&self) -> usize {
        self.packet.size()
    }

    /// A recording that was trimmed without encoding starts with packets that are only decoded.
    pub(crate) fn is_shown(&self) -> bool {
        // SAFETY: the packet is valid. `Packet::flags` leaves this flag out.
        unsafe { (*self.packet.as_ptr()).flags & ffi::AV_PKT_FLAG_DISCARD == 0 }
    }
}

#[cfg(test)]
impl Parcel {
    /// Of a connection of its own.
    pub(crate) fn blank(bytes: usize) -> Self {
        let track = Arc::new(VideoTrack::of_pictures(Id::H264, StreamInfo::at_rate(None)));
        Self { packet: Packet::new(bytes), track, time: 0.0, arrived: Instant::now(), is_suspect: false }
    }

    pub(crate) fn set(&mut self, time: f64, is_key: bool) {
        self.time = time;
        self.packet.set_flags(if is_key { packet::Flags::KEY } else { packet::Flags::empty() });
    }
}

enum Supply {
    Container(Demuxer),
    Jpegs(JpegStream),
    /// With the number that have been read.
    Images(Vec<PathBuf>, usize),
}

impl Supply {
    fn connect(address: &Address, options: &Options, stop: &Stop) -> Result<Self, CaptureError> {
        let (mut route, patience) = (Route::new(address, options)?, Patience::new(stop));
        patience.allow(options.open_timeout);
        let mut body = address.is_http().then(|| route.get(&patience)).transpose()?;
        Ok(match body.take_if(|body| body.holds_jpegs()) {
            Some(body) => Self::Jpegs(JpegStream::new(body, route, patience, options, stop)),
            None => Self::Container(Demuxer::connect(route, body, patience)?),
        })
    }
}

/// One way through a source, without decoding.
pub(crate) struct Packets {
    supply: Supply,
    track: Arc<VideoTrack>,
    timeline: Timeline,
    is_live: bool,
    /// A recording whose rate was given has no use for its own times.
    is_retimed: bool,
    /// For the next read of a camera, and for those after it.
    timeouts: [Duration; 2],
    last_arrival: Instant,
}

impl Packets {
    pub fn open(source: &Source, options: &Options, stop: &Stop) -> Result<Self, CaptureError> {
        init_ffmpeg();
        let supply = match source {
            Source::Path(folder) if folder.is_dir() => Supply::Images(images::list(folder)?, 0),
            Source::Network(address) => Supply::connect(address, options, stop)?,
            _ => Supply::Container(Demuxer::open(source, options, stop)?),
        };
        let given = StreamInfo::at_rate(options.fps.map(Rational::from));
        let mut track = match &supply {
            Supply::Container(demuxer) => demuxer.track(),
            Supply::Jpegs(_) => VideoTrack::of_pictures(Id::MJPEG, given),
            Supply::Images(images, _) => {
                VideoTrack::of_pictures(Id::MJPEG, StreamInfo { frames: Some(images.len() as u64), ..given })
            }
        };
        let (is_live, is_retimed) = (source.is_live(), !source.is_live() && options.fps.is_some());
        if is_retimed {
            track.info.rate = given.rate;
        }
        if let Supply::Container(demuxer) = &supply {
            track.is_shuffled = demuxer.reorders() && (is_retimed || !demuxer.stamps_showing_times());
        }
        Ok(Self {
            supply,
            timeline: Timeline::out_of_order(1.0 + MAX_REORDERING / track.info.fps()),
            track: Arc::new(track),
            is_live,
            is_retimed,
            timeouts: [options.open_timeout, options.read_timeout],
            last_arrival: Instant::now(),
        })
    }

    /// For a file that bgsubd wrote. Probing it would take more memory than all else that its clip needs.
    pub fn of_clip(path: &Path) -> Result<Self, CaptureError> {
        Self::open(&Source::Path(path.into()), &Options { trusts_header: true, ..Options::default() }, &Stop::default())
    }

    /// `None` at the end of a recording.
    pub fn read(&mut self) -> Result<Option<Parcel>, CaptureError> {
        let later = self.timeouts[1];
        let timeout = std::mem::replace(&mut self.timeouts[0], later);
        let timeout = if self.is_segmented() { timeout.max(SEGMENT_TIMEOUT) } else { timeout };
        let read = match &mut self.supply {
            Supply::Container(demuxer) => demuxer.read(timeout)?,
            Supply::Jpegs(jpegs) => Some((picture_packet(&jpegs.read(timeout)?), false)),
            Supply::Images(images, count) => {
                let Some(path) = images.get(*count) else { return Ok(None) };
                *count += 1;
                let (codec, bytes) = images::read(path)?;
                if codec != self.track.codec() {
                    self.track = Arc::new(VideoTrack::of_pictures(codec, self.track.info));
                }
                Some((picture_packet(&bytes), false))
            }
        };
        let Some((packet, is_suspect)) = read else { return Ok(None) };
        let arrived = Instant::now();
        let waited = arrived - std::mem::replace(&mut self.last_arrival, arrived);
        let (stamp, step) = (self.seconds(packet.pts().or(packet.dts())), self.step(waited));
        let time = self.timeline.place(stamp, step, self.is_live);
        Ok(Some(Parcel { packet, track: self.track.clone(), time, arrived, is_suspect }))
    }

    pub(super) fn track(&self) -> &Arc<VideoTrack> {
        &self.track
    }

    /// A time stamp of the source in seconds, if it counts.
    pub(super) fn seconds(&self, ticks: Option<i64>) -> Option<f64> {
        let tick = self.demuxer().filter(|_| !self.is_retimed)?.tick()?;
        Some(ticks? as f64 * tick)
    }

    /// The best guess at the seconds between two frames that came so far apart.
    pub(super) fn step(&self, waited: Duration) -> f64 {
        if self.is_live { waited.as_secs_f64() } else { self.track.info.fps().recip() }
    }

    /// Whether it is a camera whose frames come seconds at once, and must be held back to their own pace.
    pub fn is_segmented(&self) -> bool {
        self.demuxer().is_some_and(Demuxer::is_segmented)
    }

    pub(super) fn demuxer(&self) -> Option<&Demuxer> {
        if let Supply::Container(demuxer) = &self.supply { Some(demuxer) } else { None }
    }

    /// The file of the last packet, if the source is a folder.
    pub(super) fn image(&self) -> Option<&PathBuf> {
        if let Supply::Images(images, count) = &self.supply { images.get(count.checked_sub(1)?) } else { None }
    }
}

fn picture_packet(bytes: &[u8]) -> Packet {
    let mut packet = Packet::copy(bytes);
    packet.set_flags(packet::Flags::KEY);
    packet
}
