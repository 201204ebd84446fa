//! From evidence to objects, and from objects back to what is learned.

use fearless_simd::Level;

use super::evidence::Evidence;
use super::history::{History, Rates};
use super::shadow::ShadowFinder;
use super::views::{self, Scratch, Views};
use super::{faint, ghost, glare, judge, trim};
use crate::frame::{BitMask, Picture};
use crate::mask::{Blobs, Cleaner};
use crate::model::mixture::{Mixture, Tuning};
use crate::model::{Background, Model, ModelError, Segmentation, Step};
use crate::raster::{Raster, cells, zeros};

/// Learning lasts this long, and at least this many frames.
const LEARNING_SECONDS: f32 = 1.5;
const LEARNING_FRAMES: u32 = 5;
/// It lasts longer when leaves or water take up this share of the picture.
const RESTLESS_LEARNING_SECONDS: f32 = 4.0;
const RESTLESS_SHARE: f32 = 0.04;
const MEMORY_SECONDS: f32 = 6.0;
/// The memory under the mask: where something sways, and elsewhere.
const SWAY_SECONDS: f32 = 6.0;
const HELD_SECONDS: f32 = 600.0;
/// A young model learns faster, as if its memory were its age plus this. Objects never share in that: whoever is
/// in view at the start would pass for a restless background.
const HEAD_START_SECONDS: f32 = 0.5;
/// An object joins the background after standing still for this long.
const FORGET_SECONDS: f32 = 60.0;
/// A background that was only glimpsed was probably something passing, and gives way to whatever stands still briefly.
const GLIMPSE_SECONDS: f32 = 0.1;
const REPLACE_SECONDS: f32 = 0.3;
/// A blob is tested for a ghost after standing still for this long.
const GHOST_SECONDS: f32 = 0.4;

const MIXTURE_SECONDS: f32 = 20.0;
/// The mixture's share of a cell's score.
const MIXTURE_VOTE: f32 = 0.2;
/// The score that makes a cell foreground, and how much less keeps it so in the next frame.
const THRESHOLD: f32 = 0.5;
const HYSTERESIS: f32 = 0.1;

/// In cells: how deep a halo can be, the gaps that are closed, and the margin around objects that is not learned.
const HALO_RADIUS: usize = 3;
const CLOSING_RADIUS: usize = 3;
const MARGIN_RADIUS: usize = 3;
/// A hole over this share of the picture is a real gap.
const HOLE_SHARE: f32 = 0.02;

pub struct Detector {
    views: Views,
    evidence: Evidence,
    mixture: Mixture,
    history: History,
    shadows: ShadowFinder,
    cleaner: Cleaner,
    blobs: Blobs,
    faint_blobs: Blobs,
    score: Raster,
    scratch: Scratch,
    /// What is kept out of the background: the objects and their hard shadows, with a margin.
    held: BitMask,
    /// What joins the background on this frame.
    absorbed: BitMask,
    spare: [BitMask; 2],
    /// Stream seconds and frames learned. Both stop counting once they no longer matter.
    age: f32,
    frames: u32,
    /// Stream seconds since the start or the last change of scene.
    in_this_light: f32,
}

impl Detector {
    pub fn new(first: &Picture) -> Self {
        let size = first.size();
        Self {
            views: Views::new(first),
            evidence: Evidence::new(size),
            mixture: Mixture::new(first, 3),
            history: History::new(size),
            shadows: ShadowFinder::new(size),
            cleaner: Cleaner::new(size),
            blobs: Blobs::default(),
            faint_blobs: Blobs::default(),
            score: Raster::new(size),
            scratch: Scratch::new(size),
            held: BitMask::new(size),
            absorbed: BitMask::new(size),
            spare: [size; 2].map(BitMask::new),
            age: 0.0,
            frames: 0,
            in_this_light: 0.0,
        }
    }

