//! What has happened lately at each place, and which foreground has therefore become background.
//!
//! The maps follow W4's support maps (Haritaoglu, Harwood and Davis, PAMI 2000), but count seconds on coarse cells.

use super::{Blob, Blobs, Cleaner, ghost};
use crate::frame::{BitMask, Picture, Shrinker, Size};
use crate::raster::{Raster, cells, max, min};
use crate::step::Step;

const MOST_CELLS: usize = 36_000;
/// Faster cameras have frames left out.
const SAMPLE_SECONDS: f32 = 0.14;
/// A frame is compared with the mean of about this long before it.
const RECENT_SECONDS: f32 = 0.3;
/// A cell has moved when it changed by this many times what it usually does, plus a least change at full contrast.
const MOVE_TIMES: f32 = 3.0;
const MOVE_LEAST: f32 = 5.0;
const USUAL_SECONDS: f32 = 3.0;
/// A background that was only glimpsed was probably something passing, and gives way to whatever stands still briefly.
const GLIMPSE_SECONDS: f32 = 0.1;
/// After this long still, foreground replaces such a background, or is tested for a ghost.
const BRIEF_SECONDS: f32 = 0.3;
/// Lamps warm up and exposure adapts, so for this long after a switch the background still counts as only glimpsed.
const DOUBT_SECONDS: f32 = 2.0;
/// A blob has come to stay when this share of it has been still for the model's time.
const STAYING_SHARE: f32 = 0.9;
/// What keeps moving in one place, like a fountain, joins the background after this long.
const LONGEST_SECONDS: f32 = 240.0;

pub struct Stillness {
    shrinker: Shrinker,
    now: Raster,
    recent: Raster,
    usual: Raster,
    /// 1 under the foreground.
    cover: Raster,
    /// Seconds since the cell last moved. Outside the foreground, at most 1.
    still: Raster,
    /// Seconds for which it has been background in all, and foreground on end.
    support: Raster,
    covered: Raster,
    /// Stream seconds since the last sample, since the first, and of doubt left.
    unsampled: f32,
    age: f32,
    doubt: f32,
    /// The foreground, what is still in it, and what goes into the background.
    masks: [BitMask; 3],
    cleaner: Cleaner,
    blobs: Blobs,
}

impl Stillness {
    /// `support` is the seconds for which the background has been seen so far.
    pub fn new(size: Size, support: f32) -> Self {
        let shrinker = Shrinker::new(2 * Shrinker::to_fit(size.chroma(), MOST_CELLS).factor()).sampling(2);
        let size = size.in_cells(shrinker.factor());
        let [now, recent, cover, still, covered] = [size; 5].map(Raster::new);
        let [usual, support] = [1.0, support].map(|value| Raster::filled(size, value));
        let (masks, cleaner, blobs) = ([size; 3].map(BitMask::new), Cleaner::new(size), Blobs::default());
        let [unsampled, age, doubt] = [0.0; 3];
        Self {
            shrinker,
            now,
            recent,
            usual,
            cover,
            still,
            support,
            covered,
            unsampled,
            age,
            doubt,
            masks,
            cleaner,
            blobs,
        }
    }

    /// The seconds for which the background has been seen at a pixel.
    pub fn support(&self, x: usize, y: usize) -> f32 {
        self.support.get(x / self.shrinker.factor(), y / self.shrinker.factor())
    }

    /// The light has jumped, so the background is a single frame again: what came with it and stands still is light.
    pub fn doubt(&mut self) {
        self.doubt = DOUBT_SECONDS;
        self.support.fill(0.0);
    }

