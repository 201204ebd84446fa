//! One open source, read frame by frame.

use std::time::{Instant, SystemTime};

use ffmpeg_next::frame::Video;

use super::convert::Converter;
use super::decoder::{self, Decoded};
use super::decoding::Decoding;
use super::frame::Pixels;
use super::shrink::SizeCap;
use super::timeline::{Pace, RateCap, Timeline};
use super::{CaptureError, Frame, Options, Parcel, Source, Stop, StreamInfo, log};
use crate::frame::Stamp;

/// What came of waiting for a frame.
pub enum Progress<T = Frame> {
    Frame(T),
    /// For about a second, a camera has sent only video that builds on a picture which was missed.
    AwaitingKeyframe,
    /// The recording has ended.
    End,
}

/// An open source. After an error, drop it and open another; stamps then start from 0 again.
pub struct Capture {
    source: Source,
    options: Options,
    stop: Stop,
    decoding: Decoding,
    tap: Box<dyn Fn(&Parcel) + Send>,
    converter: Converter,
    size_cap: Option<SizeCap>,
    timeline: Timeline,
    rate_cap: RateCap,
    pace: Pace,
    next_index: u64,
    last_arrival: Instant,
    on_gpu: Option<bool>,
    /// Damage in a frame that the rate cap skipped goes with the next.
    owes_damage: bool,
    /// The log's count of them when the source was opened.
    stray_messages: u64,
}

impl Capture {
    /// Opens a source. `stop` interrupts this call and every later read, except one that waits on a pipe.
    pub fn open(source: &Source, options: &Options, stop: &Stop) -> Result<Self, CaptureError> {
        Ok(Self {
            stray_messages: log::stray_messages(),
            decoding: Decoding::open(source, options, stop)?,
            source: source.clone(),
            options: options.clone(),
            stop: stop.clone(),
            tap: Box::new(|_| ()),
            converter: Converter::default(),
            size_cap: options.max_height.map(SizeCap::new),
            timeline: Timeline::default(),
            rate_cap: RateCap::new(options.max_fps),
            pace: Pace::default(),
            next_index: 0,
            last_arrival: Instant::now(),
            on_gpu: None,
            owes_damage: false,
        })
    }

    /// Shows `tap` every packet from now on, before it is decoded.
    pub fn tap(&mut self, tap: impl Fn(&Parcel) + Send + 'static) {
        self.tap = Box::new(tap);
    }

    /// The next frame, or `None` at the end of a recording, which has at least one. A camera ends only in an error.
    pub fn read(&mut self) -> Result<Option<Frame>, CaptureError> {
        loop {
            match self.advance()? {
                Progress::Frame(frame) => return Ok(Some(frame)),
                Progress::AwaitingKeyframe => {}
                Progress::End => return Ok(None),
            }
        }
    }

    /// As [`Self::read`], but it also returns while a keyframe is awaited.
    pub fn advance(&mut self) -> Result<Progress, CaptureError> {
        let is_looping = self.options.looping && matches!(self.source, Source::Path(_));
        loop {
            if self.stop.is_stopped() {
                return Err(CaptureError::Stopped);
            }
            let Decoded { video, damaged, tainted } = match self.decode()? {
                Progress::Frame(decoded) => decoded,
                Progress::AwaitingKeyframe => return Ok(Progress::AwaitingKeyframe),
                Progress::End if is_looping => {
                    self.decoding = Decoding::open(&self.source, &self.options, &self.stop)?;
                    self.timeline.splice();
                    continue;
                }
                Progress::End => return Ok(Progress::End),
            };
            let (index, time) = (self.next_index + self.decoding.skipped, self.time_of(&video));
            self.next_index += 1;
            if (is_looping || self.decoding.packets.is_segmented()) && self.stop.wait(self.pace.delay(time)) {
                return Err(CaptureError::Stopped);
            }
            self.owes_damage = damaged || self.owes_damage && tainted;
            if self.rate_cap.admits(time) {
                let damaged = std::mem::take(&mut self.owes_damage);
                return self.deliver(video, Stamp { index, time, damaged, tainted }).map(Progress::Frame);
            }
        }
    }

    /// Several threads overlook some damage and misplace the rest. So at the first sign of any, one starts over and
    /// catches up.
    fn decode(&mut self) -> Result<Progress<Decoded>, CaptureError> {
        let progress = self.decoding.next(&*self.tap);
        let is_sound = || match &progress {
            Ok(Progress::Frame(decoded)) => !decoded.damaged && !decoded.tainted,
            Ok(_) => !self.decoding.was_cut_off(),
            Err(_) => false,
        };
        if self.options.decoding_threads == 1 || is_sound() && log::stray_messages() == self.stray_messages {
            return progress;
        }
        self.options.decoding_threads = 1;
        self.decoding = Decoding::open(&self.source, &self.options, &self.stop)?;
        for _ in 0..self.next_index {
            self.decoding.next(&|_| ())?;
        }
        self.decoding.next(&*self.tap)
    }

    pub fn info(&self) -> StreamInfo {
        self.decoding.packets.track().info
    }

    /// Once a frame has been read: what is wrong with a recording's own rate, in words that follow its name.
    pub fn doubt_about_rate(&self) -> Option<String> {
        self.decoding.doubt_about_rate().filter(|_| !self.source.is_live() && self.options.fps.is_none())
    }

    /// The frames of a network camera that were left out because they were read more slowly than they came.
    pub fn skipped(&self) -> u64 {
        self.decoding.skipped
    }

    /// Once a recording has ended: whether it broke off in the middle.
    pub fn was_cut_off(&self) -> bool {
        self.decoding.was_cut_off()
    }

    fn time_of(&mut self, video: &Video) -> f64 {
        let (now, packets) = (Instant::now(), &self.decoding.packets);
        let waited = now - std::mem::replace(&mut self.last_arrival, now);
        self.timeline.place(packets.seconds(video.timestamp()), packets.step(waited), self.source.is_live())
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
        let (planar, pixel_aspect) = self.converter.convert(video, self.decoding.packets.track())?;
        let shrunk = self.size_cap.as_mut().and_then(|cap| cap.shrink(&planar.picture()));
        let pixels = shrunk.map_or(Pixels::Decoded(planar), Pixels::Shrunk);
        Ok(Frame { stamp, decoded_at, wall_time, pixel_aspect, pixels })
    }
}
