//! What the cameras leave for the publishers to pick up. Nothing here makes a camera wait for a client.

mod activity;
mod feed;
mod hub;
mod mask_message;
mod shot;
mod subscription;

pub use activity::Activity;
pub use feed::{Command, Counters, Feed, Health, Request, Tuning, Unavailable};
pub use hub::{Crowded, Hub, MAX_CLIENTS, Notice};
pub use mask_message::{EncodedMask, MaskHeader, MaskMessage, MessageError, PREFIX_BYTES};
pub use shot::{Layer, Shot, View};
pub use subscription::Subscription;
