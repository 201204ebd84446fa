//! From a model's raw foreground to clean blobs at the camera's size, and back to what the model may learn.

use super::stillness::Stillness;
use super::{Blob, Blobs, Cleaner, Placement, Scores};
use crate::frame::{BitMask, Picture, Plane, Size};
use crate::step::Step;

/// A scored blob is dropped under this share of the picture, or under this confidence.
const LEAST_AREA: f32 = 0.000_2;
const LEAST_CONFIDENCE: f32 = 0.05;
/// Learning goes on under a blob that is less sure, or a mistake would keep itself alive. One that was held on the
/// frame before needs this much less.
const HELD_CONFIDENCE: f32 = 0.6;
const KEPT_CONFIDENCE: f32 = 0.2;
/// In cells: the margin around scored objects that is not learned, since their shadows begin there.
const MARGIN: usize = 3;
/// A background that is handed over counts as seen for this long.
const GIVEN_SUPPORT_SECONDS: f32 = 2.0;

/// What a model makes of the working picture.
pub struct Raw {
    pub foreground: BitMask,
    pub shadow: BitMask,
    /// From a model that judges shapes, whose foreground needs no morphology.
    pub scores: Option<Scores>,
}

/// The map of learning rates: next to none where `held`, at once where `absorbed`, and the model's own elsewhere.
pub struct Rates {
    pub held: BitMask,
    absorbed: BitMask,
    absorbs: bool,
    stillness: Stillness,
}

impl Rates {
    pub fn absorbed(&self) -> Option<&BitMask> {
        self.absorbs.then_some(&self.absorbed)
    }

    /// The seconds for which the background has been seen at a pixel.
    pub fn support(&self, x: usize, y: usize) -> f32 {
        self.stillness.support(x, y)
    }
}

/// The masks of a frame.
#[derive(Clone, Debug, Default)]
pub struct Segmentation {
    pub foreground: BitMask,
    /// Cast shadows, which are never also foreground.
    pub shadow: BitMask,
    /// The model has not seen enough yet, so an empty mask does not mean that all is clear.
    pub learning: bool,
}

impl Segmentation {
    pub fn new(size: Size) -> Self {
        Self { foreground: BitMask::new(size), shadow: BitMask::new(size), learning: true }
    }
}

/// How one model's masks are treated.
#[derive(Clone, Copy, Debug)]
pub enum Manner {
    #[cfg_attr(not(feature = "full"), expect(dead_code, reason = "only OpenCV's models want it"))]
    Untouched,
    /// An object joins the background after standing still for this long. With `None`, nothing ever does.
    Cleaned { stay_seconds: Option<f32> },
}

pub struct Masking {
    pub raw: Raw,
    pub rates: Rates,
    /// Of the last frame.
    pub placement: Placement,
    blobs: Blobs,
    confidences: Vec<f32>,
    manner: Manner,
    cleaner: Cleaner,
}

impl Masking {
    /// For working pictures of `size`. `is_given` tells a background that was handed over from a first frame.
    pub fn new(size: Size, manner: Manner, is_given: bool) -> Self {
        let [foreground, shadow, held, absorbed] = [size; 4].map(BitMask::new);
        let stillness = Stillness::new(size, if is_given { GIVEN_SUPPORT_SECONDS } else { 0.0 });
        Self {
            raw: Raw { foreground, shadow, scores: None },
            rates: Rates { held, absorbed, absorbs: false, stillness },
            placement: Placement::SAME,
            blobs: Blobs::default(),
            confidences: Vec::new(),
            manner,
            cleaner: Cleaner::new(size),
        }
    }

    /// Those of the camera-sized foreground, and for a model with scores how sure each is, from 0 to 1.
    pub fn blobs(&self) -> (&Blobs, &[f32]) {
        (&self.blobs, &self.confidences)
    }

    pub fn forget_blobs(&mut self) {
        (self.blobs, self.confidences) = Default::default();
    }

    /// Cleans the raw foreground, takes out what joins the background, and sets the rates. `pictures` are the working
    /// picture and its background, and `tracked` the boxes of the objects so far.
    pub fn clean(
        &mut self,
        pictures: [&Picture; 2],
        tracked: impl Iterator<Item = Blob>,
        has_light_jumped: bool,
        step: &mut Step,
    ) {
        let Manner::Cleaned { stay_seconds } = self.manner else { return };
        let (Raw { foreground, scores, .. }, rates) = (&mut self.raw, &mut self.rates);
        if let Some(scores) = scores {
            let least_area = foreground.size().area() as f32 * LEAST_AREA * step.tolerance * step.tolerance;
            self.blobs.label(foreground);
            scores.confidences(&self.blobs, Placement::SAME, &mut self.confidences);
            self.blobs.fill(foreground, false, |index| {
                self.blobs.blobs()[index].area as f32 <= least_area || self.confidences[index] < LEAST_CONFIDENCE
            });
        } else {
            self.cleaner.clean(step.level(), foreground);
        }
        step.laps.lap("clean-up");
        if has_light_jumped {
            rates.stillness.doubt();
        }
        rates.absorbs = rates.stillness.observe(pictures[0], foreground, step)
            && step.learn
            && stay_seconds
                .is_some_and(|stay| rates.stillness.absorb(pictures, tracked, stay, step, &mut rates.absorbed));
        rates.absorbed().into_iter().for_each(|absorbed| foreground.remove(absorbed));
        self.hold(step);
        step.laps.lap("stillness");
    }

    /// Keeps the model from learning under the objects. Where it scores them, only under those that it is sure of.
    fn hold(&mut self, step: &Step) {
        let (Raw { foreground, scores, .. }, held) = (&self.raw, &mut self.rates.held);
        if scores.is_none() {
            return held.copy_from(foreground);
        }
        let mut sureness = self.confidences.clone();
        for run in self.blobs.runs() {
            let share = held.count_in(run.y(), run.columns()) as f32 / self.blobs.blobs()[run.blob()].area as f32;
            sureness[run.blob()] += KEPT_CONFIDENCE * share;
        }
        held.copy_from(foreground);
        self.blobs.fill(held, false, |index| sureness[index] < HELD_CONFIDENCE);
        self.cleaner.dilate(step.level(), held, MARGIN);
    }

    /// Writes the masks at the camera's size, without the `excluded` pixels, and finds their blobs. If that is larger
    /// than the working picture, `pixels` are the luma of its frame and its background.
    pub fn publish(
        &mut self,
        placement: Placement,
        pixels: Option<[Plane; 2]>,
        excluded: Option<&BitMask>,
        step: &Step,
        out: &mut Segmentation,
    ) {
        let Raw { foreground, shadow, scores } = &self.raw;
        self.placement = placement;
        placement.enlarge(foreground, &mut out.foreground);
        placement.enlarge(shadow, &mut out.shadow);
        if let Some((scores, pixels)) = scores.as_ref().zip(pixels) {
            scores.refine(foreground, placement, pixels, step.tones.contrast, &mut out.foreground);
        }
        out.shadow.remove(&out.foreground);
        if let Some(excluded) = excluded {
            out.foreground.remove(excluded);
            out.shadow.remove(excluded);
        }
        self.blobs.label(&out.foreground);
        if let Some(scores) = scores {
            scores.confidences(&self.blobs, placement, &mut self.confidences);
        }
    }

    pub fn bytes(&self) -> usize {
        5 * size_of_val(self.raw.foreground.words()) + self.rates.stillness.bytes()
    }
}
