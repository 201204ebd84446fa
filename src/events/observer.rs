//! The one way into this module: a frame's blobs in, its objects, state and events out.

use super::areas::Areas;
use super::event::Pending;
use super::line::Crossings;
use super::object::Subject;
use super::observation::Observation;
use super::throttle::Throttle;
use super::tracker::Tracker;
use super::visit::{Glimpse, Visits};
use super::vitals::Vitals;
use super::{CameraState, Event, EventKind, Line, TrackedObject, Visit};
use crate::frame::{Plane, Stamp};
use crate::lighting::Cause;
use crate::mask::{Blob, Blobs, Zone};

/// A camera whose frames are damaged for this long on end is blind.
const BLIND_SECONDS: f64 = 0.5;

/// What a picture is good for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Sound,
    /// It shows nothing, so there is nothing to find in it or to learn from it.
    Blank,
    /// It is stuck: search it, but do not learn from it.
    Stuck,
}

/// Watches one camera.
#[derive(Default)]
pub struct Observer {
    vitals: Vitals,
    tracker: Tracker,
    areas: Areas,
    visits: Visits,
    crossings: Crossings,
    scene_changes: Throttle,
    /// The last that was announced.
    state: Option<CameraState>,
    /// The stream time of the first in a run of damaged frames.
    damaged_since: Option<f64>,
    pending: Pending,
}

impl Observer {
    pub fn configure(&mut self, zones: &[Zone], lines: &[Line], visit_gap_seconds: f32) {
        self.areas.set_zones(zones, &mut self.pending);
        self.crossings.set_lines(lines);
        self.visits.gap_seconds = visit_gap_seconds;
    }

    /// Looks at an undamaged picture before the model does.
    pub fn examine(&mut self, luma: Plane, seconds: f32) -> Condition {
        self.vitals.look(luma, seconds);
        if self.vitals.is_blank() {
            Condition::Blank
        } else if self.vitals.is_frozen() {
            Condition::Stuck
        } else {
            Condition::Sound
        }
    }

    /// Takes each frame once, after the model.
    pub fn observe(&mut self, frame: &Observation) {
        self.scene_changes.wait(frame.seconds);
        let is_upset = frame.upset || frame.scene_change.is_some() || self.damaged_since.is_some();
        let state = if frame.stamp.damaged { self.sit_out(frame) } else { self.follow(frame, is_upset) };
        self.set_state(state);

        let subjects = if state == CameraState::Ready { self.tracker.subjects() } else { &[] };
        let size = frame.foreground.size();
        self.areas.observe(subjects, frame.foreground, frame.seconds, &mut self.pending);
        let visit = self.visits.observe(&Glimpse { stamp: frame.stamp, size, subjects, is_clean: !is_upset });
        self.pending.extend(visit);
        self.areas.entered().for_each(|zone| self.visits.stay(zone, frame.seconds));
        self.crossings.observe(self.tracker.subjects(), size, |kind| self.pending.push(None, kind));
    }

    fn sit_out(&mut self, frame: &Observation) -> CameraState {
        self.tracker.look_away(frame);
        let since = *self.damaged_since.get_or_insert(frame.stamp.time);
        match self.state() {
            _ if frame.stamp.time - since >= BLIND_SECONDS => CameraState::Stalled,
            CameraState::Connecting | CameraState::Offline => CameraState::Stalled,
            state => state,
        }
    }

    fn follow(&mut self, frame: &Observation, is_upset: bool) -> CameraState {
        self.damaged_since = None;
        if let Some(cause) = frame.scene_change {
            if self.scene_changes.admits() {
                self.pending.push(None, EventKind::SceneChange { cause });
            }
            self.vitals.forget_noise();
        }
        let found: usize = frame.blobs.blobs().iter().map(|blob| blob.area as usize).sum();
        if !self.vitals.is_blank() && found < frame.luma.size().area() / 5 {
            self.vitals.learn_detail(frame.seconds);
        }
        let has_frozen = self.vitals.is_frozen() && self.state() != CameraState::Frozen;
        if frame.scene_change == Some(Cause::View) {
            self.tracker.forget_view();
        } else if has_frozen {
            self.tracker.forget_objects();
        }
        if frame.learning {
            self.tracker.get_acquainted(frame);
        } else {
            self.tracker.update(frame, is_upset);
        }
        if self.vitals.is_frozen() && self.objects().any(|object| object.is_moving) {
            self.vitals.forget_noise();
        }
        if self.vitals.is_covered() {
            CameraState::Covered
        } else if self.vitals.is_frozen() {
            CameraState::Frozen
        } else if frame.learning {
            CameraState::Learning
        } else {
            CameraState::Ready
        }
    }

    /// Motion only exists while the camera is ready.
    fn set_state(&mut self, state: CameraState) {
        if self.state.replace(state) != Some(state) {
            self.areas.clear(&mut self.pending);
            self.pending.push(None, EventKind::CameraState { state });
        }
    }

    /// A disarmed camera has no visits.
    pub fn set_armed(&mut self, is_armed: bool) {
        self.visits.is_disarmed = !is_armed;
        if !is_armed {
            self.pending.extend(self.visits.end());
        }
    }

    /// The picture has a new size.
    pub fn resize(&mut self) {
        self.pending.push(None, EventKind::SceneChange { cause: Cause::Size });
    }

    /// Forgets the view and ends its motion. A visit goes on if its objects are found again within the gap.
    pub fn forget_view(&mut self) {
        self.vitals = Vitals::default();
        self.tracker.forget_view();
        self.areas.clear(&mut self.pending);
    }

    /// The stream has ended or broken off: ends all that is under way, and takes on `state` if there is one.
    pub fn interrupt(&mut self, state: Option<CameraState>) {
        self.tracker.forget_objects();
        self.areas.clear(&mut self.pending);
        self.pending.extend(self.visits.end());
        state.into_iter().for_each(|state| self.set_state(state));
    }

    pub fn state(&self) -> CameraState {
        self.state.unwrap_or_default()
    }

    pub fn objects(&self) -> impl Iterator<Item = TrackedObject> {
        self.tracker.subjects().iter().map(|Subject { object, .. }| *object)
    }

    /// The blobs of the last undamaged frame, each with the id of its object.
    pub fn blobs(&self, blobs: &Blobs) -> impl Iterator<Item = Blob> {
        blobs.blobs().iter().enumerate().map(|(index, blob)| Blob { id: self.tracker.id_of(index), ..*blob })
    }

    /// The zones that hold an object, moving or not.
    pub fn occupied(&self) -> impl Iterator<Item = &str> {
        self.areas.occupied()
    }

    pub fn visit(&self) -> Option<&Visit> {
        self.visits.current()
    }

    /// Whether the last frame is the best of its visit so far.
    pub fn is_best_frame(&self) -> bool {
        self.visits.is_best_frame()
    }

    /// What has happened since the last call.
    pub fn drain(&mut self, camera: &str, stamp: Stamp) -> impl Iterator<Item = Event> {
        self.pending.drain(camera, stamp)
    }
}
