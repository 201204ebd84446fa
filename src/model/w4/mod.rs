//! `w4`: each pixel's minimum, maximum and largest difference, in grey (Haritaoglu, Harwood and Davis, PAMI 2000).
//!
//! After [training](super::training), a pixel is foreground when it lies outside its span by more than twice the
//! picture's usual largest difference. During each cycle, a candidate span is collected from the background samples.
//! At its end, pixels that were background nearly throughout take it (the pixel-based update). Ghosts and objects that
//! came to stay have their spans moved to the frame (the object-based update).
//!
//! Departures from the paper:
//! - The whole span is background, where the printed rule accepts only its two ends.
//! - The usual difference is the lower quartile, not the median, which water or leaves can take over.
//! - The margin has a floor, because compressed video has differences of zero. The floor follows the picture's
//!   contrast, so a dim scene keeps its objects.
//! - A span widens to the candidate at once but narrows slowly, since a cycle has only eight samples.

mod kernel;

use fearless_simd::dispatch;

use super::bytes::ByteMap;
use super::spans::Spans;
use super::training::Training;
use super::{Model, ModelError, Start};
use crate::frame::{Background, BitMask, Picture};
use crate::mask::{Manner, Rates, Raw};
use crate::raster::{Survey, Tones};
use crate::step::Step;
use crate::workers::Workers;

/// The paper's k.
const STEPS: f32 = 2.0;
/// The least margin, as a share of the picture's contrast.
const CONTRAST_SHARE: f32 = 0.08;
const LEAST_MARGIN: f32 = 3.0;
const SAMPLE_SECONDS: f32 = 0.25;
const CYCLE_SECONDS: f32 = 2.0;
const LEAST_SAMPLES: u8 = 3;
const STAY_SECONDS: f32 = 20.0;

pub struct W4 {
    spans: Spans,
    candidates: Spans,
    previous: ByteMap,
    /// The pixels that were held in one of this cycle's samples, and in two.
    disturbed: [BitMask; 2],
    /// The samples of this cycle, and the stream seconds since the last and since its start.
    cycle: (u8, f32, f32),
    /// The spans as a picture, with the colour that lighting needs and detection ignores.
    scene: Background,
    /// In grey levels.
    margin: f32,
    training: Option<Training>,
}

impl W4 {
    pub fn new(Start { background, is_given }: Start, workers: &Workers) -> Self {
        let size = background.picture.size();
        let mut w4 = Self {
            spans: Spans::empty(size),
            candidates: Spans::empty(size),
            previous: ByteMap::new(size),
            disturbed: [size; 2].map(BitMask::new),
            cycle: (0, 0.0, 0.0),
            training: (!is_given).then(|| Training::new(&background.picture.view())),
            scene: background,
            margin: LEAST_MARGIN,
        };
        w4.adopt_scene(None, workers);
        w4
    }

    /// Moves the spans to the scene, everywhere or only where `chosen`.
    fn adopt_scene(&mut self, chosen: Option<&BitMask>, workers: &Workers) {
        let (luma, spread) = (self.scene.picture.view().luma(), self.scene.spread_plane());
        let rows =
            self.spans.rows_mut().enumerate().filter(|(y, _)| chosen.is_none_or(|mask| mask.runs(*y).next().is_some()));
        workers.for_each_row(rows, |(y, model)| {
            dispatch!(workers.level(), simd => kernel::adopt(simd, model, luma.row(y), spread.row(y), chosen.map(|mask| mask.row(y))));
        });
        self.set_margin();
    }

    fn sample(&mut self, picture: &Picture, held: &BitMask, workers: &Workers) {
        workers.for_each_row(self.candidates.rows_mut().zip(self.previous.rows_mut()).enumerate(), |(y, (candidate, previous))| {
            dispatch!(workers.level(), simd => kernel::collect(simd, picture.luma().row(y), previous, held.row(y), candidate));
        });
        let [once, twice] = &mut self.disturbed;
        for ((once, twice), held) in once.words_mut().iter_mut().zip(twice.words_mut()).zip(held.words()) {
            (*once, *twice) = (*once | held, *twice | *once & held);
        }
    }

