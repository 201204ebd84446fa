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
mod signal;
mod step;
pub mod workers;

#[cfg(feature = "full")]
mod archive;
#[cfg(feature = "full")]
mod capture;
#[cfg(feature = "full")]
mod cli;
#[cfg(feature = "full")]
mod clips;
#[cfg(feature = "full")]
mod config;
#[cfg(feature = "full")]
mod daemon;
#[cfg(feature = "full")]
mod disk;
#[cfg(feature = "full")]
pub mod publish;
#[cfg(feature = "full")]
mod ring;

/// For this repository's own binary, tests and examples. It may change in any version.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "full")]
    pub use crate::archive::{Archive, EventRecord, Filter, Store, VisitRecord};
    #[cfg(feature = "full")]
    pub use crate::capture::{Capture, CaptureError, Frame, Options, Progress, Secret, Source, Stop, Transport};
    #[cfg(feature = "full")]
    pub use crate::cli::main;
    #[cfg(feature = "full")]
    pub use crate::config::{ClipLimits, Config, HookTarget};
    #[cfg(feature = "full")]
    pub use crate::daemon::StateFile;
    pub use crate::pipeline::training::Classroom;
    #[cfg(feature = "full")]
    pub use crate::publish::picture::Jpeg;
    pub use crate::signal::demix::Separation;
    pub use crate::signal::denoise::{denoise, estimate_sigma};
    pub use crate::signal::stats::{correlation, fitted_psnr, gaussian, psnr};
}
