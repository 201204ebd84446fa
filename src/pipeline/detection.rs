//! What a pipeline gives for each frame.

use crate::events::{CameraState, Event, TrackedObject, Visit};
use crate::frame::Stamp;
use crate::mask::{Blob, Segmentation};

/// What was found in one frame.
#[derive(Clone, Debug, Default)]
pub struct Detection {
    pub stamp: Stamp,
    /// A damaged frame repeats the masks of the frame before.
    pub masks: Segmentation,
    /// Every connected part of the foreground, whether or not it counts as motion.
    pub blobs: Vec<Blob>,
    /// How sure `fused` is of each of `blobs`, from 0 to 1. Other models leave it empty.
    pub confidences: Vec<f32>,
    /// What has arrived and is still there, moving or not.
    pub objects: Vec<TrackedObject>,
    /// The names of the zones that hold an object.
    pub occupied: Vec<String>,
    /// The visit that is under way, so far.
    pub visit: Option<Visit>,
    /// No earlier frame of the visit shows its subject as well.
    pub is_best_frame: bool,
    /// `Learning`, `Ready`, `Frozen` or `Covered`, or `Stalled` while all frames are damaged.
    pub state: CameraState,
    pub events: Vec<Event>,
    /// On the frame that judged a background from [`Pipeline::restore`]: whether it fitted and was adopted.
    pub restored: Option<bool>,
}