    /// Takes in a frame, if one is due.
    pub fn observe(&mut self, picture: &Picture, foreground: &BitMask, step: &Step) -> bool {
        self.unsampled += step.seconds;
        if self.unsampled < SAMPLE_SECONDS && self.age > 0.0 {
            return false;
        }
        let (level, seconds, [mask, ..]) = (step.level(), std::mem::take(&mut self.unsampled), &mut self.masks);
        self.shrinker.shrink_plane(level, picture.luma(), self.now.rows_mut(), f32::from);
        mask.resample_from(foreground);
        self.cover.fill(0.0);
        self.cover.paint(mask, 1.0);
        let follow = if self.age == 0.0 { 1.0 } else { seconds / (seconds + RECENT_SECONDS) };
        (self.age, self.doubt) = ((self.age + seconds).min(USUAL_SECONDS), (self.doubt - seconds).max(0.0));
        let (rate, least) = (0.5 * seconds / self.age, MOVE_LEAST * step.tones.contrast);
        let seen = if self.doubt > 0.0 { 0.0 } else { seconds };
        cells!(
            level,
            [self.recent, self.usual, self.still, self.support, self.covered],
            [self.now, self.cover],
            |[recent, usual, still, support, covered], [now, cover]| {
                let (change, limit) = ((now - recent).abs(), MOVE_TIMES * usual + least);
                // The small terms keep what decays towards zero from becoming a slow subnormal number.
                [
                    recent + follow * (now - recent + 1e-6),
                    usual + (1.0 - cover) * rate * (min(change, limit) + 1e-3 - usual),
                    if change > limit { 0.0 } else { min(still + seconds, max(LONGEST_SECONDS * cover, 1.0)) },
                    min(support + (1.0 - cover) * seen, LONGEST_SECONDS),
                    min(covered + seconds, 2.0 * LONGEST_SECONDS) * cover,
                ]
            }
        );
        true
    }

    /// Sets `absorbed` to the ghosts, and to what has stood for `stay_seconds`. Returns whether there is any.
    /// `tracked` are the boxes of known objects, which a doubted background does not take in.
    pub fn absorb(
        &mut self,
        pictures: [&Picture; 2],
        tracked: impl Iterator<Item = Blob>,
        stay_seconds: f32,
        step: &Step,
        absorbed: &mut BitMask,
    ) -> bool {
        let (cell, [mask, still, gone]) = (self.shrinker.factor(), &mut self.masks);
        still.clear();
        gone.clear();
        for y in 0..mask.size().height {
            for x in mask.runs(y).flatten().filter(|&x| self.still.get(x, y) > BRIEF_SECONDS) {
                still.set(x, y, true);
                gone.set(x, y, self.support.get(x, y) < GLIMPSE_SECONDS);
            }
        }
        for object in tracked {
            let span = |from: u32, length: u32, side: usize| {
                (from as usize / cell).min(side)..((from + length) as usize).div_ceil(cell).min(side)
            };
            let Size { width, height } = gone.size();
            span(object.y, object.height, height)
                .for_each(|y| gone.fill(y, span(object.x, object.width, width), false));
        }
        self.blobs.label(mask);
        let mut staying = vec![0.0; self.blobs.blobs().len()];
        for run in self.blobs.runs() {
            for x in run.columns() {
                let has_stayed =
                    self.still.get(x, run.y()) >= stay_seconds || self.covered.get(x, run.y()) > LONGEST_SECONDS;
                staying[run.blob()] += f32::from(has_stayed);
            }
        }
        self.blobs.fill(gone, true, |index| staying[index] > STAYING_SHARE * self.blobs.blobs()[index].area as f32);
        self.cleaner.despeckle(still);
        self.blobs.label(still);
        let scene = ghost::Scenery {
            pictures,
            cell,
            contrast: step.tones.contrast,
            still: &self.still,
            support: &self.support,
        };
        scene.mark_ghosts(&self.blobs, [still, mask], gone);
        if gone.count() == 0 {
            return false;
        }
        // A faint rim would stay behind as a ring.
        mask.remove(gone);
        self.cleaner.dilate(step.level(), gone, 1);
        gone.remove(mask);
        self.support.paint(gone, 0.0);
        absorbed.resample_from(gone);
        true
    }

    pub fn bytes(&self) -> usize {
        7 * self.now.bytes()
    }
}
