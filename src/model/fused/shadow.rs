//! Hard shadows, told from dark objects by their shape.
//!
//! In full sun a shadow is as dark as a coat and as sharp. But the camera is upright and looks at the ground at a
//! slant, so a shadow is much wider than tall and has only background below it.

use crate::frame::{BitMask, Size};
use crate::mask::Blobs;

/// A shadow is at least this many times as wide as tall.
const FLATNESS: f32 = 2.5;

/// A scrap has a shadow's colour in this share of its cells, and at most this share of the picture's height.
const SCRAP_SHARE: f32 = 0.8;
const SCRAP_HEIGHT: f32 = 0.04;

pub struct ShadowFinder {
    /// For each cell of a grounded stretch, the height of the stretch.
    heights: Vec<u8>,
    /// The cells that have a shadow's colour, whatever their shape.
    dimmed: BitMask,
}

impl ShadowFinder {
    pub fn new(size: Size) -> Self {
        Self { heights: vec![0; size.area()], dimmed: BitMask::new(size) }
    }

    /// Takes those of `blobs` out of `objects` that are what is left of one of `shadows`.
    pub fn remove_scraps(&self, blobs: &Blobs, shadows: &BitMask, objects: &mut BitMask) {
        let (Size { width, height }, mut counts) = (objects.size(), vec![[0; 2]; blobs.blobs().len()]);
        for run in blobs.runs() {
            let ([dimmed, beside], y, columns) = (&mut counts[run.blob()], run.y(), run.columns());
            *dimmed += self.dimmed.count_in(y, columns.clone());
            for y in [y.saturating_sub(2), (y + 2).min(height - 1)] {
                *beside += shadows.count_in(y, columns.start.saturating_sub(2)..(columns.end + 2).min(width));
            }
        }
        blobs.fill(objects, false, |index| {
            let (blob, [dimmed, beside]) = (blobs.blobs()[index], counts[index]);
            beside > 0
                && blob.width >= blob.height
                && (blob.height as f32) < SCRAP_HEIGHT * height as f32
                && dimmed as f32 > SCRAP_SHARE * blob.area as f32
        });
    }

    /// Narrows `dimmed`, the cells of `objects` that have a shadow's colour, to those that have its shape.
    pub fn narrow(&mut self, dimmed: &mut BitMask, objects: &BitMask) {
        let (Size { width, height }, words) = (objects.size(), objects.words_per_row());
        self.dimmed.copy_from(dimmed);
        dimmed.intersect(objects);
        for index in (0..(height - 1) * words).rev() {
            let grounded = dimmed.words()[index + words] | !objects.words()[index + words];
            dimmed.words_mut()[index] &= grounded;
        }
        self.heights.fill(0);
        for y in 0..height {
            for x in dimmed.runs(y).flatten() {
                self.heights[y * width + x] =
                    if y == 0 { 1 } else { self.heights[(y - 1) * width + x].saturating_add(1) };
            }
        }
        let mut runs = Vec::new();

        for y in (0..height).rev() {
            runs.clear();
            runs.extend(dimmed.runs(y));
            for run in &runs {
                for x in run.clone() {
                    let below = self.heights.get((y + 1) * width + x).copied().unwrap_or(0);
                    let tall = self.heights[y * width + x].max(below);
                    self.heights[y * width + x] = tall;
                    if (run.len() as f32) < FLATNESS * f32::from(tall) {
                        dimmed.set(x, y, false);
                    }
                }
            }
        }
    }
}
