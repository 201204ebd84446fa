//! One way through a source, from its first packet to its last decoded frame.

use std::time::{Duration, Instant};

use super::backlog::Backlog;
use super::decoder::{Decoded, Decoder};
use super::packets::Packets;
use super::{CaptureError, Options, Parcel, Progress, Source, Stop, images};

/// A camera that sends this many packets without a picture in them is given up. That allows for a minute's wait.
const MAX_BARREN_PACKETS: usize = 4000;
/// How often it is said that a camera's first keyframe is still to come.
const NOTICE_INTERVAL: Duration = Duration::from_secs(1);
/// No camera's rate is outside these.
const SANE_RATES: std::ops::RangeInclusive<f64> = 0.1..=300.0;

pub(super) struct Decoding {
    pub packets: Packets,
    decoder: Decoder,
    is_live: bool,
    is_piped: bool,
    has_frames: bool,
    has_ended: bool,
    barren_packets: usize,
    /// For a network camera, with the time of the last read.
    backlog: Option<(Backlog, Instant)>,
    pub skipped: u64,
}

impl Decoding {
    pub fn open(source: &Source, options: &Options, stop: &Stop) -> Result<Self, CaptureError> {
        let packets = Packets::open(source, options, stop)?;
        let can_pile_up = matches!(source, Source::Network(_)) && !packets.is_segmented();
        Ok(Self {
            decoder: Decoder::new(packets.track().parameters(), options)?,
            packets,
            is_live: source.is_live(),
            is_piped: *source == Source::Stdin,
            has_frames: false,
            has_ended: false,
            barren_packets: 0,
            backlog: can_pile_up.then(|| (Backlog::default(), Instant::now())),
            skipped: 0,
        })
    }

    /// `tap` sees every packet, also those that there is no time to decode.
    pub fn next(&mut self, tap: &dyn Fn(&Parcel)) -> Result<Progress<Decoded>, CaptureError> {
        let started = Instant::now();
        loop {
            match self.decoder.receive()? {
                // A camera that is joined between keyframes has nothing to show yet.
                Some(decoded) if self.is_live && !self.has_frames && (decoded.damaged || decoded.tainted) => {}
                Some(decoded) => {
                    (self.has_frames, self.barren_packets) = (true, 0);
                    return Ok(Progress::Frame(decoded));
                }
                None if self.has_ended && self.has_frames => return Ok(Progress::End),
                None if self.has_ended && self.is_piped && self.is_container_cut_off() => {
                    return Err(CaptureError::unusable(
                        "no frame could be read; an MP4 in a pipe needs its index first",
                    ));
                }
                None if self.has_ended || self.is_live && self.barren_packets > MAX_BARREN_PACKETS => {
                    return Err(CaptureError::unusable("not a video, or none of its frames can be decoded"));
                }
                None if self.is_joining() && started.elapsed() > NOTICE_INTERVAL => {
                    return Ok(Progress::AwaitingKeyframe);
                }
                None => self.feed(tap)?,
            }
        }
    }

    /// A decoder may hold a few frames back, so a few packets without one mean nothing.
    fn is_joining(&self) -> bool {
        self.is_live && !self.has_frames && self.barren_packets > 3
    }

    fn feed(&mut self, tap: &dyn Fn(&Parcel)) -> Result<(), CaptureError> {
        // Passing over a bad image would shift the numbers of all later masks.
        if let Some(path) = self.packets.image().filter(|_| self.barren_packets > 0) {
            return Err(images::fault(path, images::UNDECODABLE));
        }
        let asked = Instant::now();
        let Some(parcel) = self.packets.read()? else {
            self.decoder.finish();
            self.has_ended = true;
            return Ok(());
        };
        tap(&parcel);
        self.barren_packets += 1;
        if !self.has_time_for(&parcel, asked) {
            self.decoder.distrust();
            self.skipped += 1;
            return Ok(());
        }
        let image = self.packets.image();
        if image.is_some() && parcel.track.codec() != self.decoder.id() {
            self.decoder = Decoder::new(parcel.track.parameters(), &Options::default())?;
        }
        self.decoder.send(&parcel.packet, parcel.is_suspect).map_err(|error| match image {
            Some(path) => images::fault(path, error),
            None => error,
        })
    }

    fn has_time_for(&mut self, parcel: &Parcel, asked: Instant) -> bool {
        let Some((backlog, last_read)) = &mut self.backlog else { return true };
        let worked = (asked - std::mem::replace(last_read, parcel.arrived)).as_secs_f64();
        let waited = (parcel.arrived - asked).as_secs_f64();
        let stamp = self.packets.seconds(parcel.packet.pts());
        stamp.is_none_or(|stamp| backlog.admits(stamp, parcel.packet.is_key(), worked, waited))
    }

    fn is_container_cut_off(&self) -> bool {
        self.packets.demuxer().is_some_and(|demuxer| demuxer.cut_off())
    }

    pub fn was_cut_off(&self) -> bool {
        self.is_container_cut_off() || self.packets.demuxer().is_some() && self.decoder.last_packet_was_broken()
    }

    pub fn doubt_about_rate(&self) -> Option<String> {
        let demuxer = self.packets.demuxer()?;
        let is_stated = !demuxer.is_unstamped() || self.decoder.knows_rate();
        match demuxer.rates().next_back().map(f64::from) {
            _ if !is_stated => {
                Some(format!("does not say its frame rate, so {} is assumed", self.packets.track().info.fps()))
            }
            Some(rate) if !SANE_RATES.contains(&rate) => Some(format!("claims {rate:.2} frames a second")),
            _ => None,
        }
    }
}
