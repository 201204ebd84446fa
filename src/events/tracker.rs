//! Follows blobs from frame to frame, to tell objects from clutter.

use super::object::{Subject, TrackedObject};
use super::observer::Observation;
use super::sighting::{Sighting, Spotter, unit};
use super::track::{Surroundings, Track};
use crate::mask::Blob;

/// Missing tracks linger, so there can be more of them than blobs.
const MAX_TRACKS: usize = 192;
/// A place is restless at once when this many blobs within this distance go nowhere, as in a tree or on ripples.
const CROWD: usize = 3;
const CROWD_REACH: f32 = 0.4;
/// With more strangers than this in each frame, it is raining or snowing.
const RAINING: f32 = 3.0;

/// Tracks for one view. Replace it when the view changes.
#[derive(Default)]
pub struct Tracker {
    /// Seconds tracked. Stream time may jump at a reconnect; this does not.
    now: f64,
    spotter: Spotter,
    tracks: Vec<Track>,
    /// A mismatch, a track and a sighting.
    pairs: Vec<(f32, usize, usize)>,
    is_claimed: Vec<bool>,
    /// How many blobs in a frame lie where no track is, as a mean over the last few frames.
    strangers: f32,
    unrest: Unrest,
    objects: Vec<Subject>,
    count: u64,
}

impl Tracker {
    pub fn subjects(&self) -> &[Subject] {
        &self.objects
    }

    pub fn forget(&mut self) {
        *self = Self { count: self.count, ..Self::default() };
    }

    pub fn look_away(&mut self, _seconds: f32) {
        self.objects.iter_mut().for_each(|subject| (subject.is_seen, subject.has_settled) = (false, false));
    }

    pub fn update(&mut self, frame: &Observation, _is_upset: bool) {
        let Observation { blobs, luma, shake, seconds, tolerance, confidence: _confidence, .. } = *frame;
        let before = self.now;
        self.now += f64::from(seconds);
        let Self { now, tracks, pairs, is_claimed, strangers, unrest, objects, count, .. } = self;
        let (now, sightings) = (*now, self.spotter.spot(blobs, luma, shake, tolerance));
        unrest.extent = [luma.size().width, luma.size().height].map(|side| side as f32 / unit(luma.size()));

        let is_stranger =
            |sighting: &&Sighting| !tracks.iter().any(|track| track.is_seen(before) && track.last.touches(sighting));
        *strangers += (sightings.iter().filter(is_stranger).count() as f32 + 1e-6 - *strangers) * 0.3;
        let is_raining = *strangers > RAINING;
        pairs.clear();
        for (track_index, track) in tracks.iter().enumerate() {
            let pair = |(index, sighting)| Some((track.mismatch(now, sighting, is_raining)?, track_index, index));
            pairs.extend(sightings.iter().enumerate().filter_map(pair));
        }
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        is_claimed.clear();
        is_claimed.resize(sightings.len(), false);
        for &(_, track, index) in pairs.iter() {
            if !tracks[track].is_seen(now) && !std::mem::replace(&mut is_claimed[index], true) {
                let sighting = &sightings[index];
                let is_beside =
                    |other: &&Track| other.last.distance_to(sighting) < CROWD_REACH && other.is_clutter(now);
                let is_restless = unrest.is_restless(sighting) || tracks.iter().filter(is_beside).count() >= CROWD;
                tracks[track].follow(now, sighting, Surroundings { is_restless, is_raining }, tolerance);
            }
        }
        tracks.retain_mut(|track| track.is_seen(now) || track.survives_miss(now, seconds));
        let unclaimed = sightings.iter().zip(&*is_claimed).filter(|(_, is_claimed)| !**is_claimed);
        for (sighting, _) in unclaimed.take(MAX_TRACKS.saturating_sub(tracks.len())) {
            let is_parent = |track: &Track| track.is_moving(now) && track.has_been_at(sighting);
            tracks.push(Track::new(now, sighting, tracks.iter().any(is_parent)));
        }

        objects.clear();
        for track in tracks.iter_mut() {
            let is_seen = track.is_seen(now);
            let has_settled = is_seen && track.comes_to_rest(now);
            if is_seen && track.is_clutter(now) {
                unrest.mark(&track.last);
            }
            if track.id.is_none() && (has_settled || track.is_moving(now)) {
                *count += 1;
                track.id = Some(*count);
            }
            let Some(id) = track.id else { continue };
            let fraction = |place: [f32; 2]| [0, 1].map(|axis| place[axis] / unrest.extent[axis]);
            let (bounds, still_seconds) = (Blob { id: Some(id), ..track.last.blob }, (now - track.stirred_at) as f32);
            objects.push(Subject {
                object: TrackedObject { id, bounds, is_moving: track.is_moving(now), still_seconds },
                is_seen,
                has_settled,
                age: (now - track.born.0) as f32,
                place: fraction(track.last.centre),
                origin: fraction(track.born.1),
                steady_area: bounds.area as f32,
            });
        }
        unrest.advance(seconds);
    }
}

/// Where blobs keep turning up without going anywhere: leaves, water, a clock.
struct Unrest {
    /// The picture's width and height.
    extent: [f32; 2],
    /// The share of the recent past in which each cell had such a blob.
    shares: [[f32; Self::CELLS]; Self::CELLS],
    marked: [u32; Self::CELLS],
}

impl Default for Unrest {
    fn default() -> Self {
        Self { extent: [1.0; 2], shares: [[0.0; Self::CELLS]; Self::CELLS], marked: [0; Self::CELLS] }
    }
}

impl Unrest {
    const CELLS: usize = 24;
    const MEMORY_SECONDS: f32 = 12.0;
    /// More than a newcomer can raise in the second that it takes to prove itself.
    const RESTLESS_SHARE: f32 = 0.1;

    fn cell(&self, place: [f32; 2]) -> [usize; 2] {
        [0, 1].map(|axis| ((place[axis] / self.extent[axis] * Self::CELLS as f32) as usize).min(Self::CELLS - 1))
    }

    fn is_restless(&self, sighting: &Sighting) -> bool {
        let [x, y] = self.cell(sighting.centre);
        self.shares[y][x] > Self::RESTLESS_SHARE
    }

    fn mark(&mut self, sighting: &Sighting) {
        let ([left, top], [right, bottom]) = (self.cell(sighting.low), self.cell(sighting.high));
        self.marked[top..=bottom].iter_mut().for_each(|row| *row |= (2 << right) - (1 << left));
    }

    fn advance(&mut self, seconds: f32) {
        let rate = seconds / Self::MEMORY_SECONDS;
        for (shares, marked) in self.shares.iter_mut().zip(std::mem::take(&mut self.marked)) {
            for (x, share) in shares.iter_mut().enumerate() {
                // The floor keeps a quiet cell from decaying into slow subnormal numbers.
                *share = (*share + ((marked >> x & 1) as f32 - *share) * rate).max(1e-6);
            }
        }
    }
}
