//! From blobs to objects with ids, and from those to motion, visits and crossings. The camera's state lives here too.

mod areas;
mod conduct;
mod event;
mod line;
mod matching;
mod object;
mod observation;
mod observer;
mod probe;
mod rect;
mod sighting;
#[cfg(test)]
mod tests;
mod throttle;
mod track;
mod tracker;
mod trail;
mod unrest;
mod visit;
mod vitals;

pub use event::{CameraState, Event, EventKind};
pub use line::{Direction, Line};
pub use object::TrackedObject;
pub(crate) use observation::Observation;
pub(crate) use observer::{Condition, Observer};
pub use visit::{Stay, Visit};
