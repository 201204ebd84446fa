//! A frame beside the background and the frame before, all as thumbnails, and what they say about the light.

use fearless_simd::Level;

use super::edges::{self, Agreement};
use super::light::Light;
use super::tone::Pair;
use super::watch::{Evidence, Loss};
use crate::frame::{BitMask, Picture, Size};
use crate::mask::Cleaner;
use crate::raster::{Colour, Raster, Thumbnailer, cells, max};
use crate::step::Step;

/// A tone curve is fitted once this share of the free cells has changed.
const GLOBAL_SHARE: f32 = 0.3;
/// A cell is explained when less than this share of its change is left. A local light must explain this share of
/// the cells that it changes.
const UNEXPLAINED_REST: f32 = 0.4;
const EXPLAINED_SHARE: f32 = 0.7;
/// The view is lost when this share of the thumbnail is unexplained, which is about 80 % of the pixels: some cells of
/// any two views have the same mean. It still shows while this share of it is unchanged.
const LOST_SHARE: f32 = 0.65;
const OLD_VIEW_SHARE: f32 = 0.12;
const LEAST_FREE: f32 = 0.1;

pub struct Thumbnails {
    thumbnailer: Thumbnailer,
    pub reference: Colour,
    frame: Colour,
    previous: Colour,
    lit: Colour,
    /// 1 for the cells outside the excluded areas, and for those of them that are away from objects.
    watched: Raster,
    free: Raster,
    share_free: f32,
    /// How far the frame is from the reference, and from that in the fitted light. The eye just notices 1.
    changed: Raster,
    rest: Raster,
    /// The same from the frame before.
    moved: Raster,
    spare: Raster,
    /// At twice the size of a thumbnail.
    marks: (BitMask, Cleaner),
    /// The change from the reference to the frame.
    pub light: Light,
}

impl Thumbnails {
    pub fn new(level: Level, background: &Picture) -> Self {
        let mut thumbnailer = Thumbnailer::new(background.size());
        let mut reference = thumbnailer.blank();
        thumbnailer.make(level, background, &mut reference);
        let ([frame, previous, lit], size) = ([(); 3].map(|()| reference.clone()), reference[0].size());
        let [watched, free, changed, rest, moved, spare] = [size; 6].map(Raster::new);
        let twice = Size::new(2 * size.width, 2 * size.height);
        let (marks, light) =
            ((BitMask::new(twice), Cleaner::new(twice)), Light::new(size, thumbnailer.cell(), background.range()));
        let share_free = 1.0;
        Self {
            thumbnailer,
            reference,
            frame,
            previous,
            lit,
            watched,
            free,
            share_free,
            changed,
            rest,
            moved,
            spare,
            marks,
            light,
        }
    }

    /// Takes in the next frame, and the objects of the one before.
    pub fn look(&mut self, picture: &Picture, objects: &BitMask, step: &Step) {
        let (level, (marks, cleaner)) = (step.level(), &mut self.marks);
        std::mem::swap(&mut self.frame, &mut self.previous);
        self.thumbnailer.make(level, picture, &mut self.frame);
        let mut set_aside = |mask: &BitMask, cells: &mut Raster| {
            marks.resample_from(mask);
            cleaner.dilate(level, marks, 1);
            cells.paint(marks, 0.0);
        };
        self.watched.fill(1.0);
        step.excluded.into_iter().for_each(|excluded| set_aside(excluded, &mut self.watched));
        self.free.copy_from(&self.watched);
        set_aside(objects, &mut self.free);
        self.share_free = share_over(&self.free, 0.0, &self.watched);
        // A mask that holds nearly everything may be a change of light that was missed, and must not hide it for good.
        if self.share_free < LEAST_FREE {
            self.free.copy_from(&self.watched);
        }
        compare(level, [&self.reference, &self.frame], &mut self.changed);
    }

    pub fn refer_to(&mut self, level: Level, background: &Picture) {
        self.thumbnailer.make(level, background, &mut self.reference);
        compare(level, [&self.reference, &self.frame], &mut self.changed);
    }

    /// The share of the free cells that differ noticeably from the reference.
    pub fn share_changed(&self) -> f32 {
        share_over(&self.changed, 1.0, &self.free)
    }

