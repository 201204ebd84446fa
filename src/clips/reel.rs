//! The recent packets of a stream, from a keyframe on, with one clock across reconnections.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use crate::capture::{Parcel, VideoTrack};

/// A keyframe and the packets that build on it.
type GroupOfPictures = Vec<Parcel>;

pub(super) struct Reel {
    seconds: f64,
    max_bytes: usize,
    groups: VecDeque<GroupOfPictures>,
    bytes: usize,
    /// The present connection, and what is added to its times.
    track: Option<(Arc<VideoTrack>, f64)>,
    /// The latest time, and when its packet came.
    latest: Option<(f64, Instant)>,
    /// No packet has been missed since the last keyframe.
    is_unbroken: bool,
}

impl Reel {
    /// It reaches back by `seconds` and on to a keyframe, if that fits in `max_bytes`.
    pub fn new(seconds: f64, max_bytes: usize) -> Self {
        Self { seconds, max_bytes, groups: VecDeque::new(), bytes: 0, track: None, latest: None, is_unbroken: false }
    }

    /// Puts a packet on the reel's clock. `None` if it builds on one that was missed.
    pub fn splice(&mut self, mut parcel: Parcel, follows_loss: bool) -> Option<Parcel> {
        let offset = match &self.track {
            Some((track, offset)) if Arc::ptr_eq(track, &parcel.track) => *offset,
            _ => {
                let now = self.latest.map_or(parcel.time, |(latest, _)| {
                    self.time_at(parcel.arrived).max(latest + parcel.track.info.fps().recip())
                });
                self.is_unbroken = false;
                self.track.insert((parcel.track.clone(), now - parcel.time)).1
            }
        };
        parcel.time += offset;
        if self.latest.is_none_or(|(latest, _)| parcel.time > latest) {
            self.latest = Some((parcel.time, parcel.arrived));
        }
        self.is_unbroken = parcel.packet.is_key() || self.is_unbroken && !follows_loss;
        self.is_unbroken.then_some(parcel)
    }

    /// Keeps a packet that [`Self::splice`] gave.
    pub fn keep(&mut self, parcel: Parcel) {
        if parcel.packet.is_key() {
            self.thin();
            self.groups.push_back(GroupOfPictures::new());
        }
        let (Some(group), oldest) = (self.groups.back_mut(), parcel.time - self.seconds) else { return };
        self.bytes += parcel.bytes();
        group.push(parcel);
        while self.bytes > self.max_bytes || self.groups.get(1).is_some_and(|next| next[0].time <= oldest) {
            self.bytes -= self.groups.pop_front().iter().flatten().map(Parcel::bytes).sum::<usize>();
        }
    }

    /// Raw or JPEG frames stand alone, so they can be kept at a lower rate and still reach back in full.
    fn thin(&mut self) {
        let mut newest = self.groups.iter().rev().map(Vec::as_slice);
        if let (Some([last]), Some([before])) = (newest.next(), newest.next())
            && last.bytes() as f64 * self.seconds > (last.time - before.time) * self.max_bytes as f64
        {
            self.bytes -= last.bytes();
            self.groups.pop_back();
        }
    }

    /// From the last keyframe at or before `time`, or else the first.
    pub fn since(&self, time: f64) -> impl Iterator<Item = &Parcel> {
        let first = self.groups.iter().rposition(|group| group[0].time <= time).unwrap_or(0);
        self.groups.iter().skip(first).flatten()
    }

    /// Just before the latest frame, since B-frames that are shown before it may be still to come.
    pub fn complete_until(&self) -> f64 {
        self.latest.map_or(0.0, |(time, _)| time - 0.005)
    }

    /// The time of what arrived at `instant`.
    pub fn time_at(&self, instant: Instant) -> f64 {
        self.latest
            .map_or(0.0, |(time, arrived)| time + (instant - arrived).as_secs_f64() - (arrived - instant).as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The times in a reel of 5 s after `frames` of 10 kB at 10 fps.
    fn kept(frames: u32, keyframe_interval: u32, max_bytes: usize) -> Vec<f64> {
        let (mut reel, mut parcel) = (Reel::new(5.0, max_bytes), Parcel::blank(10_000));
        for frame in 0..frames {
            parcel.set(f64::from(frame) / 10.0, frame % keyframe_interval == 0);
            reel.splice(parcel.clone(), false).into_iter().for_each(|parcel| reel.keep(parcel));
            assert!(reel.bytes <= max_bytes);
        }
        reel.since(0.0).map(|parcel| parcel.time).collect()
    }

    #[test]
    fn it_reaches_back_to_a_keyframe_as_far_as_its_memory_allows() {
        assert_eq!(kept(200, 20, 1 << 30)[0], 14.0);
        assert_eq!(kept(200, 20, 500_000)[0], 16.0);
        assert_eq!(kept(200, 100, 500_000), [0.0; 0]);
    }

    #[test]
    fn frames_that_stand_alone_are_thinned_instead() {
        let times = kept(200, 1, 200_000);
        assert!(times[0] <= 15.0 && times.len() < 20, "{times:?}");
    }

    #[test]
    fn after_a_loss_or_a_reconnection_it_goes_on_from_a_keyframe_and_time_never_runs_back() {
        let (mut reel, mut first, mut second) = (Reel::new(5.0, 1 << 20), Parcel::blank(1), Parcel::blank(1));
        let mut splice = |parcel: &mut Parcel, time, is_key, follows_loss| {
            parcel.set(time, is_key);
            reel.splice(parcel.clone(), follows_loss).map(|parcel| parcel.time)
        };
        assert_eq!(splice(&mut first, 7.0, true, false), Some(7.0));
        assert_eq!([true, false].map(|follows_loss| splice(&mut first, 8.0, false, follows_loss)), [None; 2]);
        assert_eq!(splice(&mut first, 9.0, true, false), Some(9.0));
        assert_eq!(splice(&mut second, 0.0, false, false), None);
        assert!(splice(&mut second, 1.0, true, false).unwrap() > 10.0);
    }
}
