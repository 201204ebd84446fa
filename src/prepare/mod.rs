//! What is done to frames before a model sees them.

mod clock;
mod damage;
mod grid;
#[cfg(feature = "full")]
mod median;
mod noise;
#[cfg(feature = "full")]
mod opening;
mod shake;
mod working;

pub(crate) use clock::Clock;
pub(crate) use damage::Damage;
#[cfg(feature = "full")]
pub(crate) use median::TemporalMedian;
#[cfg(feature = "full")]
pub(crate) use opening::{HeadStart, Opening};
pub(crate) use working::Preparation;