    /// How far the frame is from the light of `earlier`, a former reference, if it is in that light.
    pub fn distance_to(&mut self, level: Level, earlier: &Colour) -> Option<f32> {
        compare(level, [earlier, &self.frame], &mut self.spare);
        let [distance, from_reference] = [&self.spare, &self.changed].map(|cells| share_over(cells, 1.5, &self.free));
        (distance < (0.5 * from_reference).min(0.25)).then_some(distance)
    }

    /// Sets `mask` to the pixels of the cells that changed since the last frame.
    pub fn mark_moving(&self, level: Level, mask: &mut BitMask) {
        let (size, cell) = (self.moved.size(), self.thumbnailer.cell());
        let mut cells = BitMask::new(size);
        self.moved.threshold(level, 1.5, &mut cells);
        mask.project(&cells, Size::new(size.width * cell, size.height * cell), [0, 0]);
    }

    /// Fits the light, and says how well that accounts for the frame.
    pub fn explain(&mut self, level: Level) -> Evidence {
        let [was, is] = [&self.reference, &self.frame].map(|colour| self.colourfulness(colour));
        let [then, before, now] =
            [&self.reference, &self.previous, &self.frame].map(|colour| self.mean(&colour[0], |luma| luma));
        let mut infrared = was.min(is) < 0.6 && was.max(is) > 1.5 && then.min(now) > 12.0;
        let global = infrared || self.share_changed() > GLOBAL_SHARE;
        self.fit(level, global, infrared);
        compare(level, [&self.previous, &self.frame], &mut self.moved);
        cells!(level, [self.spare], [self.moved, self.rest], |_, [moved, rest]| [moved - max(1.5, 2.0 * rest)]);
        let mut evidence = Evidence {
            is_crowded: self.share_free < 0.5,
            moving: [1.0, 1.5].map(|times| share_over(&self.moved, times, &self.watched)),
            changed_much: share_over(&self.changed, 1.5, &self.free),
            jumping: share_over(&self.spare, 0.0, &self.watched),
            ..Evidence::default()
        };
        // A curve can always flatten the reference into something near a large object. Light keeps the edges.
        let missed = share_over(&self.rest, 1.0, &self.free);
        let is_explained = |x, y| self.free.get(x, y) > 0.0 && self.rest.get(x, y) < 1.5;
        if global && missed > 0.1 && (missed > 0.6 || !self.keeps_edges(is_explained)) {
            self.light.reset();
            evidence.unexplained = share_over(&self.changed, 1.0, &self.watched);
            infrared &= evidence.unexplained > 0.5;
        } else {
            evidence.unexplained = if infrared { 0.0 } else { share_over(&self.rest, 1.0, &self.watched) };
            compare(level, [&self.reference, &self.lit], &mut self.spare);
            evidence.switched = share_over(&self.spare, 2.5, &self.watched);
            // Fields also bend towards objects and their shadows, but then explain little of what they change.
            let lifted = share_over(&self.spare, 1.0, &self.free);
            cells!(level, [self.spare], [self.rest], |[lift], [rest]| [lift - max(1.0, rest / UNEXPLAINED_REST)]);
            let explained = share_over(&self.spare, 0.0, &self.free);
            if explained > (if global { 0.5 } else { EXPLAINED_SHARE }) * lifted {
                evidence.relit = explained * share_over(&self.free, 0.0, &self.watched);
            }
        }
        let ratio = |other: f32| (other.max(now).max(0.0) + 10.0) / (other.min(now).max(0.0) + 10.0);
        let loss = (evidence.unexplained > LOST_SHARE && !self.old_view_shows()).then(|| Loss {
            keeps_edges: self.keeps_edges(|x, y| self.watched.get(x, y) > 0.0),
            brightness_ratios: [then, before].map(ratio),
        });
        Evidence { infrared, loss, ..evidence }
    }

