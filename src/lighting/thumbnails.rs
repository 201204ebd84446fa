//! A frame beside the reference and the frame before, all as thumbnails, and what they say about the light.

use fearless_simd::Level;

use super::Light;
use super::tone::Pair;
use crate::frame::{BitMask, Picture, Size};
use crate::raster::{Colour, Raster, Shrinker, max};

const THUMBNAIL_CELLS: usize = 2400;
/// A tone curve is fitted once this share of the free cells has changed.
const GLOBAL_SHARE: f32 = 0.3;
/// A cell is explained when less than this share of its change is left. A local light must explain this share of
/// the cells that it changes.
const UNEXPLAINED_REST: f32 = 0.4;
const EXPLAINED_SHARE: f32 = 0.7;
/// The correlation of edges that a change of the whole picture must keep, to be light.
const LEAST_AGREEMENT: f32 = 0.6;
/// The old view counts as visible while this share of it shows unchanged.
const OLD_VIEW_SHARE: f32 = 0.12;
const LEAST_FREE: f32 = 0.1;

#[derive(Clone, Debug)]
pub struct Thumbnails {
    shrinker: Shrinker,
    reference: Colour,
    frame: Colour,
    previous: Colour,
    lit: Colour,
    /// 1 for the cells away from objects.
    free: Raster,
    /// The share of the cells that are away from objects.
    pub(super) share_free: f32,
    light: Light,
    pairs: Vec<Pair>,
}

/// How a frame compares with the reference, as shares of the thumbnail.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Comparison {
    /// Changed, and explained by light.
    pub relit: f32,
    /// Changed by a lot.
    pub switched: f32,
    pub unexplained: f32,
    pub infrared: bool,
}

impl Thumbnails {
    /// Takes `first` as the reference.
    pub fn new(first: &Picture) -> Self {
        let shrinker = Shrinker::to_fit(first.size(), THUMBNAIL_CELLS);
        let rows = if shrinker.cell() > 16 { 4 } else { 8 };
        let mut shrinker = shrinker.sampling(rows);
        let mut reference = shrinker.colour(first.size());
        shrinker.shrink(Level::new(), first, &mut reference);
        let size = reference[0].size();
        Self {
            shrinker,
            frame: reference.clone(),
            previous: reference.clone(),
            lit: reference.clone(),
            reference,
            free: Raster::filled(size, 1.0),
            share_free: 1.0,
            light: Light::new(size, first.range()),
            pairs: Vec::new(),
        }
    }

    /// Pixels on the side of a thumbnail cell.
    pub fn cell(&self) -> usize {
        self.shrinker.cell()
    }

    /// The change from the reference to the last frame.
    pub fn light(&mut self) -> &mut Light {
        &mut self.light
    }

    /// Takes `background` as the reference.
    pub fn refer_to(&mut self, level: Level, background: &Picture) {
        self.shrinker.shrink(level, background, &mut self.reference);
    }

    /// Takes in the next frame, and the objects of the one before.
    pub fn look(&mut self, level: Level, picture: &Picture, objects: &BitMask) {
        std::mem::swap(&mut self.frame, &mut self.previous);
        self.shrinker.shrink(level, picture, &mut self.frame);
        self.set_aside(objects, self.cell());
        self.share_free = mean(&self.free);
        // A mask that holds nearly everything may be a change of light that was missed, and must not hide it for good.
        if self.share_free < LEAST_FREE {
            self.free.fill(1.0);
        }
    }

    /// The share of the free cells that differ from the reference by `times` what the eye notices.
    pub(super) fn share_changed(&self, times: f32) -> f32 {
        self.share_differing(&self.reference, times, true)
    }

    /// The share of all cells that differ so from the frame before.
    pub(super) fn share_moving(&self, times: f32) -> f32 {
        self.share_differing(&self.previous, times, false)
    }

    /// How many times brighter or darker the frame is than the reference, and than the frame before.
    pub(super) fn brightness_ratios(&self) -> [f32; 2] {
        let [reference, previous, now] =
            [&self.reference, &self.previous, &self.frame].map(|colour| mean(&colour[0]).max(0.0) + 10.0);
        [reference, previous].map(|then| then.max(now) / then.min(now))
    }

    pub(super) fn keeps_edges(&self) -> bool {
        self.edge_agreement(|_, _| true) > LEAST_AGREEMENT
    }

    /// Marks the cells that `objects` touches, and their neighbours. `zoom` of its pixels span a cell.
    fn set_aside(&mut self, objects: &BitMask, zoom: usize) {
        let Size { width, height } = self.free.size();
        self.free.fill(1.0);
        for y in (0..objects.size().height).step_by(zoom.div_ceil(4)) {
            for run in objects.runs(y) {
                let columns = run.start.saturating_sub(zoom / 2) / zoom..(run.end + zoom / 2).div_ceil(zoom).min(width);
                for row in y.saturating_sub(zoom / 2) / zoom..(y + zoom / 2 + 1).div_ceil(zoom).min(height) {
                    self.free.row_mut(row)[columns.clone()].fill(0.0);
                }
            }
        }
    }

