//! What is done to frames before a model sees them.

mod grid;
mod noise;
mod shake;
mod working;

pub(crate) use working::Preparation;
