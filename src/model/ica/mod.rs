//! `ica`: a reference and the frame as two mixtures of background and foreground (Tsai and Lai, IEEE TIP 2009).
//!
//! One demixing row gives the foreground source, and a pixel is foreground where that source is strong. No pixel has
//! statistics that are updated. The reference is given as a picture, or is the median of the first seconds.
//!
//! Departures from the paper:
//! - The row is estimated once a second and on every change, not once in training: a stored row cancels only one light.
//! - It is applied to colour as well as to luma.
//! - The threshold is a multiple of the source's median absolute deviation, which a large object does not inflate.
//!   Its floor follows the picture's contrast, and pixels that were restless in training have a higher one.
//! - When no row fits, a tone curve is tried. A light that lasts gets a reference of its own, up to four, and each
//!   estimate picks the reference that leaves the flattest background.
//! - A learned reference is repaired, a blob at a time, where the [support maps](super::support) find a ghost or an
//!   object that came to stay. A given one is left as it is.

mod given;
mod kernel;
mod references;
mod row;

use fearless_simd::dispatch;

pub use self::given::ReferencePicture;
use self::kernel::{GAIN_BITS, Rules, SOURCE_BITS};
use self::references::References;
use self::row::Row;
use super::spans::Spans;
use super::support::Support;
use super::training::Training;
use super::{Background, Model, ModelError, ModelSettings, Segmentation, Step, survey};
use crate::frame::{BitMask, Picture};
use crate::mask::Cleaner;
use crate::workers::Workers;

/// The threshold in median absolute deviations of the source; 1.48 of them are a standard deviation.
const DEVIATIONS: f32 = 5.0;
/// The least threshold, as a share of the picture's contrast and in grey levels.
const CONTRAST_SHARE: f32 = 0.1;
const LEAST_THRESHOLD: f32 = 4.0;
/// A pixel's own least threshold, as a share of its span in training.
const SPAN_SHARE: f32 = 1.0;
/// A new reference is taken only while objects cover less than this share of the picture.
const EMPTY_SHARE: f32 = 0.25;

pub struct Ica {
    references: References,
    /// Only a learned reference is repaired.
    learned: bool,
    training: Option<Training>,
    /// What training writes, until it is done.
    spans: Option<Spans>,
    support: Support,
    cleaner: Cleaner,
    scratch: BitMask,
}

impl Ica {
    pub fn new(first: &Picture, settings: &ModelSettings) -> Result<Self, ModelError> {
        let size = first.size();
        let given = settings.reference.as_ref().map(|reference| reference.like(first)).transpose()?;
        let is_given = given.is_some();
        let background = Background::from(given.unwrap_or_else(|| first.into()));
        let learned = !is_given || !background.fits(first);
        if is_given && learned {
            tracing::warn!("the reference picture does not match this view, so one is learned beside it");
        }
        Ok(Self {
            references: References::new(background, is_given, settings.estimator),
            learned,
            training: learned.then(|| Training::new(first)),
            spans: learned.then(|| Spans::empty(size)),
            support: Support::new(size),
            cleaner: Cleaner::new(size),
            scratch: BitMask::new(size),
        })
    }

    fn train(&mut self, picture: &Picture, step: &Step) {
        let (Some(training), Some(spans)) = (&mut self.training, &mut self.spans) else { return };
        if training.offer(picture, step.seconds) {
            self.references.repair(|background| training.fit(step.workers, spans, background));
        }
        if training.is_done() {
            (self.training, self.spans) = (None, None);
        }
    }

    /// The threshold for a frame, in grey levels.
    fn threshold(&self, picture: &Picture, row: Row) -> f32 {
        let (frame, reference) = (picture.luma(), self.references.current().picture.view().luma());
        let offset = row.offset + f32::from(picture.range().black()) * (1.0 - row.gain);
        let source = |x, y| f32::from(frame.row(y)[x]) - row.gain * f32::from(reference.row(y)[x]) - offset;
        // An object that fills most of the picture must not pass for noise, so the lower quartile stands in for the median.
        let deviation = 2.1 * survey::quantile(frame.size(), 0.25, |x, y| (source(x, y).abs() + 0.5) as u8);
        let floor = CONTRAST_SHARE * row.gain * survey::contrast(reference);
        (DEVIATIONS * deviation).max(floor).max(LEAST_THRESHOLD)
    }

