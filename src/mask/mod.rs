//! From raw masks to objects: clean-up, blobs and zones.

mod blobs;
mod clean;
pub mod morphology;
mod zone;

pub use blobs::{Blob, Blobs, Run};
pub use clean::Cleaner;
pub use zone::{Polygon, Zone, blank_polygons, polygon_mask};
