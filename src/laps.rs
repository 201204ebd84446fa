//! Where the time of a frame went.

use std::time::{Duration, Instant};

/// A stopwatch that charges each stretch of a frame to a named stage.
#[derive(Clone, Debug)]
pub struct Laps {
    since: Instant,
    stages: Vec<(&'static str, Duration)>,
}

impl Default for Laps {
    fn default() -> Self {
        Self { since: Instant::now(), stages: Vec::new() }
    }
}

impl Laps {
    /// Starts a new frame.
    pub fn restart(&mut self) {
        self.stages.clear();
        self.since = Instant::now();
    }

    /// Charges the time since the last lap to `stage`.
    pub fn lap(&mut self, stage: &'static str) {
        let now = Instant::now();
        let spent = now - std::mem::replace(&mut self.since, now);
        match self.stages.iter_mut().find(|(name, _)| *name == stage) {
            Some((_, total)) => *total += spent,
            None => self.stages.push((stage, spent)),
        }
    }

    /// The stages of the last frame, in order.
    pub fn stages(&self) -> &[(&'static str, Duration)] {
        &self.stages
    }
}
