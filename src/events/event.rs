//! The one shape that events have in files, on HTTP and on MQTT.

use serde::{Deserialize, Serialize};

use super::line::Direction;
use super::visit::Visit;
use crate::frame::Stamp;
use crate::lighting::Cause;
use crate::mask::Blob;

/// Something that happened in front of a camera, or to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    #[serde(flatten)]
    pub kind: EventKind,
    pub camera: String,
    /// `None` for the whole picture.
    pub zone: Option<String>,
    pub frame: u64,
    /// Stream seconds.
    pub time: f64,
    /// Only live events have one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wall_time: Option<jiff::Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventKind {
    MotionStart { boxes: Vec<Blob> },
    MotionEnd { boxes: Vec<Blob> },
    SceneChange { cause: Cause },
    ObjectStatic { boxes: Vec<Blob> },
    CameraState { state: CameraState },
    VisitStart { visit: u64, boxes: Vec<Blob> },
    VisitEnd(Visit),
    LineCrossed { line: String, direction: Direction, object: u64, boxes: Vec<Blob> },
}

impl EventKind {
    /// Each `type` that an event can have.
    pub const NAMES: [&str; 8] = [
        "motion_start",
        "motion_end",
        "scene_change",
        "object_static",
        "camera_state",
        "visit_start",
        "visit_end",
        "line_crossed",
    ];

    /// Its `type`.
    pub fn name(&self) -> &'static str {
        Self::NAMES[match self {
            Self::MotionStart { .. } => 0,
            Self::MotionEnd { .. } => 1,
            Self::SceneChange { .. } => 2,
            Self::ObjectStatic { .. } => 3,
            Self::CameraState { .. } => 4,
            Self::VisitStart { .. } => 5,
            Self::VisitEnd(_) => 6,
            Self::LineCrossed { .. } => 7,
        }]
    }
}

/// Events that wait for their frame's stamp, each with its zone.
#[derive(Default)]
pub struct Pending(Vec<(Option<String>, EventKind)>);

impl Pending {
    pub fn push(&mut self, zone: Option<&str>, kind: EventKind) {
        self.0.push((zone.map(Into::into), kind));
    }

    /// Adds events of the whole picture.
    pub fn extend(&mut self, kinds: impl IntoIterator<Item = EventKind>) {
        self.0.extend(kinds.into_iter().map(|kind| (None, kind)));
    }

    pub fn drain(&mut self, camera: &str, stamp: Stamp) -> impl Iterator<Item = Event> {
        let Stamp { index: frame, time, .. } = stamp;
        self.0.drain(..).map(move |(zone, kind)| Event {
            kind,
            camera: camera.into(),
            zone,
            frame,
            time,
            wall_time: None,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CameraState {
    Connecting,
    #[default]
    Learning,
    Ready,
    /// Connected, but no frames arrive, or only damaged ones.
    Stalled,
    /// Frames arrive, but the picture is stuck.
    Frozen,
    Covered,
    Offline,
}

impl CameraState {
    pub const ALL: [Self; 7] =
        [Self::Connecting, Self::Learning, Self::Ready, Self::Stalled, Self::Frozen, Self::Covered, Self::Offline];
}

impl std::fmt::Display for CameraState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
