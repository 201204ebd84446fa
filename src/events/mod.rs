//! Blobs and camera health to events.

mod event;
mod health;
mod reporter;
mod sighting;
mod track;
mod tracker;
mod trail;

pub use event::{CameraState, Event, EventKind};
pub(crate) use health::Health;
pub(crate) use reporter::Reporter;
pub(crate) use tracker::{Objects, Tracker};
