//! Whether a blob is something that moves.
//!
//! A blob of a body's size that lasts and stirs at all is one, wherever it goes. Only a reason for doubt makes it
//! prove more.

use super::observation::Observation;
use super::probe::Probe;
use super::sighting::Sighting;
use super::trail::{Proof, Trail};
use super::unrest::Unrest;

/// The area of a person an eighth of the picture high. What is smaller has to travel.
pub const BODY_AREA: f32 = 0.003;
/// The travel asked of any blob, and of a doubtful one.
const PLAIN_PROOF: Proof = Proof { seconds: 0.3, samples: 3, distance: 0.012 };
pub const STRICT_PROOF: Proof = Proof { seconds: 0.7, samples: 4, distance: 0.05 };
/// A blob that only looks doubtful is cleared by staying in one piece for this long.
const PROBATION_SECONDS: f32 = 1.5;
/// Under this, the model's confidence is a reason for doubt.
const LEAST_CONFIDENCE: f32 = 0.6;
/// The probe's points along each side, and the least time between two looks.
const PROBE_POINTS: usize = 24;
const PROBE_SPACING: f32 = 0.09;
/// Stirring is forgotten at this rate, so that a step each second, as of a clock, adds up to nothing.
const FORGETTING: f32 = 0.15;

/// What is known about one blob's moving.
#[derive(Clone, Debug, Default)]
pub struct Conduct {
    trail: Trail,
    /// The picture under the blob when it last stirred.
    probe: Option<Probe>,
    unprobed_seconds: f32,
    /// The seconds for which it has stirred of late.
    stirring: f32,
    /// The seconds for which each sighting has overlapped the one before.
    unbroken_seconds: f32,
}

/// How far a blob is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Candidate,
    /// An object that is still where it turned up.
    Stirred,
    /// An object that has come some way, and is doubted nowhere.
    Arrived,
}

/// One frame, as blobs are judged on it.
#[derive(Clone, Copy)]
pub struct Scrutiny<'a> {
    pub frame: &'a Observation<'a>,
    pub unrest: &'a Unrest,
    /// Tracked seconds.
    pub now: f64,
    /// The light has just jumped, or the picture has, so that a change in it proves nothing.
    pub is_upset: bool,
}

impl Conduct {
    /// Forgets the blob's past, which no longer compares with its present.
    pub fn restart(&mut self) {
        self.trail.clear();
        (self.probe, self.stirring) = (None, 0.0);
    }

    /// The blob was missing, or has jumped.
    pub fn break_off(&mut self) {
        self.unbroken_seconds = 0.0;
    }

    /// Whether it has not stirred of late, not even too little to count.
    pub fn is_calm(&self) -> bool {
        self.stirring == 0.0
    }

    /// Takes the blob of a frame, and says whether it is now seen to move.
    pub fn shows_motion(&mut self, sighting: &Sighting, standing: Standing, scrutiny: Scrutiny) -> bool {
        let Scrutiny { frame, unrest, now, is_upset } = scrutiny;
        let (is_sampled, is_candidate) = (self.trail.offer(now, sighting), standing == Standing::Candidate);
        let is_body = !is_candidate || sighting.area >= BODY_AREA * frame.tolerance;
        let stirs = is_body && self.stirs(sighting, scrutiny);
        self.unbroken_seconds += frame.seconds;

        let is_restless = standing != Standing::Arrived && unrest.is_restless(&sighting.rect);
        let looks_doubtful =
            is_candidate && self.trail.mostly(|past| past.glints || past.confidence < LEAST_CONFIDENCE);
        let least_seconds = frame.tolerance * if looks_doubtful { PROBATION_SECONDS } else { PLAIN_PROOF.seconds };
        if stirs && !is_restless && self.unbroken_seconds - f32::from(looks_doubtful) * frame.seconds >= least_seconds {
            return true;
        }
        // Leaves do not get far, and an insect does not keep its course for long.
        let long = if looks_doubtful || is_upset && is_candidate { STRICT_PROOF } else { PLAIN_PROOF };
        let far = if is_restless { STRICT_PROOF } else { long };
        let proof = Proof { seconds: long.seconds * frame.tolerance, distance: far.distance * frame.tolerance, ..long };
        let travels = is_sampled && self.trail.shows_travel(proof);
        if travels {
            self.trail.clear();
            self.trail.offer(now, sighting);
        }
        travels
    }

    /// Whether it stirs now, and has for long enough.
    fn stirs(&mut self, sighting: &Sighting, Scrutiny { frame, unrest, is_upset, .. }: Scrutiny) -> bool {
        self.unprobed_seconds += frame.seconds;
        if self.unprobed_seconds < PROBE_SPACING && self.probe.is_some() {
            return false;
        }
        let seconds = std::mem::take(&mut self.unprobed_seconds);
        let take = |rect| Probe::take(frame, rect, [PROBE_POINTS; 2]);
        // What it reaches for is outside its box.
        let around = sighting.rect.grown(sighting.area.sqrt() / 4.0);
        let stirs = !is_upset
            && match &self.probe {
                Some(before) => unrest.stirs(before, &take(before.rect)),
                // At a low frame rate, this may be all that is ever seen of it.
                None => seconds >= PLAIN_PROOF.seconds && unrest.has_replaced_scenery(&sighting.rect),
            };
        let is_astray = self.probe.as_ref().is_none_or(|probe| probe.rect.likeness(&around) < 0.5);
        if stirs || is_upset || is_astray {
            self.probe = Some(take(around));
        }
        self.stirring =
            (self.stirring + seconds * if stirs { 1.0 } else { -FORGETTING }).clamp(0.0, PLAIN_PROOF.seconds);
        stirs && self.stirring >= PLAIN_PROOF.seconds - PROBE_SPACING / 2.0
    }
}
