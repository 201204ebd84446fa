//! Blobs and camera health to events.

mod event;

pub use event::{CameraState, Event, EventKind};