    /// Fits the light.
    pub(super) fn explain(&mut self, level: Level) -> Comparison {
        let [was, is] = [&self.reference, &self.frame].map(colourfulness);
        let infrared =
            was.min(is) < 0.6 && was.max(is) > 1.5 && mean(&self.reference[0]).min(mean(&self.frame[0])) > 12.0;
        let global = infrared || self.share_changed(1.0) > GLOBAL_SHARE;
        self.light.fit_fields(level, [&self.reference, &self.frame], &self.free, &mut self.lit);
        if global {
            // A curve mistakes a lamp on a bright wall for a change of tone, so it has to beat the fields alone.
            let (without, error) = (self.light.clone(), self.error());
            self.pairs.clear();
            let free = pairs(&self.reference, &self.frame).zip(self.free.values()).filter(|(_, free)| *free > 0.0);
            self.pairs.extend(free.map(|(pair, _)| pair));
            self.light.reset();
            self.light.fit_tone(&self.pairs, infrared);
            self.light.fit_fields(level, [&self.reference, &self.frame], &self.free, &mut self.lit);
            if self.error() > error {
                self.light = without;
                self.light.apply(level, &self.reference, 1, &mut self.lit);
            }
        }
        // A curve can always flatten the reference into something near a large object. Light keeps the edges.
        let is_explained = |x, y| self.free.get(x, y) > 0.0 && difference_at([&self.lit, &self.frame], x, y) < 1.5;
        let missed = self.share_differing(&self.lit, 1.0, true);
        if global && missed > 0.1 && (missed > 0.6 || self.edge_agreement(is_explained) < LEAST_AGREEMENT) {
            self.light.reset();
            let unexplained = self.share_differing(&self.reference, 1.0, false);
            return Comparison { unexplained, infrared: infrared && unexplained > 0.5, ..Comparison::default() };
        }
        // Fields also bend towards objects and their shadows, but then explain little of what they change.
        let (mut moved, mut explained) = (0.0, 0.0);
        for ((change, rest), free) in
            pairs(&self.reference, &self.lit).zip(pairs(&self.lit, &self.frame)).zip(self.free.values())
        {
            let change = difference(&change);
            if change > 1.0 {
                moved += free;
                explained += free * f32::from(difference(&rest) < UNEXPLAINED_REST * change);
            }
        }
        let relit = if explained > (if global { 0.5 } else { EXPLAINED_SHARE }) * moved {
            explained / self.free.size().area() as f32
        } else {
            0.0
        };
        Comparison {
            relit,
            switched: share(pairs(&self.reference, &self.lit).map(|pair| difference(&pair) > 2.5)),
            unexplained: if infrared { 0.0 } else { self.share_differing(&self.lit, 1.0, false) },
            infrared,
        }
    }

    /// How far the frame is from the lit reference, away from objects.
    fn error(&self) -> f32 {
        pairs(&self.lit, &self.frame)
            .zip(self.free.values())
            .map(|(pair, free)| free * difference(&pair).min(2.0))
            .sum()
    }

    /// Whether the frame is in the light of `earlier`, a thumbnail from [`Self::reference`].
    pub fn resembles(&self, earlier: &Colour) -> bool {
        let differing = |other| self.share_differing(other, 1.5, true);
        differing(earlier) < (0.5 * differing(&self.reference)).min(0.25)
    }

    pub fn reference(&self) -> &Colour {
        &self.reference
    }

    /// The share of the cells that changed since the last frame, and did so towards the fitted light.
    pub(super) fn share_jumping(&self) -> f32 {
        let cells = pairs(&self.previous, &self.frame).zip(pairs(&self.lit, &self.frame));
        share(cells.map(|(change, rest)| difference(&change) > 1.5_f32.max(2.0 * difference(&rest))))
    }

    /// Marks the pixels of the cells that changed since the last frame.
    pub fn mark_moving(&self, mask: &mut BitMask) {
        let (cell, across, Size { width, height }) = (self.cell(), self.free.size().width, mask.size());
        for (index, _) in pairs(&self.previous, &self.frame).enumerate().filter(|(_, pair)| difference(pair) > 1.5) {
            let (x, y) = (index % across * cell, index / across * cell);
            (y..(y + cell).min(height)).for_each(|y| mask.fill(y, x..(x + cell).min(width), true));
        }
    }

