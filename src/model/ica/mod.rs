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
//! - A learned reference is taken anew, away from objects, when no row fits it, and repaired where a ghost or an object
//!   that came to stay is found. A given one is never repaired, and is gone back to whenever it fits again.

mod given;
mod kernel;
mod row;

use fearless_simd::dispatch;

pub use self::given::ReferencePicture;
use self::kernel::{GAIN_BITS, SOURCE_BITS, SourceRules};
use self::row::RowFit;
use super::spans::Spans;
use super::training::Training;
use super::{Model, ModelError, ModelSettings, Start};
use crate::frame::{Background, BitMask, Picture, PictureBuf};
use crate::lighting::is_same_view;
use crate::mask::{Cleaner, Manner, Rates, Raw};
use crate::raster::{Colour, Survey, Thumbnailer};
use crate::signal::demix::Estimator;
use crate::step::Step;
use crate::workers::Workers;

/// The threshold in standard deviations of the source.
const DEVIATIONS: f32 = 3.35;
/// The least threshold, as a share of the picture's contrast and in grey levels.
const CONTRAST_SHARE: f32 = 0.1;
const LEAST_THRESHOLD: f32 = 4.0;
/// A pixel's own least threshold, as a share of its span in training.
const SPAN_SHARE: f32 = 1.0;
/// A new reference is taken only while objects cover less than this share of the picture.
const EMPTY_SHARE: f32 = 0.25;
/// The row is estimated afresh this often, and whenever its misfit grows by this factor.
const ESTIMATE_SECONDS: f32 = 1.0;
const WORSE: f32 = 1.4;
/// A misfit under this many grey levels is as good as none. Over the second, for this long, the reference is out of date.
const GOOD_FIT: f32 = 1.0;
const STALE_FIT: f32 = 1.5;
const STALE_SECONDS: f32 = 2.0;
const STAY_SECONDS: f32 = 20.0;

pub struct Ica {
    reference: Background,
    /// The user's picture with its thumbnail, and whether it is the reference now.
    given: Option<(PictureBuf, Colour, bool)>,
    /// With the spans that it writes.
    training: Option<(Training, Spans)>,
    estimator: Estimator,
    thumbnailer: Thumbnailer,
    /// Of the reference and of the frame.
    thumbnails: [Colour; 2],
    row: RowFit,
    /// Stream seconds since the row was estimated, and its misfit then.
    estimated: (f32, f32),
    stale_for: f32,
    scratch: Vec<f32>,
}

impl Ica {
    pub fn new(
        Start { background, is_given }: Start,
        settings: &ModelSettings,
        workers: &Workers,
    ) -> Result<Self, ModelError> {
        let (first, mut thumbnailer) = (background.picture.view(), Thumbnailer::new(background.picture.size()));
        let mut given = settings.reference.as_ref().map(|reference| reference.like(&first)).transpose()?;
        if given.take_if(|given| !is_same_view(workers.level(), &given.view(), &first)).is_some() {
            tracing::warn!("the reference picture does not match this view, so one is learned instead");
        }
        let training = (given.is_none() && !is_given).then(|| (Training::new(&first), Spans::empty(first.size())));
        let (reference, mut thumbnail) = (given.clone().map_or(background, Background::from), thumbnailer.blank());
        thumbnailer.make(workers.level(), &reference.picture.view(), &mut thumbnail);
        Ok(Self {
            reference,
            given: given.map(|picture| (picture, thumbnail.clone(), true)),
            training,
            estimator: settings.estimator,
            thumbnailer,
            thumbnails: [thumbnail.clone(), thumbnail],
            row: RowFit { gain: 1.0, offset: 0.0, misfit: 0.0 },
            estimated: (ESTIMATE_SECONDS, 0.0),
            stale_for: 0.0,
            scratch: Vec::new(),
        })
    }

    /// Finds the row that cancels the reference out of `picture`.
    fn follow(&mut self, picture: &Picture, step: &Step) {
        let [reference, frame] = &mut self.thumbnails;
        self.thumbnailer.make(step.level(), picture, frame);
        if let Some(excluded) = step.excluded {
            let mut cells = BitMask::new(frame[0].size());
            cells.resample_from(excluded);
            frame[0].paint(&cells, f32::NAN);
        }
        self.row = RowFit::with_gain(self.row.gain, reference, frame, &mut self.scratch);
        self.estimated.0 += step.seconds;
        if self.estimated.0 >= ESTIMATE_SECONDS || self.row.misfit > WORSE * self.estimated.1 + GOOD_FIT / 2.0 {
            self.row = RowFit::estimate(self.estimator, reference, frame, &mut self.scratch);
            self.estimated = (0.0, self.row.misfit);
        }
    }

    /// After a change to the reference.
    fn refer(&mut self, step: &Step) {
        self.thumbnailer.make(step.level(), &self.reference.picture.view(), &mut self.thumbnails[0]);
        (self.row.gain, self.estimated.0) = (1.0, ESTIMATE_SECONDS);
    }

