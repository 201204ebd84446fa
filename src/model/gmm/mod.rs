//! `gmm`: a mixture of Gaussians for each pixel, with a shadow test (Stauffer and Grimson, CVPR 1999).
//!
//! Departures from the paper:
//! - Modes rank by weight, and the lighter ones learn at about the rate over their weight (Zivkovic, ICPR 2004).
//! - Every pixel is classified on every frame, but rows take turns to learn, with a larger step: small steps
//!   round to nothing in 16 bits.
//! - Pixels under an object learn more slowly, and ghosts are replaced at once.

mod kernel;
#[cfg(test)]
mod oracle;

use fearless_simd::dispatch;

use self::kernel::{Gaussian, Row, Rules};
use super::lanes::{self, LANES, Lanes};
use super::{Model, ModelError, Start};
use crate::frame::{Background, BitMask, Picture};
use crate::mask::{Manner, Rates, Raw};
use crate::step::Step;
use crate::workers::{BAND_ROWS, Workers};

/// How long the mixture remembers.
const MEMORY_SECONDS: f32 = 20.0;
/// How long it learns everything at full rate, so that whoever was in the first frame can leave it.
const LEARNING_SECONDS: f32 = 2.0;
/// Learning under an object is this much slower, which keeps people who stand still.
const HELD_SHARE: f32 = 0.1;
const STAY_SECONDS: f32 = 70.0;
/// Rows take as many turns as keep each step near this size.
const LEAST_STEP: f32 = 0.04;
const MOST_TURNS: f32 = 8.0;

/// Ten bytes for each mode of each pixel.
pub struct Gmm {
    modes: usize,
    first: Vec<Gaussian>,
    rest: Vec<Gaussian>,
    weights: Vec<Lanes>,
    /// The heaviest modes.
    scene: Background,
    frames: usize,
    /// Stream seconds learned, up to the memory.
    age: f32,
}

impl Gmm {
    pub fn new(Start { background, is_given }: Start, modes: usize, workers: &Workers) -> Self {
        let size = background.picture.size();
        let blocks = size.width.div_ceil(LANES) * size.height;
        let mut gmm = Self {
            modes,
            first: vec![Gaussian::default(); blocks],
            rest: vec![Gaussian::default(); blocks * (modes - 1)],
            weights: vec![Lanes::default(); blocks * modes],
            scene: background,
            frames: 0,
            age: if is_given { MEMORY_SECONDS / 2.0 } else { 0.0 },
        };
        let (rows, scene) = gmm.rows();
        workers.for_each_row(rows, |(y, row)| {
            let spread = is_given.then(|| scene.spread_plane().row(y));
            dispatch!(workers.level(), simd => kernel::start(simd, scene.picture.view().row(y), spread, row));
        });
        gmm
    }

    fn rows(&mut self) -> (impl Iterator<Item = (usize, Row<'_>)> + Send, &mut Background) {
        let (blocks, modes, mut rest) = (self.scene.picture.size().width.div_ceil(LANES), self.modes, &mut *self.rest);
        let rows =
            self.first.chunks_mut(blocks).zip(self.weights.chunks_mut(blocks * modes)).map(move |(first, weights)| {
                Row { first, rest: rest.split_off_mut(..blocks * (modes - 1)).unwrap_or_default(), weights }
            });
        (rows.enumerate(), &mut self.scene)
    }

    fn mark(&mut self, picture: &Picture, rules: &Rules, workers: &Workers, [foreground, shadow]: [&mut BitMask; 2]) {
        let ((rows, scene), words) = (self.rows(), foreground.words_per_row());
        let (masks, scene) =
            (foreground.words_mut().chunks_mut(words).zip(shadow.words_mut().chunks_mut(words)), scene.picture.view());
        workers.for_each_row(rows.zip(masks), |((y, row), masks)| {
            dispatch!(workers.level(), simd => kernel::classify(simd, [picture.row(y), scene.row(y)], &row, rules, masks.into()));
        });
        foreground.clear_padding();
        shadow.clear_padding();
    }

    /// Replaces `rate` of the memory, or `held_share` of that under `held`.
    fn absorb(
        &mut self,
        picture: &Picture,
        held: &BitMask,
        [rate, held_share]: [f32; 2],
        rules: Rules,
        workers: &Workers,
    ) {
        let turns = (LEAST_STEP / rate).clamp(1.0, MOST_TURNS) as usize;
        let step = rate * turns as f32;
        let rates = [lanes::rate(step), lanes::rate(step.min(0.25) * held_share)];
        self.frames = self.frames.wrapping_add(1);
        let (frames, (rows, scene)) = (self.frames, self.rows());
        let due = rows.zip(scene.rows_mut()).filter(|((y, _), _)| (y / BAND_ROWS).wrapping_add(frames) % turns == 0);
        workers.for_each_row(due, |((y, mut row), out)| {
            dispatch!(workers.level(), simd => {
                kernel::learn(simd, picture.row(y), &mut row, held.row(y), rates, &rules);
                kernel::describe(simd, row.first, out);
            });
        });
    }
}

impl Model for Gmm {
    fn classify(&mut self, picture: &Picture, _: &Rates, step: &mut Step, raw: &mut Raw) -> Result<(), ModelError> {
        self.mark(
            picture,
            &Rules::new(picture.range(), step.tolerance),
            step.workers,
            [&mut raw.foreground, &mut raw.shadow],
        );
        Ok(())
    }

    fn learn(&mut self, picture: &Picture, rates: &Rates, step: &Step) {
        if let Some(absorbed) = rates.absorbed() {
            let (rows, scene) = self.rows();
            for ((y, row), out) in rows.zip(scene.rows_mut()).filter(|((y, _), _)| absorbed.runs(*y).next().is_some()) {
                dispatch!(step.level(), simd => {
                    kernel::replace(simd, picture.row(y), absorbed.row(y), row.first);
                    kernel::describe(simd, row.first, out);
                });
            }
        }
        let held_share = if self.is_learning() { 1.0 } else { HELD_SHARE };
        self.age = (self.age + step.seconds).min(MEMORY_SECONDS);
        let rules = Rules::new(picture.range(), step.tolerance);
        self.absorb(picture, &rates.held, [step.seconds / self.age, held_share], rules, step.workers);
    }

    fn relight(&mut self, lit: &Picture, _: bool, step: &Step) {
        let (rows, scene) = self.rows();
        let before = scene.picture.view();
        step.workers.for_each_row(rows, |(y, row)| {
            dispatch!(step.level(), simd => kernel::relight(simd, [before.row(y), lit.row(y)], row));
        });
        scene.picture.copy_from(lit);
    }

    fn background(&self) -> &Background {
        &self.scene
    }

    fn is_learning(&self) -> bool {
        self.age < LEARNING_SECONDS
    }

    fn manner(&self) -> Manner {
        Manner::Cleaned { stay_seconds: Some(STAY_SECONDS) }
    }

    fn state_bytes(&self) -> usize {
        size_of_val(&*self.first) + size_of_val(&*self.rest) + size_of_val(&*self.weights) + self.scene.bytes()
    }
}