    fn detect(&self, picture: &Picture, rules: &Rules, workers: &Workers, foreground: &mut BitMask) {
        let (reference, words) = (self.references.current(), foreground.words_per_row());
        let (view, spreads) = (reference.picture.view(), reference.spread.chunks(picture.size().width));
        workers.for_each_row(foreground.words_mut().chunks_mut(words).zip(spreads).enumerate(), |(y, (row, spread))| {
            dispatch!(workers.level(), simd => kernel::detect(simd, [picture.row(y), view.row(y)], spread, rules, row));
        });
        foreground.clear_padding();
    }

    fn keep_references(&mut self, picture: &Picture, foreground: &BitMask, noise: u8, workers: &Workers) {
        self.support.sample(picture.luma(), foreground, noise, workers);
        let pictures = [picture.luma(), self.references.current().picture.view().luma()];
        let Some(cycle) = self.support.end_cycle(pictures, foreground, workers) else { return };
        if self.references.is_unfamiliar() && foreground.share() < EMPTY_SHARE {
            self.scratch.copy_from(foreground);
            self.cleaner.dilate(&mut self.scratch, picture.size().height.div_ceil(60));
            self.references.add_seen(picture, &self.scratch);
        }
        if self.learned && cycle.absorbed.count() > 0 {
            self.scratch.copy_from(cycle.absorbed);
            // An object's faint rim would stay behind as a ring.
            self.cleaner.dilate(&mut self.scratch, picture.size().height.div_ceil(120));
            self.scratch.invert();
            let rows = 0..picture.size().height;
            self.references.repair(|background| background.picture.copy_outside(picture, &self.scratch, rows));
        }
    }
}

fn rules(row: Row, black: f32, threshold: f32, tolerance: f32) -> Rules {
    let source_value = |levels: f32| (levels * f32::from(1u8 << SOURCE_BITS)).round().clamp(-16_000.0, 16_000.0) as i16;
    let neutral = 128.0 * (1.0 - row.gain);
    Rules {
        gain: (row.gain * f32::from(1u16 << GAIN_BITS)) as i16,
        offsets: [row.offset + black * (1.0 - row.gain), neutral, neutral].map(source_value),
        threshold: source_value(threshold * tolerance),
        per_spread: source_value(SPAN_SHARE * tolerance * row.gain.min(1.0)).min(127),
    }
}

impl Model for Ica {
    fn segment(&mut self, picture: &Picture, step: &mut Step, out: &mut Segmentation) -> Result<(), ModelError> {
        out.learning = self.training.is_some();
        if out.learning {
            self.train(picture, step);
            step.laps.lap("training");
        }
        let row = self.references.follow(step.workers.level(), picture, step.seconds);
        let threshold = self.threshold(picture, row);
        step.laps.lap("estimate");
        let rules = rules(row, picture.range().black().into(), threshold, step.tolerance);
        self.detect(picture, &rules, step.workers, &mut out.foreground);
        step.laps.lap("demix");
        self.cleaner.clean(&mut out.foreground);
        step.laps.lap("clean-up");
        if step.learn && !out.learning && self.support.is_due(step.seconds) {
            self.keep_references(picture, &out.foreground, threshold as u8, step.workers);
            step.laps.lap("support");
        }
        Ok(())
    }

    fn background(&self, out: &mut Background) {
        out.copy_from(self.references.current());
    }

    fn adopt(&mut self, background: &Background) {
        Training::interrupt(&mut self.training);
        match self.spans.take_if(|_| self.training.is_none()) {
            // The first frame was only a stand-in, and whoever is in it must not stay as a reference.
            Some(_) => self.references.repair(|first| first.copy_from(background)),
            None => self.references.adopt(background),
        }
    }

    fn state_bytes(&self) -> usize {
        let training = self.training.as_ref().map_or(0, Training::bytes) + self.spans.as_ref().map_or(0, Spans::bytes);
        self.references.bytes() + self.support.bytes() + training
    }
}
