//! One open source, read frame by frame.

use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use ffmpeg_next::codec::Id;
use ffmpeg_next::frame::Video;
use ffmpeg_next::{Packet, Rational, packet};

use super::backlog::Backlog;
use super::convert::{Converter, Orientation};
use super::decoder::{self, Decoder};
use super::demuxer::Demuxer;
use super::frame::Pixels;
use super::shrink::Shrinker;
use super::timeline::{Pace, RateCap, Timeline};
use super::{CaptureError, Frame, Options, Source, Stop, images, init_ffmpeg};
use crate::frame::Stamp;

/// A camera that sends this many packets without a picture in them is given up.
const MAX_BARREN_PACKETS: usize = 1000;

/// What a source says about itself. The stamps of its frames are the truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamInfo {
    /// Frames a second as a fraction, before any cap; 25 when the source does not say.
    pub rate: (u32, u32),
    /// About how many frames a recording has.
    pub frames: Option<u64>,
}

impl StreamInfo {
    pub(super) const USUAL_RATE: (u32, u32) = (25, 1);

    pub fn fps(&self) -> f64 {
        f64::from(self.rate.0) / f64::from(self.rate.1)
    }
}

/// An open source. After an error, drop it and open another; stamps then start from 0 again.
pub struct Capture {
    source: Source,
    options: Options,
    stop: Stop,
    pass: Pass,
    converter: Converter,
    shrinker: Option<Shrinker>,
    timeline: Timeline,
    rate_cap: RateCap,
    pace: Pace,
    next_index: u64,
    last_arrival: Instant,
    on_gpu: Option<bool>,
}

impl Capture {
    /// Opens a source. `stop` interrupts this call and every later read, except one that waits on a pipe.
    pub fn open(source: &Source, options: &Options, stop: &Stop) -> Result<Self, CaptureError> {
        init_ffmpeg();
        Ok(Self {
            pass: Pass::open(source, options, stop)?,
            source: source.clone(),
            options: options.clone(),
            stop: stop.clone(),
            converter: Converter::default(),
            shrinker: options.max_height.map(Shrinker::new),
            timeline: Timeline::default(),
            rate_cap: RateCap::new(options.max_fps),
            pace: Pace::default(),
            next_index: 0,
            last_arrival: Instant::now(),
            on_gpu: None,
        })
    }

    /// The next frame, or `None` at the end of a recording, which has at least one. A camera ends only in an error.
    pub fn read(&mut self) -> Result<Option<Frame>, CaptureError> {
        let is_looping = self.options.looping && matches!(self.source, Source::Path(_));
        loop {
            if self.stop.is_stopped() {
                return Err(CaptureError::Stopped);
            }
            let Some((video, damaged)) = self.pass.next()? else {
                if !is_looping {
                    return Ok(None);
                }
                self.pass = Pass::open(&self.source, &self.options, &self.stop)?;
                self.timeline.splice();
                continue;
            };
            let stamp = Stamp { index: self.next_index + self.pass.skipped, time: self.time_of(&video), damaged };
            self.next_index += 1;
            if is_looping && self.stop.wait(self.pace.delay(stamp.time)) {
                return Err(CaptureError::Stopped);
            }
            if self.rate_cap.admits(stamp.time) {
                return self.deliver(video, stamp).map(Some);
            }
        }
    }

    pub fn info(&self) -> StreamInfo {
        self.pass.info
    }

    /// The frames of a network camera that were left out because they were read more slowly than they came.
    pub fn skipped(&self) -> u64 {
        self.pass.skipped
    }

    /// Once a recording has ended: whether it broke off in the middle.
    pub fn was_cut_off(&self) -> bool {
        self.pass.demuxer().is_some_and(|demuxer| demuxer.cut_off() || self.pass.decoder.last_packet_was_broken())
    }

    fn time_of(&mut self, video: &Video) -> f64 {
        let tick = self.pass.demuxer().and_then(Demuxer::tick);
        let stamp = video.timestamp().zip(tick).map(|(ticks, tick)| ticks as f64 * tick);
        let (now, is_live) = (Instant::now(), self.source.is_live());
        let waited = now - std::mem::replace(&mut self.last_arrival, now);
        self.timeline.place(stamp, if is_live { waited.as_secs_f64() } else { self.info().fps().recip() }, is_live)
    }

    fn deliver(&mut self, mut video: Video, stamp: Stamp) -> Result<Frame, CaptureError> {
        let (decoded_at, wall_time) = (Instant::now(), SystemTime::now());
        let on_gpu = decoder::is_on_gpu(&video);
        if self.on_gpu.replace(on_gpu) != Some(on_gpu) && self.options.hardware_decoding && !on_gpu {
            tracing::warn!("{}: no hardware decoder takes this video, so it is decoded in software", self.source);
        }
        if on_gpu {
            video = decoder::download(&video)?;
        }
        let demuxer = self.pass.demuxer();
        let mut aspects = demuxer.map(Demuxer::pixel_aspect).into_iter().chain([video.aspect_ratio()]);
        let aspect = aspects.find(|aspect| aspect.0 > 0 && aspect.1 > 0).unwrap_or(Rational(1, 1));
        let orientation = demuxer.map_or_else(Orientation::default, Demuxer::orientation);
        let (planar, is_transposed) = self.converter.convert(video, orientation)?;
        let Rational(wide, high) = if is_transposed { aspect.invert() } else { aspect };
        let shrunk = self.shrinker.as_mut().and_then(|shrinker| shrinker.shrink(&planar.picture()));
        let pixels = shrunk.map_or(Pixels::Decoded(planar), Pixels::Shrunk);
        Ok(Frame { stamp, decoded_at, wall_time, pixel_aspect: (wide as u32, high as u32), pixels })
    }
}

