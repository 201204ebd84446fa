//! From blobs to objects with ids, and from those to motion, visits and crossings. The camera's state lives here too.

mod areas;
mod event;
mod line;
mod object;
mod observer;
mod sighting;
mod throttle;
mod track;
mod tracker;
mod trail;
mod visit;
mod vitals;

pub use event::{CameraState, Event, EventKind};
pub use line::{Direction, Line};
pub use object::TrackedObject;
pub(crate) use observer::{Condition, Observation, Observer};
pub use visit::{Stay, Visit};
