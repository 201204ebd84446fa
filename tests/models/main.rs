//! The models and the pipeline, replayed on generated scenes.

mod classic;
mod events;
mod health;
mod kernels;
mod memory;
mod replay;
mod stages;
mod troubles;
mod week;
