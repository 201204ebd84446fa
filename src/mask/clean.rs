//! Turns a per-pixel decision into solid objects.

use fearless_simd::Level;

use super::{Blobs, morphology};
use crate::frame::{BitMask, Size};

/// A blob under this share of the picture is a speck.
const SPECK_SHARE: f32 = 0.000_25;
/// A hole over this share of the picture is a real gap between objects.
const HOLE_SHARE: f32 = 0.02;

/// Mask clean-up for one picture size, with its scratch memory.
#[derive(Clone, Debug)]
pub struct Cleaner {
    scratch: BitMask,
    blobs: Blobs,
}

impl Cleaner {
    pub fn new(size: Size) -> Self {
        Self { scratch: BitMask::new(size), blobs: Blobs::default() }
    }

    /// The usual sequence: despeckle, drop specks, close gaps and fill holes.
    pub fn clean(&mut self, level: Level, mask: &mut BitMask) {
        let area = mask.size().area() as f32;
        self.despeckle(mask);
        self.drop_specks(mask, (area * SPECK_SHARE) as u32);
        let gap = (area.sqrt() / 200.0).round().clamp(2.0, 4.0) as usize;
        self.dilate(level, mask, gap);
        morphology::erode(level, mask, &mut self.scratch, gap);
        self.fill_holes(mask);
    }

    /// A 3x3 median.
    pub fn despeckle(&mut self, mask: &mut BitMask) {
        morphology::majority(mask, &mut self.scratch);
        std::mem::swap(mask, &mut self.scratch);
    }

    pub fn dilate(&mut self, level: Level, mask: &mut BitMask, radius: usize) {
        morphology::dilate(level, mask, &mut self.scratch, radius);
    }

    /// Removes the blobs of fewer than `min_area` pixels.
    fn drop_specks(&mut self, mask: &mut BitMask, min_area: u32) {
        self.blobs.label(mask);
        self.blobs.fill(mask, false, |index| self.blobs.blobs()[index].area < min_area);
    }

    /// Fills the enclosed holes that are too small to be gaps.
    pub fn fill_holes(&mut self, mask: &mut BitMask) {
        let max_area = (mask.size().area() as f32 * HOLE_SHARE) as u32;
        self.scratch.combine(mask, |_, set| !set);
        self.scratch.clear_padding();
        self.blobs.label(&self.scratch);
        let size = mask.size();
        self.blobs.fill(mask, true, |index| {
            let hole = &self.blobs.blobs()[index];
            hole.area <= max_area && !hole.touches_border(size)
        });
    }
}
