//! Stamps for frames that come with a time, or without one.

use anyhow::{Result, ensure};
use bgsubd::frame::Stamp;

pub struct Pace {
    fps: f64,
    last: Option<Stamp>,
    /// The last frame that came with a time. Counting from there adds up no rounding errors.
    anchor: Stamp,
}

impl Pace {
    pub fn new(fps: f64) -> Result<Self> {
        ensure!((0.1..=1000.0).contains(&fps), "fps is {fps}, expected a number from 0.1 to 1000");
        Ok(Self { fps, last: None, anchor: Stamp::default() })
    }

    /// A time that is refused changes nothing.
    pub fn stamp(&mut self, time: Option<f64>) -> Result<Stamp> {
        let index = self.last.map_or(0, |last| last.index + 1);
        if let Some(time) = time {
            ensure!(time.is_finite(), "time is {time}, expected seconds");
            let before = self.last.map_or(time, |last| last.time);
            ensure!(time >= before, "time is {time}, expected at least the {before} of the frame before");
            self.anchor = Stamp { index, time, ..Stamp::default() };
        }
        let time = self.anchor.time + (index - self.anchor.index) as f64 / self.fps;
        Ok(*self.last.insert(Stamp { index, time, ..Stamp::default() }))
    }
}
