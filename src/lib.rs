//! Real-time background subtraction: frames in, foreground masks out.
//!
//! Start at [`pipeline::Pipeline`]. The modules follow the way of a frame, and each imports only from those before it.

pub mod frame;

pub mod capture;

pub mod ring;

pub mod scene;

pub mod workers;

pub mod raster;

pub mod signal;

pub mod mask;

pub mod lighting;

pub mod model;

pub mod events;

pub mod pipeline;

pub mod score;

pub mod publish;

pub mod config;

pub mod daemon;

#[doc(hidden)]
pub mod cli;
