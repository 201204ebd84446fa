//! The commands, run as a user runs them.

#[path = "../support/mod.rs"]
mod support;

mod cameras;
mod deploy;
mod eval;
mod measure;
mod odd_cameras;
mod scan;
mod segment;
mod stills;
