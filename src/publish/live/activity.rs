//! When and where a camera has seen foreground lately.

use std::collections::VecDeque;

use serde::Serialize;

use crate::frame::{BitMask, Size};
use crate::mask::{Polygon, polygon_mask};

const SECONDS_KEPT: i64 = 600;
const COLUMNS: usize = 64;
const ROWS: usize = 36;
/// Heat halves in this many seconds.
const HALF_LIFE: f32 = 3600.0;

#[derive(Clone, Debug, Serialize)]
pub struct Activity {
    /// For each Unix second that had a frame, the largest share of the picture that was foreground.
    share: VecDeque<(i64, f32)>,
    heat_columns: usize,
    /// For each cell of a grid over the picture, row by row: fading seconds of foreground.
    heat: Vec<f32>,
}

impl Default for Activity {
    fn default() -> Self {
        Self { share: VecDeque::new(), heat_columns: COLUMNS, heat: vec![0.0; COLUMNS * ROWS] }
    }
}

impl Activity {
    /// Forgets the heat of every cell that reaches into a private area.
    pub(super) fn cool(&mut self, privacy: &[Polygon]) {
        const DETAIL: usize = 8;
        let private = polygon_mask(privacy, Size::new(DETAIL * COLUMNS, DETAIL * ROWS));
        for y in 0..DETAIL * ROWS {
            for run in private.runs(y) {
                self.heat[y / DETAIL * COLUMNS..][run.start / DETAIL..run.end.div_ceil(DETAIL)].fill(0.0);
            }
        }
    }

    /// Counts a mask that has `share` set and was made in Unix second `second`, `elapsed` seconds after the last.
    pub(super) fn record(&mut self, second: i64, elapsed: f32, mask: &BitMask, share: f32) {
        match self.share.back_mut() {
            Some((last, largest)) if *last == second => *largest = largest.max(share),
            last => {
                let passed = last.map_or(0, |(last, _)| (second - *last).max(0));
                let fade = (-(passed as f32) / HALF_LIFE).exp2();
                // Cut off before the slow subnormal numbers.
                self.heat.iter_mut().for_each(|heat| *heat = if *heat < 1e-3 { 0.0 } else { *heat * fade });
                self.share.retain(|(then, _)| (second - SECONDS_KEPT..second).contains(then));
                self.share.push_back((second, share));
            }
        }
        if share > 0.0 {
            let size = mask.size();
            for (row, cells) in self.heat.chunks_mut(COLUMNS).enumerate() {
                let y = (2 * row + 1) * size.height / (2 * ROWS);
                for (column, heat) in cells.iter_mut().enumerate() {
                    *heat += if mask.get((2 * column + 1) * size.width / (2 * COLUMNS), y) { elapsed } else { 0.0 };
                }
            }
        }
    }
}