    /// Marks the cells that are unlike the background.
    fn detect(&mut self, picture: &Picture, step: &mut Step, out: &mut Segmentation) {
        let (level, [unlike, _]) = (step.workers.level(), &mut self.spare);
        let tuning = Tuning {
            rate: if step.learn || out.learning { step.seconds / self.age } else { 0.0 },
            held_share: if self.age < LEARNING_SECONDS { 1.0 } else { 0.05 },
            deviations: 3.0 * step.tolerance,
            min_deviation: 4.0 * self.views.contrast,
        };
        self.mixture.apply(picture, &self.held, &tuning, step.workers, [unlike, &mut out.shadow]);
        step.laps.lap("mixture");

        self.evidence.measure(level, &self.views, &self.history.cover, &mut self.scratch);
        self.evidence.weigh(level, &self.views, step.tolerance, &mut self.scratch, &mut self.score);
        let [votes, ..] = &mut self.scratch.full;
        votes.fill(0.0);
        votes.paint(unlike, 1.0);
        votes.paint(&out.shadow, 0.3);
        cells!(level, [self.score], [*votes], |[score], [vote]| [score + MIXTURE_VOTE * (vote - score)]);
        self.score.blur(level, votes, &[1]);
        // The last mask says less the older it is.
        self.score.threshold(level, THRESHOLD - HYSTERESIS * (1.0 - step.seconds * 4.0).max(0.0), unlike);
        unlike.intersect(&out.foreground);
        self.score.threshold(level, THRESHOLD, &mut out.foreground);
        out.foreground.add(unlike);
    }

    /// Takes halos, hard shadows and clutter out of the mask, and leaves the shadows in `held`.
    fn keep_objects(&mut self, step: &Step, out: &mut Segmentation) {
        let level = step.workers.level();
        let (mask, shadows, [solid, core]) = (&mut out.foreground, &mut self.held, &mut self.spare);
        trim::classify(level, &self.views, &self.evidence, &mut self.scratch, [solid, shadows]);
        core.copy_from(mask);
        self.cleaner.erode(core, HALO_RADIUS);
        mask.intersect(solid);
        mask.add(core);
        self.cleaner.despeckle(mask);

        self.cleaner.despeckle(shadows);
        self.shadows.narrow(shadows, mask);

        mask.remove(shadows);
        out.shadow.add(shadows);
        self.cleaner.despeckle(mask);
        self.cleaner.close(mask, 1);

        self.blobs.label(mask);
        self.shadows.remove_scraps(&self.blobs, shadows, mask);
        judge::keep_objects(&self.blobs, &self.evidence.coarse_total, &self.history, step.tolerance, mask);

        judge::mark_boughs(&self.blobs, &mut self.history, core);
        let faint = core;
        self.evidence.mark_faint(level, self.views.contrast, step.tolerance, &mut self.scratch, faint);
        faint.intersect(solid);
        faint.add(mask);
        self.cleaner.despeckle(faint);
        self.cleaner.close(faint, 1);
        self.faint_blobs.label(faint);
        faint::add_figures(&self.faint_blobs, &self.evidence.coarse_total, &self.history.arrived, mask);
        self.history.arrived.paint_halved(mask, 1.0);
    }

    /// Takes ghosts, and objects that have stood for long, out of `mask` and into the background.
    fn absorb_still(&mut self, level: Level, mask: &mut BitMask) {
        let ([still, gone], [seconds, ..]) = (&mut self.spare, &mut self.scratch.full);
        let [overdue, ..] = &mut self.scratch.half;
        cells!(level, [overdue], [self.history.still, self.history.support], |_, [still, support]| {
            [still - if support < GLIMPSE_SECONDS { REPLACE_SECONDS } else { FORGET_SECONDS }]
        });
        seconds.double(level, overdue);
        seconds.threshold(level, 0.0, gone);
        gone.intersect(mask);
        seconds.double(level, &self.history.still);
        seconds.threshold(level, GHOST_SECONDS, still);
        still.intersect(mask);
        self.cleaner.despeckle(still);
        self.blobs.label(still);
        ghost::find(&self.views, &self.history, &self.blobs, [still, mask], gone);
        mask.remove(gone);
        self.cleaner.dilate(gone, 2);
        gone.remove(mask);
        self.absorbed.add(gone);
    }

