//! Follows blobs from frame to frame, and gives an id to each that turns out to be an object.

use super::conduct::{BODY_AREA, Scrutiny, Standing};
use super::matching::{Fate, Matching, adjoins};
use super::object::{Subject, TrackedObject};
use super::observation::Observation;
use super::rect::Ruler;
use super::sighting::{Sighting, Spotter};
use super::track::{Birth, Track};
use super::unrest::Unrest;
use crate::mask::Blob;

/// Missing tracks linger, so there can be more of them than blobs.
const MAX_TRACKS: usize = 192;
/// The exposure takes this long to settle after an upset.
const UPSET_SECONDS: f64 = 0.7;
/// What stirs and goes nowhere makes its place restless after this long: as a candidate, and as an object.
const TRIAL_SECONDS: [f32; 2] = [2.0, 10.0];

#[derive(Default)]
pub struct Tracker {
    /// Seconds tracked. Stream time may jump at a reconnect; this does not.
    now: f64,
    upset_until: f64,
    last_id: u64,
    spotter: Spotter,
    unrest: Unrest,
    tracks: Vec<Track>,
    subjects: Vec<Subject>,
    /// The id of each of the frame's blobs.
    ids: Vec<Option<u64>>,
}

impl Tracker {
    pub fn subjects(&self) -> &[Subject] {
        &self.subjects
    }

    pub fn id_of(&self, blob: usize) -> Option<u64> {
        self.ids.get(blob).copied().flatten()
    }

    /// Forgets all objects, but not what it knows of the view.
    pub fn forget_objects(&mut self) {
        *self = Self { last_id: self.last_id, unrest: std::mem::take(&mut self.unrest), ..Self::default() };
    }

    pub fn forget_view(&mut self) {
        self.forget_objects();
        self.unrest = Unrest::default();
    }

    /// Takes a frame whose mask means nothing yet.
    pub fn get_acquainted(&mut self, frame: &Observation) {
        self.forget_objects();
        let bodies = self.spotter.spot(frame).iter().filter(|sighting| sighting.area >= BODY_AREA);
        self.unrest.look(frame, bodies.map(|sighting| sighting.rect));
    }

    /// Takes a frame in which nothing can be seen.
    pub fn look_away(&mut self, frame: &Observation) {
        self.tracks.retain_mut(|track| track.survives_miss(frame.seconds, &frame.ruler().picture()));
        self.describe(frame.ruler(), &[]);
    }

    pub fn update(&mut self, frame: &Observation, is_upset: bool) {
        self.now += f64::from(frame.seconds);
        if is_upset {
            self.upset_until = self.now + UPSET_SECONDS;
        }
        let mut spotter = std::mem::take(&mut self.spotter);
        let places = self.assign(spotter.spot(frame), frame);
        self.spotter = spotter;
        let occupants = self.tracks.iter().filter(|track| match track.standing() {
            Standing::Candidate => track.age < TRIAL_SECONDS[0],
            Standing::Stirred => track.age < TRIAL_SECONDS[1],
            Standing::Arrived => true,
        });
        self.unrest.look(frame, occupants.map(|track| track.last.rect));
        let settled = self.judge(&places, frame, is_upset);

        self.ids.clear();
        self.ids.resize(frame.blobs.blobs().len(), None);
        for (track, place) in self.tracks.iter().zip(&places).filter(|(track, _)| track.is_object()) {
            place.blobs.iter().for_each(|&blob| _ = self.ids[blob].get_or_insert(track.id.unwrap_or_default()));
        }
        self.describe(frame.ruler(), &settled);
    }