enum Packets {
    Stream(Demuxer),
    Images(std::vec::IntoIter<PathBuf>),
}

/// One way through a source, from its first packet to its last frame.
struct Pass {
    decoder: Decoder,
    packets: Packets,
    info: StreamInfo,
    is_live: bool,
    is_piped: bool,
    has_frames: bool,
    has_ended: bool,
    /// For a network camera, with the time of the last read.
    backlog: Option<(Backlog, Instant)>,
    skipped: u64,
}

impl Pass {
    fn open(source: &Source, options: &Options, stop: &Stop) -> Result<Self, CaptureError> {
        let (decoder, info, packets) = match source {
            Source::Path(folder) if folder.is_dir() => {
                let images = images::list(folder)?;
                let rate = options.fps.map(Rational::from).filter(|rate| rate.0 > 0 && rate.1 > 0);
                let rate = rate.map_or(StreamInfo::USUAL_RATE, |rate| (rate.0 as u32, rate.1 as u32));
                let info = StreamInfo { rate, frames: Some(images.len() as u64) };
                (Decoder::for_images(Id::MJPEG)?, info, Packets::Images(images.into_iter()))
            }
            _ => {
                let demuxer = Demuxer::open(source, options, stop)?;
                let decoder = Decoder::for_stream(demuxer.parameters(), options.hardware_decoding)?;
                (decoder, demuxer.info(), Packets::Stream(demuxer))
            }
        };
        let (is_live, is_piped) = (source.is_live(), *source == Source::Stdin);
        let backlog = matches!(source, Source::Network(_)).then(|| (Backlog::default(), Instant::now()));
        Ok(Self { decoder, packets, info, is_live, is_piped, has_frames: false, has_ended: false, backlog, skipped: 0 })
    }

    fn demuxer(&self) -> Option<&Demuxer> {
        if let Packets::Stream(demuxer) = &self.packets { Some(demuxer) } else { None }
    }

    /// The next frame and whether it is damaged.
    fn next(&mut self) -> Result<Option<(Video, bool)>, CaptureError> {
        let demuxer = match &mut self.packets {
            Packets::Images(images) => {
                return images.next().map(|image| read_image(&mut self.decoder, image)).transpose();
            }
            Packets::Stream(demuxer) => demuxer,
        };
        let mut barren_packets = 0;
        loop {
            match self.decoder.receive()? {
                // A camera that is joined between keyframes has nothing to show yet.
                Some((_, true)) if self.is_live && !self.has_frames => continue,
                Some(decoded) => {
                    self.has_frames = true;
                    return Ok(Some(decoded));
                }
                None if self.has_ended && self.has_frames => return Ok(None),
                None if self.has_ended && self.is_piped && demuxer.cut_off() => {
                    return Err(CaptureError::unusable(
                        "no frame could be read; an MP4 in a pipe needs its index first",
                    ));
                }
                None if self.has_ended || self.is_live && barren_packets > MAX_BARREN_PACKETS => {
                    return Err(CaptureError::unusable("not a video, or none of its frames can be decoded"));
                }
                None => barren_packets += 1,
            }
            let asked = Instant::now();
            match demuxer.read()? {
                Some((packet, is_suspect)) => {
                    let stamp = packet.pts().zip(demuxer.tick()).map(|(ticks, tick)| ticks as f64 * tick);
                    let is_wanted = self.backlog.as_mut().is_none_or(|(backlog, last_read)| {
                        let worked = (asked - std::mem::replace(last_read, Instant::now())).as_secs_f64();
                        let waited = (*last_read - asked).as_secs_f64();
                        stamp.is_none_or(|stamp| backlog.admits(stamp, packet.is_key(), worked, waited))
                    });
                    if is_wanted {
                        self.decoder.send(&packet, is_suspect)?;
                    } else {
                        self.decoder.distrust();
                        self.skipped += 1;
                    }
                }
                None => {
                    self.decoder.finish();
                    self.has_ended = true;
                }
            }
        }
    }
}

/// A bad image is an error, since passing over it would shift the numbers of all later masks.
fn read_image(decoder: &mut Decoder, path: PathBuf) -> Result<(Video, bool), CaptureError> {
    let undecodable = || CaptureError::unusable("the image cannot be decoded");
    let mut decode = || {
        let bytes = std::fs::read(&path)?;
        if bytes.is_empty() {
            return Err(CaptureError::Empty);
        }
        let codec = images::codec_of(&bytes).ok_or_else(undecodable)?;
        if decoder.id() != codec {
            *decoder = Decoder::for_images(codec)?;
        }
        let mut packet = Packet::copy(&bytes);
        packet.set_flags(packet::Flags::KEY);
        decoder.send(&packet, false)?;
        decoder.receive()?.ok_or_else(undecodable)
    };
    decode().map_err(|error| CaptureError::unusable(format!("{}: {error}", images::name_of(&path))))
}