    fn learn(&mut self, picture: &Picture, step: &Step, out: &Segmentation) {
        let level = step.workers.level();
        self.held.add(&out.foreground);
        self.cleaner.dilate(&mut self.held, MARGIN_RADIUS);
        self.history.cover(&self.held);
        self.history.support.paint_halved(&self.absorbed, 0.0);
        let seconds = if step.learn || out.learning { step.seconds } else { 0.0 };
        let free = (seconds / (self.in_this_light + HEAD_START_SECONDS).min(MEMORY_SECONDS)).min(0.5);
        let rates = Rates { free, swaying: seconds / SWAY_SECONDS, held: seconds / HELD_SECONDS };
        let ([fine, ..], [rate, ..]) = (&mut self.scratch.full, &mut self.scratch.half);
        self.history.usual_rate(level, rates, rate);
        self.evidence.learn(level, &self.views, rate, fine);
        self.history.background_rate(level, rates, rate);
        self.views.learn(level, picture, rate, &self.absorbed, fine);
    }
}

impl Model for Detector {
    fn segment(&mut self, picture: &Picture, step: &mut Step, out: &mut Segmentation) -> Result<(), ModelError> {
        let level = step.workers.level();
        self.views.take(level, picture, &mut self.scratch);
        if self.frames == 0 {
            self.history.start(&self.views);
        }
        // Only an adopted background has this age in so few frames.
        let is_new = self.age < LEARNING_SECONDS || (self.frames < LEARNING_FRAMES && self.age < MIXTURE_SECONDS);
        out.learning = is_new
            || (out.learning
                && self.age < RESTLESS_LEARNING_SECONDS
                && self.evidence.restless_share(self.views.contrast) > RESTLESS_SHARE);
        self.age = (self.age + step.seconds).min(MIXTURE_SECONDS);
        self.in_this_light = (self.in_this_light + step.seconds).min(MEMORY_SECONDS);
        if out.scene_change.is_some() {
            self.in_this_light = 0.0;
            self.history.doubt(level);
        }
        self.frames = (self.frames + 1).min(LEARNING_FRAMES);
        step.laps.lap("evidence");
        self.detect(picture, step, out);
        self.history.observe(level, &self.views, &self.evidence, step.seconds);
        step.laps.lap("evidence");

        self.keep_objects(step, out);
        let (mask, [lit, region]) = (&mut out.foreground, &mut self.spare);
        self.absorbed.clear();
        let noise = self.evidence.luma.floor;
        glare::absorb(&mut self.views, noise, &self.blobs, &mut self.cleaner, [lit, region, &mut self.absorbed]);
        mask.remove(&self.absorbed);
        if step.learn {
            self.absorb_still(level, mask);
        }
        self.cleaner.close(mask, CLOSING_RADIUS);
        self.cleaner.fill_holes(mask, (mask.size().area() as f32 * HOLE_SHARE) as u32);
        out.shadow.remove(mask);
        step.laps.lap("objects");

        self.learn(picture, step, out);
        step.laps.lap("learning");
        Ok(())
    }

    fn background(&self, out: &mut Background) {
        let (level, zeros) = (Level::new(), zeros(out.picture.view().range()));
        for ((raster, bytes), zero) in self.views.background.iter().zip(out.picture.planes_mut()).zip(zeros) {
            raster.store(level, bytes, 1.0, zero);
        }
        self.evidence.luma.usual.store(level, &mut out.spread, Background::SPREAD_PER_LEVEL, 0.0);
    }

    fn adopt(&mut self, background: &Background) {
        let (level, picture) = (Level::new(), background.picture.view());
        views::load(level, &picture, &mut self.views.background);
        self.mixture.adopt(&picture, Some(&background.spread));
        // Later backgrounds are this one in another light, and what is usual is known better here.
        if self.frames == 0 {
            let usual = &mut self.evidence.luma.usual;
            usual.load(level, background.spread_plane(), 0.0);
            cells!(level, [usual], [], |[spread], []| [spread / Background::SPREAD_PER_LEVEL]);
            self.evidence.follow_luma(level);
            (self.age, self.in_this_light) = (MIXTURE_SECONDS, 2.0);
        }
    }

    fn state_bytes(&self) -> usize {
        let rasters = self.views.rasters().chain(self.evidence.rasters()).chain(self.history.rasters());
        self.mixture.bytes()
            + rasters.chain(self.scratch.rasters()).chain([&self.score]).map(Raster::bytes).sum::<usize>()
    }
}
