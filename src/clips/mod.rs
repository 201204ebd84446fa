//! Videos of visits as MP4. Packets are copied as they came, unless the pictures have to change.

mod camera;
mod clip;
mod copier;
mod cut;
mod reel;
mod writer;

pub(crate) use camera::{ClipOrder, Clips, PacketTap};
pub(crate) use clip::{Player, Recipe};
pub(crate) use cut::{Cut, cut};
