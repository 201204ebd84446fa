//! One thing followed through time: a candidate until it is seen to move, and an object with an id from then on.

use super::conduct::{BODY_AREA, Conduct, Scrutiny, Standing};
use super::rect::{Point, Rect, distance};
use super::sighting::Sighting;
use super::unrest::FAR;

/// An object that has not stirred for this long is static.
const STATIC_SECONDS: f32 = 5.0;
/// A candidate that has not stirred in this long is scenery: a patch of light, a ghost, or a thing put down.
const SCENERY_SECONDS: f32 = 0.5;
/// How long an object may be hidden, and how long a candidate or what has left by the picture's edge.
const PATIENCE: [f32; 2] = [2.0, 0.2];
/// Its velocity and area are means over this long, and its extent over the second.
const MEMORY_SECONDS: [f32; 2] = [0.4, 2.0];
/// An object keeps its id in a group for this many times as long as it has been seen alone, up to [`STATIC_SECONDS`].
/// So two people stay two, and two pieces of one person soon become one.
const GROUP_CREDIT: f32 = 3.0;

/// How a candidate came to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Birth {
    Plain,
    /// With a jump of the light or the picture.
    Upset,
    /// It came off an object, as a bag that is put down does.
    Dropped,
}

#[derive(Clone, Debug)]
pub struct Track {
    pub id: Option<u64>,
    pub birth: Birth,
    /// Where it was first seen, and the seconds since.
    pub origin: Point,
    pub age: f32,
    /// Whether it has ever got away from there.
    has_travelled: bool,
    pub last: Sighting,
    pub velocity: Option<Point>,
    pub steady_area: f32,
    /// The width and height that it has when whole.
    pub extent: Point,
    pub missing_seconds: f32,
    pub still_seconds: f32,
    pub is_static: bool,
    /// How much longer it stays apart in a group, in seconds.
    credit: f32,
    conduct: Conduct,
}

impl Track {
    pub fn new(sighting: &Sighting, birth: Birth) -> Self {
        Self {
            id: None,
            birth,
            origin: sighting.centre,
            age: 0.0,
            has_travelled: false,
            last: *sighting,
            velocity: None,
            steady_area: sighting.area,
            extent: sighting.rect.size(),
            missing_seconds: 0.0,
            still_seconds: 0.0,
            is_static: false,
            credit: 0.0,
            conduct: Conduct::default(),
        }
    }

    pub fn is_object(&self) -> bool {
        self.id.is_some()
    }

    pub fn standing(&self) -> Standing {
        match self.id {
            None => Standing::Candidate,
            Some(_) if self.has_travelled => Standing::Arrived,
            Some(_) => Standing::Stirred,
        }
    }

    pub fn is_seen(&self) -> bool {
        self.missing_seconds == 0.0
    }

    pub fn is_scenery(&self) -> bool {
        !self.is_object() && self.age >= SCENERY_SECONDS && self.last.area >= BODY_AREA && self.conduct.is_calm()
    }

    /// It is not to be taken for a piece of another.
    pub fn is_distinct(&self) -> bool {
        self.is_object() || self.is_scenery() || self.birth == Birth::Upset && self.conduct.is_calm()
    }

    /// Where it should be, `seconds` after the last frame.
    pub fn expected(&self, seconds: f32) -> Sighting {
        self.last.shifted(self.velocity.unwrap_or_default().map(|speed| speed * (self.missing_seconds + seconds)))
    }

    /// It is seen alone as `whole`, whose largest piece is in `main`.
    pub fn follow(&mut self, whole: &Sighting, main: &Rect, seconds: f32) {
        if self.last.rect.shared_area(&whole.rect) == 0.0 {
            self.conduct.break_off();
        }
        let [quickly, slowly] = MEMORY_SECONDS.map(|memory| 1.0 - (-seconds / memory).exp());
        // Pieces that drift apart must not stretch it.
        self.extent = [0, 1].map(|axis| {
            let shrunk = self.extent[axis] + (whole.rect.size()[axis] - self.extent[axis]).min(0.0) * slowly;
            shrunk.max(main.size()[axis])
        });
        self.steady_area += (whole.area - self.steady_area) * quickly;
        self.credit =
            (self.credit + GROUP_CREDIT * seconds * f32::from(self.is_object())).min(GROUP_CREDIT * STATIC_SECONDS);
        self.move_to(whole, seconds);
    }

    /// It shares a blob with others, and is probably at `share`. False when it is no longer told from them.
    pub fn ride(&mut self, share: &Sighting, seconds: f32) -> bool {
        self.conduct.restart();
        self.move_to(share, seconds);
        self.credit -= seconds;
        self.credit > 0.0
    }

    fn move_to(&mut self, sighting: &Sighting, seconds: f32) {
        let elapsed = self.missing_seconds + seconds;
        let step = [0, 1].map(|axis| (sighting.centre[axis] - self.last.centre[axis]) / elapsed);
        // A piece that comes or goes moves the centre, but not the thing.
        let sameness = (sighting.area / self.last.area).min(self.last.area / sighting.area).powi(2);
        let trust = sameness * (1.0 - (-elapsed / MEMORY_SECONDS[0].min(self.age + seconds / 2.0)).exp());
        let known = self.velocity.unwrap_or_default();
        self.velocity = Some([0, 1].map(|axis| known[axis] + (step[axis] - known[axis]) * trust));
        (self.last, self.missing_seconds) = (*sighting, 0.0);
        self.age += seconds;
    }

    /// Whether it lives on after a frame without its blob.
    pub fn survives_miss(&mut self, seconds: f32, picture: &Rect) -> bool {
        let expected = self.expected(seconds).rect;
        let has_left = self.last.is_at_border() && picture.shared_area(&expected) < 0.5 * expected.area();
        self.missing_seconds += seconds;
        self.age += seconds;
        self.missing_seconds <= PATIENCE[usize::from(!self.is_object() || has_left)]
    }

    /// Whether its own blob shows it to move.
    pub fn shows_motion(&mut self, scrutiny: Scrutiny) -> bool {
        let is_moving = self.conduct.shows_motion(&self.last, self.standing(), self.still_seconds, scrutiny);
        self.has_travelled |= is_moving && distance(self.origin, self.last.centre) > FAR + self.last.area.sqrt() / 2.0;
        is_moving
    }

    /// True once for each stop.
    pub fn comes_to_rest(&mut self, is_moving: bool, seconds: f32) -> bool {
        self.still_seconds = if is_moving { 0.0 } else { self.still_seconds + seconds };
        let is_static = self.still_seconds >= STATIC_SECONDS;
        !std::mem::replace(&mut self.is_static, is_static) && is_static
    }
}