    fn end_cycle(&mut self, picture: &Picture, held: &BitMask, workers: &Workers) {
        workers.for_each_row(
            self.spans.rows_mut().zip(self.candidates.rows_mut()).enumerate(),
            |(y, (model, candidate))| {
                dispatch!(workers.level(), simd => kernel::update(simd, model, candidate, self.disturbed[1].row(y)));
            },
        );
        self.disturbed.iter_mut().for_each(BitMask::clear);
        self.scene.picture.copy_outside(picture, held, 1, 0..picture.size().height);
        self.describe(workers);
    }

    /// Brings the scene and the margin up to date with the spans.
    fn describe(&mut self, workers: &Workers) {
        workers.for_each_row(self.scene.rows_mut().enumerate(), |(y, row)| {
            let spans = [self.spans.low.row(y), self.spans.high.row(y)];
            dispatch!(workers.level(), simd => kernel::describe(simd, spans, row.luma, row.spread));
        });
        self.set_margin();
    }

    fn set_margin(&mut self) {
        let scene = self.scene.picture.view();
        let usual_step = Survey::of(scene.size(), |x, y| Some(self.spans.step.get(x, y))).quantile(0.25);
        self.margin = (STEPS * usual_step).max(CONTRAST_SHARE * Tones::of(&scene).span).max(LEAST_MARGIN);
    }
}

impl Model for W4 {
    fn classify(&mut self, picture: &Picture, _: &Rates, step: &mut Step, raw: &mut Raw) -> Result<(), ModelError> {
        let (margin, words, level) =
            ((self.margin * step.tolerance).round() as u8, raw.foreground.words_per_row(), step.level());
        step.workers.for_each_row(raw.foreground.words_mut().chunks_mut(words).enumerate(), |(y, row)| {
            let spans = [self.spans.low.row(y), self.spans.high.row(y)];
            dispatch!(level, simd => kernel::detect(simd, picture.luma().row(y), spans, margin, row));
        });
        raw.foreground.clear_padding();
        Ok(())
    }

    fn learn(&mut self, picture: &Picture, rates: &Rates, step: &Step) {
        if let Some(training) = &mut self.training {
            if training.offer(picture, step.seconds) {
                training.fit(step.workers, &mut self.spans, &mut self.scene);
                self.describe(step.workers);
            }
            self.training.take_if(|training| training.is_done());
            return;
        }
        if let Some(absorbed) = rates.absorbed() {
            self.scene.picture.copy_inside(picture, absorbed);
            self.adopt_scene(Some(absorbed), step.workers);
        }
        let (samples, since_sample, seconds) = &mut self.cycle;
        (*since_sample, *seconds) = (*since_sample + step.seconds, *seconds + step.seconds);
        if *since_sample >= SAMPLE_SECONDS {
            (*samples, *since_sample) = (*samples + 1, (*since_sample - SAMPLE_SECONDS).min(SAMPLE_SECONDS / 2.0));
            self.sample(picture, &rates.held, step.workers);
            if self.cycle.0 >= LEAST_SAMPLES && self.cycle.2 >= CYCLE_SECONDS {
                (self.cycle.0, self.cycle.2) = (0, 0.0);
                self.end_cycle(picture, &rates.held, step.workers);
            }
        }
    }

    fn relight(&mut self, lit: &Picture, _: bool, step: &Step) {
        self.scene.picture.copy_from(lit);
        self.adopt_scene(None, step.workers);
        self.candidates.clear();
        self.training.iter_mut().for_each(Training::interrupt);
    }

    fn background(&self) -> &Background {
        &self.scene
    }

    fn is_learning(&self) -> bool {
        self.training.is_some()
    }

    fn manner(&self) -> Manner {
        Manner::Cleaned { stay_seconds: Some(STAY_SECONDS) }
    }

    fn state_bytes(&self) -> usize {
        2 * self.spans.bytes()
            + self.previous.bytes()
            + self.scene.bytes()
            + self.training.as_ref().map_or(0, Training::bytes)
    }
}
