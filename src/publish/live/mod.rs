//! What the cameras leave for the publishers to pick up. Nothing here makes a camera wait for a client.

mod activity;
mod feed;
mod health;
mod hub;
mod mask_message;
mod shot;
mod subscription;

pub(crate) use activity::Activity;
pub(crate) use feed::{Command, Feed, Occasion, Request, Setup, Unavailable};
pub(crate) use health::{Counters, Health, Switches};
pub(crate) use hub::{Crowded, Hub, Notice};
pub use mask_message::{EncodedMask, MaskHeader, MaskMessage, MessageError, PREFIX_BYTES};
pub(crate) use shot::{LiveShot, PictureKind, View};
pub(crate) use subscription::{FrameFormat, Subscription};
