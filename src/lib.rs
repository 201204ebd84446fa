//! Real-time background subtraction: frames in, foreground masks out.
//!
//! Start at [`pipeline::Pipeline`], as `examples/masks.rs` does. Without the default feature `full`, the crate is pure
//! Rust and ends there: it has no capture, publishing or daemon, and needs neither FFmpeg nor OpenCV.

pub mod events;
pub mod frame;
mod laps;
pub mod lighting;
pub mod mask;
pub mod model;
pub mod pipeline;
mod prepare;
mod raster;
pub mod saved;
pub mod scene;
pub mod score;
pub mod signal;
mod step;
pub mod workers;

#[cfg(feature = "full")]
pub mod archive;
#[cfg(feature = "full")]
pub mod capture;
#[cfg(feature = "full")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "full")]
mod clips;
#[cfg(feature = "full")]
pub mod config;
#[cfg(feature = "full")]
pub mod daemon;
#[cfg(feature = "full")]
pub mod publish;
#[cfg(feature = "full")]
pub mod ring;