    /// Leaves what the best light does not explain in `rest`.
    fn fit(&mut self, level: Level, global: bool, infrared: bool) {
        let Self { reference, frame, free, lit, rest, spare, .. } = self;
        let mut fit_fields = |light: &mut Light, rest: &mut Raster| {
            light.fit_fields(level, [reference, frame], free, lit);
            compare(level, [lit, frame], rest);
            rest.values().zip(free.values()).map(|(rest, free)| free * rest.min(2.0)).sum::<f32>()
        };
        self.light.reset();
        let error = fit_fields(&mut self.light, rest);
        if global {
            let mut toned = self.light.clone();
            let pairs = Pair::all(reference, frame).zip(free.values()).filter(|(_, free)| *free > 0.0);
            toned.reset();
            toned.fit_tone(&pairs.map(|(pair, _)| pair).collect::<Vec<_>>(), infrared);
            // A curve mistakes a lamp on a bright wall for a change of tone, so it has to beat the fields alone.
            if fit_fields(&mut toned, spare) <= error {
                self.light = toned;
                std::mem::swap(rest, spare);
            }
            self.light.apply_to_thumbnail(level, reference, lit);
        }
    }

    fn keeps_edges(&self, counts: impl Fn(usize, usize) -> bool + Copy) -> bool {
        // The root keeps a few strong edges from deciding alone.
        let softened = |steps: [f32; 2]| steps.map(|step| step.abs().sqrt().copysign(step));
        let steps = edges::steps([&self.reference[0], &self.frame[0]], counts);
        steps.map(softened).fold(Agreement::default(), Agreement::with).holds()
    }

    /// Whether a part of the reference still shows as it was, as it does around a lorry.
    fn old_view_shows(&self) -> bool {
        let is_alike = |x, y, times| self.watched.get(x, y) > 0.0 && self.changed.get(x, y) < times;
        let strong = |times: f32| {
            let steps = edges::steps([&self.reference[0], &self.frame[0]], move |x, y| is_alike(x, y, times));
            steps.filter(|[before, _]| before.abs() > 4.0)
        };
        let kept = strong(2.0).filter(|[before, after]| (after - before).abs() < 0.15 * before.abs()).count();
        // What is left may have few edges, but then it is whole rows or columns.
        let Size { width, height } = self.free.size();
        let rows = (0..height).filter(|&y| 10 * (0..width).filter(|&x| is_alike(x, y, 1.0)).count() >= 8 * width);
        let columns = (0..width).filter(|&x| 10 * (0..height).filter(|&y| is_alike(x, y, 1.0)).count() >= 8 * height);
        let whole = rows.count() as f32 / height as f32 + columns.count() as f32 / width as f32;
        whole.max(kept as f32 / strong(f32::MAX).count().max(1) as f32) > OLD_VIEW_SHARE
    }

    /// Of `measure` over the watched cells.
    fn mean(&self, raster: &Raster, measure: impl Fn(f32) -> f32) -> f32 {
        let add = |(sum, count), (value, watched): (f32, f32)| (sum + watched * measure(value), count + watched);
        let (sum, count) = raster.values().zip(self.watched.values()).fold((0.0, 0.0), add);
        sum / max(count, 1.0)
    }

    /// How much the chroma varies: near zero for a grey picture, tinted or not.
    fn colourfulness(&self, [_, chroma @ ..]: &Colour) -> f32 {
        let spread = |raster| {
            let centre = self.mean(raster, |value| value);
            self.mean(raster, |value| (value - centre).abs())
        };
        chroma.iter().map(spread).sum()
    }
}

fn compare(level: Level, [[y0, u0, v0], [y1, u1, v1]]: [&Colour; 2], out: &mut Raster) {
    cells!(level, [out], [y0, u0, v0, y1, u1, v1], |_, [y0, u0, v0, y1, u1, v1]| {
        let colour = (u1 - u0).abs() + (v1 - v0).abs();
        [max((y1 - y0).abs(), 1.5 * colour) / (3.0 + 0.03 * max(y0 + y1, 0.0))]
    });
}

/// The share of the cells that `among` has at 1 in which `values` exceeds `limit`.
fn share_over(values: &Raster, limit: f32, among: &Raster) -> f32 {
    let (mut over, mut all) = (0, 0);
    for y in 0..values.size().height {
        for (&value, &counts) in values.row(y).iter().zip(among.row(y)) {
            over += u32::from((counts > 0.0) & (value > limit));
            all += u32::from(counts > 0.0);
        }
    }
    over as f32 / all.max(1) as f32
}
