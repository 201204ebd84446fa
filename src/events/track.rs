//! One blob followed through time: whether it is moving, and whether it has come to rest.

use super::sighting::{SMALL_AREA, Sighting};
use super::trail::{MAX_SPEED, Proof, Trail};

/// An object that has not stirred for this long is static.
const STATIC_SECONDS: f64 = 5.0;
/// One that stirs but goes nowhere counts as moving for this long.
const LOITER_SECONDS: f64 = 10.0;
/// A blob that has gone nowhere in its first seconds is as doubtful as one in a restless place.
const IDLE_SECONDS: f64 = 1.5;
/// How long a blob may be missing, once it has travelled and before.
const PATIENCE: [f64; 2] = [0.7, 0.25];
/// An object over this area hides its own movement, so it needs no travel and is never taken to be at rest.
const FILLING_AREA: f32 = 0.7;

const PLAIN_PROOF: Proof = Proof { seconds: 0.35, samples: 3, distance: 0.012, needs_new_ground: true };
/// For blobs that glint.
const STRICT_PROOF: Proof = Proof { seconds: 0.9, samples: 5, distance: 0.1, ..PLAIN_PROOF };

/// For other blobs, where the mask is restless.
const RESTLESS_PROOF: Proof = Proof { seconds: 0.7, samples: 4, distance: 0.06, ..PLAIN_PROOF };

/// What goes on around a blob that could be mistaken for its travel.
#[derive(Clone, Copy)]
pub struct Surroundings {
    pub is_restless: bool,
    pub is_raining: bool,
}

#[derive(Clone, Debug)]
pub struct Track {
    pub id: Option<u64>,
    pub born: (f64, [f32; 2]),
    pub last: Sighting,
    seen_at: f64,
    velocity: Option<[f32; 2]>,
    trail: Trail,
    travelled_at: Option<f64>,
    /// Where it has been since `stirred_at`.
    resting_place: Sighting,
    pub stirred_at: f64,
    is_static: bool,
    /// It came off something that moved, as a bag that is put down does.
    was_dropped: bool,
}

impl Track {
    pub fn new(now: f64, sighting: &Sighting, was_dropped: bool) -> Self {
        let mut trail = Trail::default();
        trail.offer(now, sighting);
        Self {
            id: None,
            born: (now, sighting.centre),
            last: *sighting,
            seen_at: now,
            velocity: None,
            trail,
            travelled_at: None,
            resting_place: *sighting,
            stirred_at: now,
            is_static: false,
            was_dropped,
        }
    }

    /// How badly `sighting` continues this track, or `None` if it cannot.
    pub fn mismatch(&self, now: f64, sighting: &Sighting, is_raining: bool) -> Option<f32> {
        let seconds = (now - self.seen_at) as f32;
        let length = self.last.length().max(sighting.length());
        let velocity = self.velocity.unwrap_or_default();
        let [x, y] = [0, 1].map(|axis| sighting.centre[axis] - self.last.centre[axis] - velocity[axis] * seconds);
        let reach = length * (0.6 + seconds * if self.velocity.is_some() { 2.0 } else { MAX_SPEED });
        let could_be_another_drop = is_raining && sighting.area < SMALL_AREA && !self.last.touches(sighting);
        if x * x + y * y > reach * reach || could_be_another_drop {
            return None;
        }
        let growth = (sighting.area / self.last.area).ln().abs();
        let most_growth = if self.last.at_border && sighting.at_border { 2.3 } else { 1.4 };
        let preference = if self.is_moving(now) {
            0.0
        } else if self.velocity.is_some() {
            0.3
        } else {
            1.5
        };
        (growth < most_growth).then(|| x.hypot(y) / length + growth + preference)
    }

    /// `tolerance` scales the proof of travel that is asked for.
    pub fn follow(&mut self, now: f64, sighting: &Sighting, around: Surroundings, tolerance: f32) {
        let seconds = (now - self.seen_at) as f32;
        let step = [0, 1].map(|axis| (sighting.centre[axis] - self.last.centre[axis]) / seconds);
        let (known, trust) = (self.velocity.unwrap_or(step), (seconds / 0.3).min(0.8));
        self.velocity = Some([0, 1].map(|axis| known[axis] + (step[axis] - known[axis]) * trust));
        (self.last, self.seen_at) = (*sighting, now);
        if self.has_left_resting_place() {
            (self.resting_place, self.stirred_at) = (*sighting, now);
        }
        let is_proven = self.travelled_at.is_some_and(|time| now - time < 1.0);
        if self.trail.offer(now, sighting)
            && !is_proven
            && (self.trail.shows_travel(self.proof(around, tolerance))
                || self.trail.stays_over(FILLING_AREA, PLAIN_PROOF))
        {
            (self.travelled_at, self.stirred_at, self.is_static) = (Some(now), now, false);
        }
    }

    fn proof(&self, around: Surroundings, tolerance: f32) -> Proof {
        let has_idled = self.travelled_at.is_none() && self.trail.seconds() > IDLE_SECONDS;
        let proof = if self.trail.mostly_glints() {
            STRICT_PROOF
        } else if around.is_restless || has_idled {
            RESTLESS_PROOF
        } else {
            PLAIN_PROOF
        };
        let least = (0.2 * self.last.area.sqrt()).min(0.04);
        Proof {
            seconds: proof.seconds * tolerance,
            distance: proof.distance.max(least) * tolerance,
            needs_new_ground: self.travelled_at.is_none(),
            // A few drops may fall in a row by chance.
            samples: proof.samples + if around.is_raining && self.last.area < SMALL_AREA { 2 } else { 0 },
        }
    }

    /// Shrinking alone does not count, since that is how a model absorbs an object.
    fn has_left_resting_place(&self) -> bool {
        let (rest, here) = (&self.resting_place, &self.last);
        let slack = 0.01 + 0.08 * rest.length();
        let gained = |axis: usize| (rest.low[axis] - here.low[axis]).max(here.high[axis] - rest.high[axis]);
        gained(0).max(gained(1)) > slack || here.area > FILLING_AREA
    }

    /// Whether the track lives on after a frame without its blob.
    pub fn survives_miss(&mut self, now: f64, seconds: f32) -> bool {
        self.trail.miss(seconds);
        now - self.seen_at < PATIENCE[usize::from(self.travelled_at.is_none() && !self.is_static)]
    }

    pub fn has_been_at(&self, place: &Sighting) -> bool {
        self.trail.sightings().any(|sighting| sighting.touches(place))
    }

    /// It lasts but goes nowhere. What glints needs the strict proof anyway, and rain must not make all places restless.
    pub fn is_clutter(&self, now: f64) -> bool {
        self.velocity.is_some() && !self.is_moving(now) && !self.is_static && !self.trail.mostly_glints()
    }

    pub fn is_seen(&self, now: f64) -> bool {
        self.seen_at == now
    }

    pub fn is_moving(&self, now: f64) -> bool {
        let lasts = |time: f64| now - time < LOITER_SECONDS || self.last.area > FILLING_AREA;
        !self.is_static && self.travelled_at.is_some_and(lasts)
    }

    /// True once for each stop of something that is known, or is likely, to be an object.
    pub fn comes_to_rest(&mut self, now: f64) -> bool {
        if self.is_static || now - self.stirred_at < STATIC_SECONDS {
            return false;
        }
        self.is_static = true;
        let looks_solid = (0.003..0.1).contains(&self.last.area) && !self.trail.mostly_glints();
        self.travelled_at.is_some() || self.was_dropped || looks_solid
    }
}
