//! Detections against ground truth: pixel by pixel, and visit by visit.

mod events;
mod pixels;
mod truth;

pub use events::{EventCounts, EventMeasures, EventScorer};
pub use pixels::{Counts, Measures};
pub use truth::{LabelCensus, Truth, UnknownLabel};
