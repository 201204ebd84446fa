//! W4's support maps, and the decision that a blob is a ghost or has come to stay. Any model can use them.
//!
//! The maps are sampled four times a second and read at the end of each two-second cycle:
//! - Detection support counts the samples in which a pixel was background.
//! - Motion support counts those in which it differed from the sample before.
//! - Change history grows with each cycle that a pixel spends as foreground, and halves in any other.
//!
//! Departures from the paper (Haritaoglu, Harwood and Davis, 2000):
//! - The object rule judges whole blobs. Pixel by pixel it takes the legs of somebody who stands and reads.
//! - Motion is one difference, not two in a row, which at this sampling rate would miss a fidget.
//! - A blob whose outline is in the background but not in the frame is a ghost, and goes after one cycle.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::bytes::{self, ByteMap};
use crate::frame::{BitMask, Plane, Size};
use crate::mask::{Blobs, Run};
use crate::workers::Workers;

const SAMPLE_SECONDS: f32 = 0.25;
const CYCLE_SECONDS: f32 = 2.0;
const LEAST_SAMPLES: u8 = 3;
/// A pixel is settled, as background or as foreground, when it was so in this share of a cycle's samples.
const SETTLED_SHARE: f32 = 0.8;
/// A blob is still when under this share of its pixels moved during the cycle.
const MOVING_SHARE: f32 = 0.03;
/// A blob joins the background after this long: when it is still, and when it stays in place but moves, like a fountain.
const STAY_SECONDS: [f32; 2] = [20.0, 240.0];
/// The change history at which it joins.
const FULL_HISTORY: f32 = 120.0;
/// A ghost's outline in the frame is under this share of its outline in the background.
const GHOST_OUTLINE: f32 = 0.6;

/// The three maps for one picture size.
pub struct Support {
    detection: ByteMap,
    motion: ByteMap,
    history: ByteMap,
    previous: ByteMap,
    samples: u8,
    since_sample: f32,
    cycle_seconds: f32,
    blobs: Blobs,
    tallies: Vec<Tally>,
    absorbed: BitMask,
}

/// Sums over one blob.
#[derive(Clone, Copy, Default)]
struct Tally {
    settled: u32,
    moving: u32,
    history: u64,
    /// Luma steps across its outline, in the frame and in the background.
    outline: [u64; 2],
}

/// What the end of a cycle decided.
pub struct Cycle<'a> {
    /// The ghosts, and the objects that have stayed long enough.
    pub absorbed: &'a BitMask,
    /// A pixel whose detection support is at least `settled` was background nearly throughout.
    pub detection: &'a ByteMap,
    pub settled: u8,
}

impl Support {
    pub fn new(size: Size) -> Self {
        let [detection, motion, history, previous] = [(); 4].map(|()| ByteMap::new(size));
        let (blobs, tallies, absorbed) = (Blobs::default(), Vec::new(), BitMask::new(size));
        let (samples, since_sample, cycle_seconds) = (0, 0.0, 0.0);
        Self { detection, motion, history, previous, samples, since_sample, cycle_seconds, blobs, tallies, absorbed }
    }

    /// Lets `seconds` pass, and returns whether it is time to call [`Self::sample`].
    pub fn is_due(&mut self, seconds: f32) -> bool {
        self.since_sample += seconds;
        self.cycle_seconds += seconds;
        self.since_sample >= SAMPLE_SECONDS
    }

    /// The luma of the last sample.
    pub fn previous(&self) -> &ByteMap {
        &self.previous
    }

    /// Counts one frame. A change of more than `noise` grey levels is motion.
    pub fn sample(&mut self, luma: Plane, foreground: &BitMask, noise: u8, workers: &Workers) {
        let keep = if self.samples == 0 { 0 } else { u8::MAX };
        let rows = self.detection.rows_mut().zip(self.motion.rows_mut()).zip(self.previous.rows_mut());
        workers.for_each_row(rows.enumerate(), |(y, ((detection, motion), previous))| {
            let blocks = detection.iter_mut().zip(motion).zip(previous).zip(foreground.row(y));
            dispatch!(workers.level(), simd => for (block, (((detection, motion), previous), &word)) in blocks.enumerate() {
                let now = bytes::load(simd, luma.row(y), block);
                let (detected, moved) = (detection.get(simd) & keep, motion.get(simd) & keep);
                detection.set(bytes::lanes_of(simd, word).select(detected, detected + 1));
                motion.set(bytes::distance(now, previous.get(simd)).simd_gt(noise).select(moved + 1, moved));
                previous.set(now);
            });
        });
        self.samples += 1;
        self.since_sample = (self.since_sample - SAMPLE_SECONDS).min(SAMPLE_SECONDS / 2.0);
    }

