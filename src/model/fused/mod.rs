//! `fused`, the default model: a detector, inside wrappers that take away the light, the shake and the size.
//!
//! docs/models.md describes it, and says what each ingredient is worth.

mod cue;
mod detector;
mod evidence;
mod faint;
mod ghost;
mod glare;
mod history;
mod judge;
mod outline;
mod shadow;
mod shake;
mod trim;
mod views;

use self::detector::Detector;
use self::outline::Outlined;
use self::shake::Steadied;
use super::relit::Relit;
use super::{Model, ModelError};
use crate::frame::Picture;

pub fn build(first: &Picture, follow_light: bool) -> Result<Box<dyn Model>, ModelError> {
    Outlined::around(first, |grid| {
        let detector = |first: &Picture| Ok(Box::new(Detector::new(first)) as Box<dyn Model>);
        let model = if follow_light { Box::new(Relit::new(grid, Box::new(detector))?) } else { detector(grid)? };
        Ok(Box::new(Steadied::new(grid, model)))
    })
}
