//! What is true of a camera now, and what it has counted.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::events::{CameraState, Event, EventKind, Line};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Health {
    pub state: CameraState,
    /// Why there are no frames.
    pub problem: Option<String>,
    /// Why clips are not being recorded.
    pub clip_problem: Option<String>,
    #[serde(flatten)]
    pub switches: Switches,
    /// Whether there is motion anywhere in the picture.
    pub motion: bool,
    pub zones_in_motion: BTreeSet<String>,
    /// Whether anything that has arrived is present, moving or not.
    pub occupied: bool,
    pub zones_occupied: Vec<String>,
    /// The id of the visit that is under way.
    pub visit: Option<u64>,
    /// For each line and direction, the crossings since the start.
    pub line_counts: BTreeMap<String, BTreeMap<String, u64>>,
}

/// What is switched by command, and kept across restarts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
pub struct Switches {
    pub armed: bool,
    pub learning_frozen: bool,
}

impl Health {
    pub(super) fn new(switches: Switches) -> Self {
        Self {
            state: CameraState::Connecting,
            problem: None,
            clip_problem: None,
            switches,
            motion: false,
            zones_in_motion: BTreeSet::new(),
            occupied: false,
            zones_occupied: Vec::new(),
            visit: None,
            line_counts: BTreeMap::new(),
        }
    }

    /// A line keeps its counts while it keeps its name and directions.
    pub(super) fn set_lines(&mut self, lines: &[Line]) {
        let old = std::mem::take(&mut self.line_counts);
        for line in lines {
            let count = |direction: &String| old.get(&line.name)?.get(direction).copied();
            let directions = line.directions().map(|direction| direction.to_string());
            let counts = directions.map(|direction| (direction.clone(), count(&direction).unwrap_or(0)));
            self.line_counts.insert(line.name.clone(), counts.into());
        }
    }

    pub fn follow(&mut self, event: &Event) {
        match (&event.kind, &event.zone) {
            (EventKind::CameraState { state }, _) => self.state = *state,
            (EventKind::MotionStart { .. }, None) => self.motion = true,
            (EventKind::MotionEnd { .. }, None) => self.motion = false,
            (EventKind::MotionStart { .. }, Some(zone)) => _ = self.zones_in_motion.insert(zone.clone()),
            (EventKind::MotionEnd { .. }, Some(zone)) => _ = self.zones_in_motion.remove(zone),
            (EventKind::VisitStart { visit, .. }, _) => self.visit = Some(*visit),
            (EventKind::VisitEnd(_), _) => self.visit = None,
            (EventKind::LineCrossed { line, direction, .. }, _) => {
                let count = self.line_counts.get_mut(line).and_then(|counts| counts.get_mut(&direction.to_string()));
                count.into_iter().for_each(|count| *count += 1);
            }
            _ => {}
        }
    }

    /// Whether frames are arriving, whatever they show.
    pub fn is_streaming(&self) -> bool {
        !matches!(self.state, CameraState::Connecting | CameraState::Stalled | CameraState::Offline)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counters {
    /// Frames analysed.
    pub frames: u64,
    /// Frames that were not analysed, for lack of time.
    pub dropped: u64,
    pub damaged: u64,
    pub reconnects: u64,
    pub visits: u64,
    pub analysis_seconds: f64,
}