    /// Moves the tracks on to their sightings, ends some and starts others. Gives the place of each that is left.
    fn assign(&mut self, sightings: &[Sighting], frame: &Observation) -> Vec<Whereabouts> {
        let (seconds, picture) = (frame.seconds, frame.ruler().picture());
        let before = self.tracks.clone();
        let matching = Matching::new(&before, sightings, seconds, self.now < self.upset_until);
        let (mut places, mut index) = (Vec::new(), 0);
        let mut is_merged = vec![false; before.len()];
        self.tracks.retain_mut(|track| {
            let (own, mut place) = ((index, index += 1).0, Whereabouts::default());
            let lives = match matching.fates[own] {
                Fate::Absorbed => false,
                Fate::Missing => track.survives_miss(seconds, &picture),
                Fate::Owns(found) | Fate::Rides(found) => {
                    let pieces = (0..sightings.len()).filter(|&piece| matching.owners[piece] == matching.owners[found]);
                    place.blobs = pieces.map(|piece| sightings[piece].blob).collect();
                    let mut others = matching.group(found).filter(|&other| other != own && !is_merged[other]);
                    place.is_alone = others.clone().next().is_none();
                    if place.is_alone {
                        track.follow(&matching.whole(found), &sightings[found].rect, seconds);
                        true
                    } else if track.is_object() {
                        let has_credit = track.ride(&matching.share(own, found), seconds);
                        has_credit || !others.any(|other| before[other].id.is_some_and(|id| Some(id) < track.id))
                    } else {
                        track.ride(&before[own].last, seconds);
                        true
                    }
                }
            };
            is_merged[own] = !lives;
            places.extend(lives.then_some(place));
            lives
        });

        let unowned =
            sightings.iter().zip(&matching.owners).filter(|(sighting, owner)| owner.is_none() && !sighting.is_scrap);
        for (sighting, _) in unowned.take(MAX_TRACKS.saturating_sub(self.tracks.len())) {
            let is_parent = |track: &Track| {
                track.is_object() && track.last.rect.shared_area(&sighting.rect) > sighting.rect.area() / 2.0
            };
            let birth = if self.now < self.upset_until {
                Birth::Upset
            } else if before.iter().any(is_parent) {
                Birth::Dropped
            } else {
                Birth::Plain
            };
            self.tracks.push(Track::new(sighting, birth));
            places.push(Whereabouts { blobs: vec![sighting.blob], is_alone: true });
        }
        places
    }

    /// Finds out what moves, and makes objects of candidates. Gives the ids of those that have become static.
    fn judge(&mut self, places: &[Whereabouts], frame: &Observation, has_jumped: bool) -> Vec<u64> {
        let scrutiny =
            Scrutiny { frame, unrest: &self.unrest, now: self.now, has_jumped, is_upset: self.now < self.upset_until };
        let mut settled = Vec::new();
        for (index, place) in places.iter().enumerate().filter(|(_, place)| !place.blobs.is_empty()) {
            let track = &mut self.tracks[index];
            let is_moving =
                if place.is_alone { track.shows_motion(scrutiny) } else { track.is_object() && !track.is_static };
            let has_settled = track.comes_to_rest(is_moving, frame.seconds);
            let is_left_behind = has_settled && track.birth == Birth::Dropped && track.is_scenery();
            if has_settled && track.birth == Birth::Upset && track.standing() == Standing::Stirred {
                // It was a patch of light, and whoever stirred in it has gone.
                track.id = None;
            }
            let (is_candidate, sighting) = (!track.is_object(), track.last);
            let claims = |other: &Track| other.is_object() && other.is_seen() && adjoins(&other.last.rect, &sighting);
            if is_candidate && (is_left_behind || is_moving && !self.tracks.iter().any(claims)) {
                self.last_id += 1;
                self.tracks[index].id = Some(self.last_id);
            }
            settled.extend(self.tracks[index].id.filter(|_| has_settled));
        }
        settled
    }

    fn describe(&mut self, ruler: Ruler, settled: &[u64]) {
        let bounds = |track: &Track| Blob { id: track.id, ..ruler.blob(&track.last.rect, track.last.area) };
        let subject = |track: &Track| {
            let id = track.id?;
            Some(Subject {
                object: TrackedObject {
                    id,
                    bounds: bounds(track),
                    is_moving: !track.is_static,
                    still_seconds: track.still_seconds,
                },
                is_seen: track.is_seen(),
                has_settled: settled.contains(&id),
                age: track.age,
                place: ruler.fraction(track.last.centre),
                origin: ruler.fraction(track.origin),
                steady_area: track.steady_area * ruler.unit().powi(2),
            })
        };
        self.subjects.splice(.., self.tracks.iter().filter_map(subject));
    }
}

/// Where a track is in a frame's mask.
#[derive(Default)]
struct Whereabouts {
    /// None while it is missing.
    blobs: Vec<usize>,
    is_alone: bool,
}
