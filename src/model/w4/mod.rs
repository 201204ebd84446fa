//! `w4`: each pixel's minimum, maximum and largest difference, in grey (Haritaoglu, Harwood and Davis, PAMI 2000).
//!
//! After [training](super::training), a pixel is foreground when it lies outside its span by more than twice the
//! picture's usual largest difference. During each cycle of the [support maps](super::support), one candidate span is
//! collected from background samples and one from foreground samples. At its end, pixels that were background take the
//! first (the pixel-based update), and ghosts and objects that came to stay take the second (the object-based update).
//!
//! Departures from the paper:
//! - The whole span is background, where the printed rule accepts only its two ends.
//! - The usual difference is the lower quartile, not the median, which water or leaves can take over.
//! - The margin has a floor, because compressed video has differences of zero. The floor follows the picture's
//!   contrast, so a dim scene keeps its objects.
//! - A span widens to the candidate at once but narrows slowly, since a cycle has only eight samples.

mod kernel;

use fearless_simd::{Level, dispatch};

use self::kernel::Decisions;
use super::spans::Spans;
use super::support::Support;
use super::survey;
use super::training::Training;
use super::{Background, Model, ModelError, Segmentation, Step};
use crate::frame::{BitMask, Picture, PictureBuf};
use crate::mask::Cleaner;
use crate::workers::Workers;

/// The paper's k.
const STEPS: f32 = 2.0;
/// The least margin, as a share of the picture's contrast.
const CONTRAST_SHARE: f32 = 0.08;
const LEAST_MARGIN: f32 = 3.0;

pub struct W4 {
    spans: Spans,
    /// From this cycle's background samples, and from its foreground samples.
    candidates: [Spans; 2],
    /// The spans as a picture, with the colour that lighting needs and detection ignores.
    scene: Background,
    /// In grey levels.
    margin: f32,
    training: Option<Training>,
    support: Support,
    cleaner: Cleaner,
    scratch: BitMask,
}

impl W4 {
    pub fn new(first: &Picture) -> Self {
        let size = first.size();
        Self {
            spans: Spans::empty(size),
            candidates: [Spans::empty(size), Spans::empty(size)],
            scene: PictureBuf::from(first).into(),
            margin: LEAST_MARGIN,
            training: Some(Training::new(first)),
            support: Support::new(size),
            cleaner: Cleaner::new(size),
            scratch: BitMask::new(size),
        }
    }

    fn detect(&self, picture: &Picture, margin: u8, workers: &Workers, foreground: &mut BitMask) {
        let words = foreground.words_per_row();
        workers.for_each_row(foreground.words_mut().chunks_mut(words).enumerate(), |(y, row)| {
            let spans = [self.spans.low.row(y), self.spans.high.row(y)];
            dispatch!(workers.level(), simd => kernel::detect(simd, picture.luma().row(y), spans, margin, row));
        });
        foreground.clear_padding();
    }

    fn learn(&mut self, picture: &Picture, foreground: &BitMask, workers: &Workers) {
        let ([background_candidates, foreground_candidates], luma) = (&mut self.candidates, picture.luma());
        let rows = background_candidates.rows_mut().zip(foreground_candidates.rows_mut());
        workers.for_each_row(rows.enumerate(), |(y, candidates)| {
            let (previous, labels) = (self.support.previous().row(y), foreground.row(y));
            dispatch!(workers.level(), simd => kernel::collect(simd, luma.row(y), previous, labels, candidates.into()));
        });
        self.support.sample(luma, foreground, self.margin as u8, workers);
        let Some(cycle) = self.support.end_cycle([luma, self.scene.picture.view().luma()], foreground, workers) else {
            return;
        };
        let candidates = background_candidates.rows_mut().zip(foreground_candidates.rows_mut());
        workers.for_each_row(self.spans.rows_mut().zip(candidates).enumerate(), |(y, (model, candidates))| {
            let decisions = Decisions {
                detection: cycle.detection.row(y),
                settled: cycle.settled,
                absorbed: cycle.absorbed.row(y),
            };
            dispatch!(workers.level(), simd => kernel::update(simd, model, candidates.into(), decisions));
        });
        self.scratch.copy_from(foreground);
        self.scratch.remove(cycle.absorbed);
        self.scene.picture.copy_outside(picture, &self.scratch, 0..picture.size().height);
        self.describe(workers.level());
    }

    /// Brings the scene and the margin up to date with the spans.
    fn describe(&mut self, level: Level) {
        let width = self.scratch.size().width;
        let [luma, ..] = self.scene.picture.planes_mut();
        for (y, (middle, span)) in luma.chunks_mut(width).zip(self.scene.spread.chunks_mut(width)).enumerate() {
            let spans = [self.spans.low.row(y), self.spans.high.row(y)];
            dispatch!(level, simd => kernel::describe(simd, spans, middle, span));
        }
        self.set_margin();
    }

    fn set_margin(&mut self) {
        let usual_step = survey::quantile(self.scratch.size(), 0.25, |x, y| self.spans.step.get(x, y));
        let floor = CONTRAST_SHARE * survey::contrast(self.scene.picture.view().luma());
        self.margin = (STEPS * usual_step).max(floor).max(LEAST_MARGIN);
    }
}

impl Model for W4 {
    fn segment(&mut self, picture: &Picture, step: &mut Step, out: &mut Segmentation) -> Result<(), ModelError> {
        out.learning = self.training.is_some();
        if let Some(training) = &mut self.training {
            let due = training.offer(picture, step.seconds);
            if due {
                training.fit(step.workers, &mut self.spans, &mut self.scene);
            }
            self.training.take_if(|training| training.is_done());
            if due {
                self.describe(step.workers.level());
            }
            step.laps.lap("training");
        }
        self.detect(picture, (self.margin * step.tolerance).round() as u8, step.workers, &mut out.foreground);
        step.laps.lap("spans");
        self.cleaner.clean(&mut out.foreground);
        step.laps.lap("clean-up");
        if step.learn && !out.learning && self.support.is_due(step.seconds) {
            self.learn(picture, &out.foreground, step.workers);
            step.laps.lap("support");
        }
        Ok(())
    }

    fn background(&self, out: &mut Background) {
        out.copy_from(&self.scene);
    }

    fn adopt(&mut self, background: &Background) {
        self.scene.copy_from(background);
        let (luma, width) = (background.picture.view().luma(), self.scratch.size().width);
        for ((model, middle), span) in self.spans.rows_mut().zip(luma.rows()).zip(background.spread.chunks(width)) {
            dispatch!(Level::new(), simd => kernel::adopt(simd, model, middle, span));
        }
        self.candidates.iter_mut().for_each(Spans::clear);
        self.set_margin();
        Training::interrupt(&mut self.training);
    }

    fn state_bytes(&self) -> usize {
        let training = self.training.as_ref().map_or(0, Training::bytes);
        3 * self.spans.bytes() + self.support.bytes() + self.scene.bytes() + training
    }
}