    /// Judges the blobs of `foreground`, if the last sample completed a cycle.
    pub fn end_cycle(
        &mut self,
        [frame, background]: [Plane; 2],
        foreground: &BitMask,
        workers: &Workers,
    ) -> Option<Cycle<'_>> {
        if self.cycle_seconds < CYCLE_SECONDS || self.samples < LEAST_SAMPLES {
            return None;
        }
        let settled = (SETTLED_SHARE * f32::from(self.samples)).ceil() as u8;
        let strays = self.samples - settled;
        workers.for_each_row(self.history.rows_mut().enumerate(), |(y, history)| {
            dispatch!(workers.level(), simd => for (history, detection) in history.iter_mut().zip(self.detection.row(y)) {
                let old = history.get(simd);
                history.set(detection.get(simd).simd_le(strays).select(old, old >> 1));
            });
        });
        self.blobs.label(foreground);
        self.tallies.clear();
        self.tallies.resize(self.blobs.blobs().len(), Tally::default());
        for run in self.blobs.runs() {
            let (tally, y) = (&mut self.tallies[run.blob()], run.y());
            for x in run.columns() {
                tally.settled += u32::from(self.detection.get(x, y) <= strays);
                tally.moving += u32::from(self.motion.get(x, y) > 0);
                tally.history += u64::from(self.history.get(x, y));
            }
            add_outline(run, foreground, [frame, background], &mut tally.outline);
        }
        self.absorbed.clear();
        for run in self.blobs.runs() {
            let (tally, area) = (&self.tallies[run.blob()], self.blobs.blobs()[run.blob()].area as f32);
            let moving = tally.moving as f32 > MOVING_SHARE * area;
            let gain = (FULL_HISTORY * self.cycle_seconds / STAY_SECONDS[usize::from(moving)]).round();
            let ghost = (tally.outline[0] as f32) < GHOST_OUTLINE * tally.outline[1] as f32;
            let stayed = tally.history as f32 / area + gain >= FULL_HISTORY;
            let absorb = tally.settled as f32 > 0.6 * area && (ghost || stayed);
            self.absorbed.fill(run.y(), run.columns(), absorb);
            for x in run.columns().filter(|&x| self.detection.get(x, run.y()) <= strays) {
                let history = self.history.get_mut(x, run.y());
                *history = if absorb { 0 } else { history.saturating_add(gain as u8) };
            }
        }
        (self.samples, self.cycle_seconds) = (0, 0.0);
        Some(Cycle { absorbed: &self.absorbed, detection: &self.detection, settled })
    }

    pub fn bytes(&self) -> usize {
        4 * self.detection.bytes() + size_of_val(self.absorbed.words())
    }
}

/// Adds the luma steps in each of `pictures` across the part of a blob's outline that `run` has.
fn add_outline(run: &Run, mask: &BitMask, pictures: [Plane; 2], sums: &mut [u64; 2]) {
    let (Size { width, height }, y, columns) = (mask.size(), run.y(), run.columns());
    // The mask is a little off, and edges are blurred.
    let reach = height.div_ceil(200) + 1;
    let mut add = |from: (usize, usize), to: (usize, usize)| {
        for (sum, picture) in sums.iter_mut().zip(pictures) {
            let [a, b] = [from, to].map(|(x, y)| picture.row(y.min(height - 1))[x.min(width - 1)]);
            *sum += u64::from(a.abs_diff(b));
        }
    };
    for x in [columns.start, columns.end].into_iter().filter(|x| (1..width).contains(x)) {
        add((x.saturating_sub(reach), y), (x + reach - 1, y));
    }
    for beside in [y.wrapping_sub(1), y + 1].into_iter().filter(|&beside| beside < height) {
        if mask.count_in(beside, columns.clone()) < columns.len() {
            let edge = y.max(beside);
            for x in columns.clone().filter(|&x| !mask.get(x, beside)) {
                add((x, edge.saturating_sub(reach)), (x, edge + reach - 1));
            }
        }
    }
}
