//! Hard shadows, told from dark objects by their shape.
//!
//! In full sun a shadow is as dark as a coat and as sharp. But the camera is upright and looks at the ground at a
//! slant, so a shadow is much wider than tall and has only background below it.

use crate::frame::{BitMask, Size};

/// A shadow is at least this many times as wide as tall.
const FLATNESS: f32 = 2.5;

pub struct ShadowFinder {
    /// For each cell of a grounded stretch, the height of the stretch.
    heights: Vec<u8>,
}

impl ShadowFinder {
    pub fn new(size: Size) -> Self {
        Self { heights: vec![0; size.area()] }
    }

    /// Narrows `dimmed`, the cells of `objects` that have a shadow's colour, to those that have its shape.
    pub fn narrow(&mut self, dimmed: &mut BitMask, objects: &BitMask) {
        let (Size { width, height }, words) = (objects.size(), objects.words_per_row());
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
