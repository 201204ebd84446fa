//! Whether a saved background still shows the same view as a frame.
//!
//! Edges are compared tile by tile on thumbnails. Their correlation survives any light, and a vote of the tiles
//! survives whoever stands in the picture.

use super::Background;
use crate::frame::{Picture, Plane, Size};

const THUMBNAIL_ROWS: usize = 120;
/// In thumbnail cells.
const TILE: usize = 12;
/// A tile votes if its edges have this strength, as a mean square in grey levels.
const EDGE_ENERGY: f32 = 4.0;
const MATCHING_CORRELATION: f32 = 0.6;
const MATCHING_SHARE: f32 = 0.7;

impl Background {
    /// Whether `picture` has the same size, range and structure.
    pub fn fits(&self, picture: &Picture) -> bool {
        let saved = self.picture.view();
        if (saved.size(), saved.range()) != (picture.size(), picture.range()) {
            return false;
        }
        let cell = (picture.size().height / THUMBNAIL_ROWS).max(1);
        let size = Size::new(picture.size().width / cell, picture.size().height / cell);
        let [then, now] = [saved.luma(), picture.luma()].map(|luma| thumbnail(luma, cell, size));
        let tiles = size.in_cells(TILE);
        // For each tile and direction: the energy then, the energy now, and their product.
        let mut sums = vec![[[0.0_f32; 3]; 2]; tiles.area()];
        for (x, y) in (1..size.height).flat_map(|y| (1..size.width).map(move |x| (x, y))) {
            let at = y * size.width + x;
            for (sums, back) in sums[y / TILE * tiles.width + x / TILE].iter_mut().zip([1, size.width]) {
                let (a, b) = (then[at] - then[at - back], now[at] - now[at - back]);
                *sums = [sums[0] + a * a, sums[1] + b * b, sums[2] + a * b];
            }
        }
        let has_edges = |energy: f32| energy > EDGE_ENERGY * (TILE * TILE) as f32;
        let votes = sums.as_flattened();
        let count = |test: &dyn Fn([f32; 3]) -> bool| votes.iter().filter(|vote| test(**vote)).count() as f32;
        let voters = count(&|[then, ..]| has_edges(then));
        if voters < 0.05 * votes.len() as f32 {
            // A view without edges fits any other without them.
            return count(&|[_, now, _]| has_edges(now)) < 0.25 * votes.len() as f32;
        }
        // Infrared turns some edges round, so the sign does not count.
        let matches =
            |[then, now, both]: [f32; 3]| has_edges(then) && both.abs() > MATCHING_CORRELATION * (then * now).sqrt();
        count(&matches) >= MATCHING_SHARE * voters
    }
}

fn thumbnail(luma: Plane, cell: usize, size: Size) -> Vec<f32> {
    let mut means = vec![0.0; size.area()];
    for (y, row) in luma.rows().enumerate().take(size.height * cell) {
        for (mean, pixels) in means[y / cell * size.width..].iter_mut().zip(row.chunks_exact(cell)) {
            *mean += pixels.iter().map(|&pixel| u32::from(pixel)).sum::<u32>() as f32 / (cell * cell) as f32;
        }
    }
    means
}
