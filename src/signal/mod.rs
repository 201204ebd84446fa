//! Maths with no video in it: source separation and wavelet denoising.
//!
//! A picture here is an array of grey levels from 0 to 255, indexed by row, then column.

pub mod demix;
pub mod denoise;
mod haar;
pub mod stats;
