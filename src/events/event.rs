//! The one shape that events have in files, on HTTP and on MQTT.

use serde::{Deserialize, Serialize};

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
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CameraState {
    Connecting,
    #[default]
    Learning,
    Ready,
    /// Connected, but no frames arrive.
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