    /// The share of the frame's cells, or of its free ones, that differ from `other`.
    fn share_differing(&self, other: &Colour, times: f32, only_free: bool) -> f32 {
        let cells = pairs(other, &self.frame).zip(self.free.values());
        share(cells.filter(|(_, free)| !only_free || *free > 0.0).map(|(pair, _)| difference(&pair) > times))
    }

    /// The correlation of the frame's edges with the reference's, in the cells that count.
    fn edge_agreement(&self, counts: impl Fn(usize, usize) -> bool + Copy) -> f32 {
        let (mut both, mut before, mut after) = (0.0, 1.0, 1.0);
        for [a, b] in self.edges(counts) {
            // The root keeps a few strong edges from deciding alone.
            let [a, b] = [a, b].map(|edge| edge.abs().sqrt().copysign(edge));
            (both, before, after) = (both + a * b, before + a * a, after + b * b);
        }
        both / f32::sqrt(before * after)
    }

    /// Whether a part of the reference still shows as it was, as it does around a lorry.
    pub(super) fn old_view_shows(&self) -> bool {
        let is_strong = |[before, _]: &[f32; 2]| before.abs() > 4.0;
        let is_kept = |[before, after]: &[f32; 2]| (after - before).abs() < 0.15 * before.abs();
        let unchanged = self.edges(|x, y| difference_at([&self.reference, &self.frame], x, y) < 2.0);
        let kept = unchanged.filter(is_strong).filter(is_kept).count() as f32
            / self.edges(|_, _| true).filter(is_strong).count().max(1) as f32;
        // What is left may have few edges, but then it is whole rows or columns.
        let Size { width, height } = self.free.size();
        let (mut in_row, mut in_column) = (vec![0; height], vec![0; width]);
        for (index, _) in pairs(&self.reference, &self.frame).enumerate().filter(|(_, pair)| difference(pair) < 1.0) {
            in_row[index / width] += 1;
            in_column[index % width] += 1;
        }
        let whole = |counts: &[usize], length: usize| share(counts.iter().map(|count| 10 * count >= 8 * length));
        kept.max(whole(&in_row, width) + whole(&in_column, height)) > OLD_VIEW_SHARE
    }

    /// The luma steps between neighbouring cells, in the reference and in the frame.
    fn edges(&self, counts: impl Fn(usize, usize) -> bool + Copy) -> impl Iterator<Item = [f32; 2]> {
        let Size { width, height } = self.free.size();
        let places = (1..height).flat_map(move |y| (1..width).map(move |x| (x, y)));
        places.filter(move |&(x, y)| counts(x, y)).flat_map(move |(x, y)| {
            let neighbours = [(x - 1, y), (x, y - 1)].into_iter().filter(move |&(x, y)| counts(x, y));
            neighbours
                .map(move |(nx, ny)| [&self.reference[0], &self.frame[0]].map(|luma| luma.get(x, y) - luma.get(nx, ny)))
        })
    }
}

/// The cells of two thumbnails, side by side.
pub fn pairs<'a>(reference: &'a Colour, frame: &'a Colour) -> impl Iterator<Item = Pair> + 'a {
    (0..frame[0].size().height).flat_map(move |y| {
        let [[y0, u0, v0], [y1, u1, v1]] =
            [reference, frame].map(|colour| colour.each_ref().map(|raster| raster.row(y)));
        (0..y0.len()).map(move |x| Pair { reference: [y0[x], u0[x], v0[x]], frame: [y1[x], u1[x], v1[x]] })
    })
}

/// How much two cells differ, where 1 is what the eye just notices.
fn difference(Pair { reference, frame }: &Pair) -> f32 {
    let colour = (frame[1] - reference[1]).abs() + (frame[2] - reference[2]).abs();
    max((frame[0] - reference[0]).abs(), 1.5 * colour) / (3.0 + 0.03 * max(frame[0] + reference[0], 0.0))
}

fn difference_at(thumbnails: [&Colour; 2], x: usize, y: usize) -> f32 {
    let [reference, frame] = thumbnails.map(|colour| colour.each_ref().map(|raster| raster.get(x, y)));
    difference(&Pair { reference, frame })
}

fn share(flags: impl Iterator<Item = bool>) -> f32 {
    let (set, all) = flags.fold((0, 0), |(set, all), flag| (set + u32::from(flag), all + 1));
    set as f32 / all.max(1) as f32
}

fn mean(raster: &Raster) -> f32 {
    raster.values().sum::<f32>() / raster.size().area() as f32
}

/// How much the chroma varies: near zero for a grey picture, tinted or not.
fn colourfulness(colour: &Colour) -> f32 {
    let spread = |raster: &Raster| {
        let centre = mean(raster);
        raster.values().map(|value| (value - centre).abs()).sum::<f32>() / raster.size().area() as f32
    };
    spread(&colour[1]) + spread(&colour[2])
}