    /// The threshold for a frame, in grey levels.
    fn threshold(&self, picture: &Picture, step: &Step) -> f32 {
        let (frame, reference, row) = (picture.luma(), self.reference.picture.view().luma(), self.row);
        let offset = row.offset + f32::from(picture.range().black()) * (1.0 - row.gain);
        let source = |x, y| f32::from(frame.row(y)[x]) - row.gain * f32::from(reference.row(y)[x]) - offset;
        let noise =
            Survey::of(frame.size(), |x, y| (!step.is_excluded(x, y)).then(|| (source(x, y).abs() + 0.5) as u8))
                .noise();
        (DEVIATIONS * noise).max(CONTRAST_SHARE * row.gain * step.tones.span).max(LEAST_THRESHOLD)
    }
}

fn rules(row: RowFit, black: f32, threshold: f32, tolerance: f32) -> SourceRules {
    let source_value = |levels: f32| (levels * f32::from(1u8 << SOURCE_BITS)).round().clamp(-16_000.0, 16_000.0) as i16;
    let neutral = 128.0 * (1.0 - row.gain);
    SourceRules {
        gain: (row.gain * f32::from(1u16 << GAIN_BITS)) as i16,
        offsets: [row.offset + black * (1.0 - row.gain), neutral, neutral].map(source_value),
        threshold: source_value(threshold * tolerance),
        per_spread: source_value(SPAN_SHARE * tolerance * row.gain.min(1.0)).min(127),
    }
}

impl Model for Ica {
    fn classify(&mut self, picture: &Picture, _: &Rates, step: &mut Step, raw: &mut Raw) -> Result<(), ModelError> {
        self.follow(picture, step);
        let rules = rules(self.row, picture.range().black().into(), self.threshold(picture, step), step.tolerance);
        step.laps.lap("estimate");
        let (view, spreads, level) = (self.reference.picture.view(), self.reference.spread_plane(), step.level());
        let words = raw.foreground.words_per_row();
        step.workers.for_each_row(raw.foreground.words_mut().chunks_mut(words).enumerate(), |(y, row)| {
            dispatch!(level, simd => kernel::detect(simd, [picture.row(y), view.row(y)], spreads.row(y), &rules, row));
        });
        raw.foreground.clear_padding();
        Ok(())
    }

    fn learn(&mut self, picture: &Picture, rates: &Rates, step: &Step) {
        if let Some((training, spans)) = &mut self.training {
            if training.offer(picture, step.seconds) {
                training.fit(step.workers, spans, &mut self.reference);
                self.refer(step);
            }
            self.training.take_if(|(training, _)| training.is_done());
            return;
        }
        self.stale_for =
            if self.row.misfit > STALE_FIT { (self.stale_for + step.seconds).min(STALE_SECONDS) } else { 0.0 };
        if let Some((given, thumbnail, is_in_use @ false)) = self.given.as_mut().filter(|_| self.estimated.0 == 0.0)
            && RowFit::with_gain(1.0, thumbnail, &self.thumbnails[1], &mut self.scratch)
                .is_as_good_as(self.row, GOOD_FIT)
        {
            self.reference.picture.copy_from(&given.view());
            *is_in_use = true;
        } else if self.stale_for == STALE_SECONDS && rates.held.share() < EMPTY_SHARE {
            let (mut objects, height) = (rates.held.clone(), picture.size().height);
            Cleaner::new(picture.size()).dilate(step.level(), &mut objects, height.div_ceil(60));
            self.row.apply(&mut self.reference.picture);
            self.reference.picture.copy_outside(picture, &objects, 1, 0..height);
            self.given.iter_mut().for_each(|(.., is_in_use)| *is_in_use = false);
            self.stale_for = 0.0;
        } else if let Some(absorbed) = rates.absorbed() {
            return self.reference.picture.copy_inside(picture, absorbed);
        } else {
            return;
        }
        self.refer(step);
    }

    fn relight(&mut self, lit: &Picture, _: bool, step: &Step) {
        self.reference.picture.copy_from(lit);
        self.refer(step);
        self.given.iter_mut().for_each(|(.., is_in_use)| *is_in_use = false);
        self.training.iter_mut().for_each(|(training, _)| training.interrupt());
    }

    fn background(&self) -> &Background {
        &self.reference
    }

    fn is_learning(&self) -> bool {
        self.training.is_some()
    }

    fn manner(&self) -> Manner {
        Manner::Cleaned { stay_seconds: self.given.is_none().then_some(STAY_SECONDS) }
    }

    fn state_bytes(&self) -> usize {
        let training = self.training.as_ref().map_or(0, |(training, spans)| training.bytes() + spans.bytes());
        self.reference.bytes() + self.given.as_ref().map_or(0, |(picture, ..)| picture.bytes()) + training
    }
}
