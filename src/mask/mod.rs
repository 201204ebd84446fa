//! From raw masks to objects: clean-up, outlines, blobs and zones, and what may be learned.

mod blobs;
mod clean;
mod ghost;
mod morphology;
mod scores;
mod stage;
mod stillness;
mod zone;

pub use blobs::Blob;
pub(crate) use blobs::{Blobs, Run};
pub(crate) use clean::Cleaner;
pub(crate) use scores::{Placement, Scores};
pub use stage::Segmentation;
pub(crate) use stage::{Manner, Masking, Rates, Raw};
#[cfg(feature = "full")]
pub(crate) use zone::paint_polygons;
pub use zone::{Polygon, Zone, blank_polygons, polygon_mask};
