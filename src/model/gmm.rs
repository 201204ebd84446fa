//! `gmm`: the mixture at full resolution, with a shadow test and clean-up.

use super::mixture::{Mixture, Tuning};
use super::{Background, Model, ModelError, Segmentation, Step};
use crate::frame::{BitMask, Picture};
use crate::mask::Cleaner;

/// How long the mixture remembers.
const MEMORY_SECONDS: f32 = 20.0;
/// How long it learns everything at full rate, so that whoever was in the first frame can leave it.
const LEARNING_SECONDS: f32 = 2.0;
/// Learning under an object is this much slower, which keeps people who stand still.
const HELD_SHARE: f32 = 0.1;
const DEVIATIONS: f32 = 3.2;
const MIN_DEVIATION: f32 = 5.0;

pub struct Gmm {
    mixture: Mixture,
    cleaner: Cleaner,
    held: BitMask,
    /// Stream seconds learned, up to the memory.
    age: f32,
}

impl Gmm {
    pub fn new(first: &Picture, components: usize) -> Self {
        let size = first.size();
        Self {
            mixture: Mixture::new(first, components),
            cleaner: Cleaner::new(size),
            held: BitMask::new(size),
            age: 0.0,
        }
    }
}

impl Model for Gmm {
    fn segment(&mut self, picture: &Picture, step: &mut Step, out: &mut Segmentation) -> Result<(), ModelError> {
        out.learning = self.age < LEARNING_SECONDS;
        self.age = (self.age + step.seconds).min(MEMORY_SECONDS);
        let tuning = Tuning {
            rate: if step.learn || out.learning { step.seconds / self.age } else { 0.0 },
            held_share: if out.learning { 1.0 } else { HELD_SHARE },
            deviations: DEVIATIONS * step.tolerance,
            min_deviation: MIN_DEVIATION,
        };
        std::mem::swap(&mut self.held, &mut out.foreground);
        self.mixture.apply(picture, &self.held, &tuning, step.workers, [&mut out.foreground, &mut out.shadow]);
        step.laps.lap("mixture");
        self.cleaner.clean(&mut out.foreground);
        out.shadow.remove(&out.foreground);
        step.laps.lap("clean-up");
        Ok(())
    }

    fn background(&self, out: &mut Background) {
        self.mixture.background(out);
    }

    fn adopt(&mut self, background: &Background) {
        self.mixture.adopt(&background.picture.view(), Some(&background.spread));
        // A change of light while learning does not end the learning.
        if self.age == 0.0 {
            self.age = MEMORY_SECONDS / 2.0;
        }
    }

    fn state_bytes(&self) -> usize {
        self.mixture.bytes() + 2 * size_of_val(self.held.words())
    }
}
