//! What the cameras leave for the publishers to pick up. Nothing here makes a camera wait for a client.

mod activity;
mod feed;
mod health;
mod hub;
mod mask_message;
mod shot;
mod subscription;

pub use activity::Activity;
pub use feed::{Command, Feed, Occasion, Request, Setup, Unavailable};
pub use health::{Counters, Health, Switches};
pub use hub::{Crowded, Hub, MAX_CLIENTS, Notice};
pub use mask_message::{EncodedMask, MaskHeader, MaskMessage, MessageError, PREFIX_BYTES};
pub use shot::{Layer, LiveShot, View};
pub use subscription::{FrameFormat, Subscription};
