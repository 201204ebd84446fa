//! The blobs of one frame that could be objects, measured for tracking.

use crate::frame::{Plane, Size};
use crate::mask::{Blob, Blobs};

/// Only the largest are tracked, which bounds the cost of a noisy mask.
const MAX_SIGHTINGS: usize = 96;
/// At the default sensitivity. A person 0.045 high has about this area.
const MIN_AREA: f32 = 0.000_3;
/// Raindrops, insects, ripples and letters have less than this area.
pub const SMALL_AREA: f32 = 0.012;

/// A blob, with lengths in shorter sides of the picture and places as a steady camera would show them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sighting {
    pub blob: Blob,
    pub centre: [f32; 2],
    /// The left and top edges, and the right and bottom ones.
    pub low: [f32; 2],
    pub high: [f32; 2],
    pub area: f32,
    pub at_border: bool,
    /// How much brighter it is than what lies beside it, in grey levels.
    contrast: f32,
}

impl Sighting {
    fn new(blob: Blob, size: Size) -> Self {
        let unit = unit(size);
        Self {
            blob,
            low: [blob.x as f32 / unit, blob.y as f32 / unit],
            high: [(blob.x + blob.width) as f32 / unit, (blob.y + blob.height) as f32 / unit],
            area: blob.area as f32 / (unit * unit),
            at_border: blob.touches_border(size),
            ..Self::default()
        }
    }

    pub fn length(&self) -> f32 {
        (self.high[0] - self.low[0]).max(self.high[1] - self.low[1])
    }

    /// 0.5 for a square, about 0.14 for a person, and near 0 for a thread at any angle.
    fn stoutness(&self) -> f32 {
        self.area / ((self.high[0] - self.low[0]).powi(2) + (self.high[1] - self.low[1]).powi(2))
    }

    fn is_thread(&self) -> bool {
        self.stoutness() < 0.06 && self.area / self.length() < if self.contrast > 8.0 { 0.07 } else { 0.03 }
    }

    /// Rain, insects, webs and lettering are all brighter than the scene, and glaring, slender or tiny.
    pub fn glints(&self) -> bool {
        let is_glaring = self.contrast > 50.0 && self.area < SMALL_AREA;
        is_glaring || self.contrast > 8.0 && (self.stoutness() < 0.11 || self.length() < 0.07)
    }

    pub fn distance_to(&self, other: &Self) -> f32 {
        (self.centre[0] - other.centre[0]).hypot(self.centre[1] - other.centre[1])
    }

    pub fn touches(&self, other: &Self) -> bool {
        (0..2).all(|axis| self.low[axis] <= other.high[axis] && other.low[axis] <= self.high[axis])
    }
}

/// The pixels in a length of 1.
pub fn unit(size: Size) -> f32 {
    size.width.min(size.height) as f32
}

/// Measures blobs, reusing its memory.
#[derive(Default)]
pub struct Spotter {
    chosen: Vec<usize>,
    /// For each blob that is chosen: the weighted sums over its pixels of x, y and contrast, and that of the weights.
    sums: Vec<Option<[i64; 4]>>,
    sightings: Vec<Sighting>,
}

impl Spotter {
    pub fn spot(&mut self, blobs: &Blobs, luma: Plane, shake: [isize; 2], tolerance: f32) -> &[Sighting] {
        let (all, size) = (blobs.blobs(), luma.size());
        let min_area = (MIN_AREA * (unit(size) * tolerance).powi(2)) as u32;
        self.chosen.clear();
        self.chosen.extend(
            (0..all.len()).filter(|&index| all[index].area >= min_area && !Sighting::new(all[index], size).is_thread()),
        );
        if self.chosen.len() > MAX_SIGHTINGS {
            self.chosen.select_nth_unstable_by_key(MAX_SIGHTINGS, |&index| std::cmp::Reverse(all[index].area));
            self.chosen.truncate(MAX_SIGHTINGS);
        }
        self.sums.clear();
        self.sums.resize(all.len(), None);
        self.chosen.iter().for_each(|&index| self.sums[index] = Some([0; 4]));
        let margin = (unit(size) / 100.0) as usize + 1;
        for run in blobs.runs() {
            let Some(sums) = &mut self.sums[run.blob()] else { continue };
            let (columns, row) = (run.columns(), luma.row(run.y()));
            let level = |x: usize| i64::from(row[x.min(size.width - 1)]);
            // The top counts most, because a shadow comes and goes at the feet.
            let above_feet = (all[run.blob()].y + all[run.blob()].height) as usize - run.y();
            let (weight, twice_middle) = ((columns.len() * above_feet) as i64, columns.start + columns.end);
            let beside = level(columns.start.saturating_sub(margin)) + level(columns.end - 1 + margin);
            sums[0] += weight * twice_middle as i64 / 2;
            sums[1] += weight * (2 * run.y() as i64 + 1) / 2;
            sums[2] += weight * (level(twice_middle / 2) - beside / 2);
            sums[3] += weight;
        }
        self.sightings.clear();
        self.sightings.extend(self.chosen.iter().filter_map(|&index| {
            let [sums @ .., weight] = self.sums[index]?;
            let [x, y, contrast] = sums.map(|sum| sum as f32 / weight as f32);
            let found =
                Sighting { centre: [x / unit(size), y / unit(size)], contrast, ..Sighting::new(all[index], size) };
            let steadied = |place: [f32; 2]| [0, 1].map(|axis| place[axis] - shake[axis] as f32 / unit(size));
            let [centre, low, high] = [found.centre, found.low, found.high].map(steadied);
            (!found.is_thread()).then_some(Sighting { centre, low, high, ..found })
        }));
        &self.sightings
    }
}
