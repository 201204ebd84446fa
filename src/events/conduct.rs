//! Whether a blob is something that moves.
//!
//! A blob of a body's size that lasts and stirs at all is one, wherever it goes. Only a reason for doubt makes it
//! prove more.

use super::observation::Observation;
use super::probe::Probe;
use super::sighting::Sighting;
use super::trail::{Proof, Trail};
use super::unrest::{FAR, Unrest};

/// The area of a person a twelfth of the picture high. What is smaller has to travel.
pub const BODY_AREA: f32 = 0.001;
/// What is asked of a blob that there is no reason to doubt.
const PROOF: Proof = Proof { seconds: 0.3, samples: 3, distance: 0.012 };
/// The least doubt of a candidate while the exposure settles.
const UPSET_DOUBT: f32 = 2.0;
/// The probe's points along each side.
const PROBE_POINTS: usize = 24;
/// The least time between two looks.
const PROBE_SPACING: f32 = 0.09;
/// Stirring is forgotten at this rate, so that a step each second, as of a clock, adds up to nothing.
const FORGETTING: f32 = 0.15;

/// What is known about one blob's moving.
#[derive(Clone, Debug, Default)]
pub struct Conduct {
    trail: Trail,
    /// The picture under the blob when it last stirred, and which of its points were in the mask.
    probe: Option<(Probe, Vec<bool>)>,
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
    /// The light or the picture has jumped with this frame, so that a change in it proves nothing.
    pub has_jumped: bool,
    /// It did so a moment ago, and the exposure is still settling.
    pub is_upset: bool,
}

impl Conduct {
    /// Forgets the blob's past, which no longer compares with its present.
    pub fn restart(&mut self) {
        self.trail.clear();
        (self.probe, self.stirring) = (None, 0.0);
    }

    /// The blob has jumped clear of its last place.
    pub fn break_off(&mut self) {
        self.unbroken_seconds = 0.0;
    }

    /// Whether it has not stirred of late, not even too little to count.
    pub fn is_calm(&self) -> bool {
        self.stirring == 0.0
    }

    /// Takes the blob of a frame, and says whether it is now seen to move.
    pub fn shows_motion(
        &mut self,
        sighting: &Sighting,
        standing: Standing,
        still_seconds: f32,
        scrutiny: Scrutiny,
    ) -> bool {
        let Scrutiny { frame, unrest, now, is_upset, .. } = scrutiny;
        let (is_sampled, is_candidate) = (self.trail.offer(now, sighting), standing == Standing::Candidate);
        let is_body = !is_candidate || sighting.area >= BODY_AREA * frame.tolerance;
        // What has just been seen to move need not be probed, which spares the cost for all who walk.
        let is_due = is_candidate || still_seconds + frame.seconds > PROOF.seconds;
        self.probe.take_if(|_| !is_due);
        let stirs = is_body && is_due && self.stirs(sighting, scrutiny);
        self.unbroken_seconds += frame.seconds;

        let least_doubt = if is_upset { UPSET_DOUBT } else { 1.0 };
        let doubt = if is_candidate { self.trail.doubt().max(least_doubt) } else { 1.0 };
        let is_restless = standing != Standing::Arrived && unrest.is_restless(&sighting.rect);
        // An undoubted blob may have been there for all the time since the frame before its first.
        let lasted = self.unbroken_seconds - f32::from(doubt > 1.0) * frame.seconds;
        if stirs && !is_restless && lasted >= PROOF.seconds * frame.tolerance * doubt {
            return true;
        }
        // Leaves do not get far, and an insect does not keep its course for long.
        let proof = Proof {
            seconds: PROOF.seconds * frame.tolerance * doubt.sqrt(),
            samples: PROOF.samples + usize::from(doubt > UPSET_DOUBT),
            distance: frame.tolerance * if is_restless { FAR } else { PROOF.distance * doubt },
        };
        let travels = is_sampled && self.trail.shows_travel(proof);
        if travels {
            self.trail.clear();
            self.trail.offer(now, sighting);
        }
        travels
    }

    /// Whether it stirs now, and has for long enough.
    fn stirs(&mut self, sighting: &Sighting, Scrutiny { frame, unrest, has_jumped, .. }: Scrutiny) -> bool {
        self.unprobed_seconds += frame.seconds;
        if self.unprobed_seconds < PROBE_SPACING && self.probe.is_some() && !has_jumped {
            return false;
        }
        let seconds = std::mem::take(&mut self.unprobed_seconds);
        let take = |rect| {
            let probe = Probe::take(frame, rect, [PROBE_POINTS; 2]);
            let cover = probe.cover(frame);
            (probe, cover)
        };
        // What it reaches for is outside its box.
        let around = sighting.rect.grown(sighting.area.sqrt() / 4.0);
        let stirs = !has_jumped
            && match &self.probe {
                Some((before, covered)) => {
                    let (after, cover) = take(before.rect);
                    unrest.stirs([before, &after], [covered, &cover])
                }
                // At a low frame rate, this may be all that is ever seen of it.
                None => seconds >= PROOF.seconds && unrest.has_replaced_scenery(&sighting.rect, frame),
            };
        // At a high frame rate, even an insect overlaps itself from one frame to the next.
        if self.probe.as_ref().is_some_and(|(probe, _)| probe.rect.shared_area(&sighting.rect) == 0.0) {
            self.break_off();
        }
        let is_astray = self.probe.as_ref().is_none_or(|(probe, _)| probe.rect.likeness(&around) < 0.5);
        if stirs || has_jumped || is_astray {
            self.probe = Some(take(around));
        }
        self.stirring = (self.stirring + seconds * if stirs { 1.0 } else { -FORGETTING }).clamp(0.0, PROOF.seconds);
        stirs && self.stirring >= PROOF.seconds - PROBE_SPACING / 2.0
    }
}
