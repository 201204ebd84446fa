//! What the picture does when nobody is there: its noise, its rain, and the places that never keep still.

use super::observation::Observation;
use super::probe::{Comparison, Edge, Probe};
use super::rect::Rect;

const COLUMNS: usize = 32;
const ROWS: usize = 18;
/// The probe's points along each side of a cell.
const POINTS: usize = 3;
const GRID: [usize; 2] = [COLUMNS * POINTS, ROWS * POINTS];
/// Probes are at least this many seconds apart, so that the answer and the cost are the same at any frame rate.
const SPACING: f32 = 0.19;
/// A cell is restless when it has stirred for this long, as far as its memory goes.
const RESTLESS_SECONDS: f32 = 0.9;
const MEMORY_SECONDS: f32 = 7.0;
/// A probe counts for no longer than this, so that at a low frame rate one passing thing makes no place restless.
const LONGEST_SECONDS: f32 = 0.4;
/// Farther than a gust takes a bough.
pub const FAR: f32 = 0.05;
/// Something stirs when this share of its steps has changed, beyond this many times the share all over the picture.
const STIR_SHARE: f32 = 0.03;
const CHURN_MARGIN: f32 = 2.0;

#[derive(Default)]
pub struct Unrest {
    /// The last probe of the whole picture, and how it differs from the one before.
    probe: Option<Probe>,
    comparison: Option<Comparison>,
    waited: f32,
    noise: f32,
    /// The share of steps that change in an ordinary cell, as they do in rain.
    churn: f32,
    /// For each cell, the seconds for which it has stirred of late.
    cells: Vec<f32>,
}

impl Unrest {
    /// Learns from all of the frame but the `occupied` boxes.
    pub fn look(&mut self, frame: &Observation, occupied: impl Iterator<Item = Rect>) {
        self.waited += frame.seconds;
        if self.waited < SPACING {
            return;
        }
        let seconds = std::mem::take(&mut self.waited).min(LONGEST_SECONDS);
        let probe = Probe::take(frame, frame.ruler().picture(), GRID);
        let (Some(before), Some(after)) = (self.probe.replace(probe), &self.probe) else { return };
        self.noise = before.noise(after);
        let shares = changed_shares(self.comparison.insert(before.compare(after, self.noise)));
        // A cell has too few steps for a median, and a quarter of a row has enough.
        let mut strips: Vec<f32> =
            shares.chunks(COLUMNS / 4).map(|strip| strip.iter().sum::<f32>() / strip.len() as f32).collect();
        let quartile = strips.len() / 4;
        self.churn = *strips.select_nth_unstable_by(quartile, f32::total_cmp).1;

        let mut is_free = [true; COLUMNS * ROWS];
        occupied.flat_map(|rect| self.cells_under(&rect)).for_each(|cell| is_free[cell] = false);
        self.cells.resize(COLUMNS * ROWS, 0.0);
        let kept = (-seconds / MEMORY_SECONDS).exp();
        for cell in (0..COLUMNS * ROWS).filter(|&cell| is_free[cell]) {
            let stirs = f32::from(self.is_stir(shares[cell] / 2.0));
            // The floor keeps a quiet cell from decaying into slow subnormal numbers.
            self.cells[cell] = (self.cells[cell] * kept + stirs * seconds).max(f32::EPSILON);
        }
    }

    fn is_stir(&self, changed_share: f32) -> bool {
        changed_share > STIR_SHARE + CHURN_MARGIN * self.churn
    }

    /// Whether anything has stirred between two probes: inside the mask of either, or where its outline has moved.
    pub fn stirs(&self, [before, after]: [&Probe; 2], [was, is]: [&[bool]; 2]) -> bool {
        let is_inside = |a: usize, b: usize| was[a] & was[b] | (was[a] != is[a]) | (was[b] != is[b]);
        self.is_stir(before.compare(after, self.noise).shares(is_inside).iter().sum())
    }

    /// Whether the mask in `rect` has both hidden edges and brought its own with this frame. Light does one or the other.
    pub fn has_replaced_scenery(&self, rect: &Rect, frame: &Observation) -> bool {
        let (Some(probe), Some(comparison), 0.0) = (&self.probe, &self.comparison, self.waited) else { return false };
        let (cover, [columns, rows]) = (probe.cover(frame), self.span(rect, GRID));
        let is_near = |point: usize| columns.contains(&(point % GRID[0])) && rows.contains(&(point / GRID[0]));
        let [grown, faded] = comparison.shares(|a, b| cover[a] && cover[b] && is_near(a));
        self.is_stir(grown.min(faded))
    }

    /// Whether leaves, water or a clock keep much of `rect` astir.
    pub fn is_restless(&self, rect: &Rect) -> bool {
        let is_restless = |cell: &usize| self.cells.get(*cell).is_some_and(|&stirred| stirred > RESTLESS_SECONDS);
        let cells = || self.cells_under(&rect.grown(FAR));
        4 * cells().filter(is_restless).count() > cells().count()
    }

    fn cells_under(&self, rect: &Rect) -> impl Iterator<Item = usize> + use<> {
        let [columns, rows] = self.span(rect, [COLUMNS, ROWS]);
        rows.flat_map(move |row| columns.clone().map(move |column| row * COLUMNS + column))
    }

    /// The columns and rows that `rect` touches in a grid over the picture.
    fn span(&self, rect: &Rect, counts: [usize; 2]) -> [std::ops::Range<usize>; 2] {
        let extent = self.probe.as_ref().map_or([1.0; 2], |probe| probe.rect.high);
        [0, 1].map(|axis| {
            let index = |place: f32| ((place / extent[axis] * counts[axis] as f32) as usize).min(counts[axis] - 1);
            index(rect.low[axis])..index(rect.high[axis]) + 1
        })
    }
}

/// For each cell, the share of its steps that have changed.
fn changed_shares(comparison: &Comparison) -> [f32; COLUMNS * ROWS] {
    let lines = comparison.edges.each_ref().map(|edges| edges.as_chunks::<{ GRID[0] }>().0);
    let mut shares = [0.0; COLUMNS * ROWS];
    for (row, shares) in shares.as_chunks_mut::<COLUMNS>().0.iter_mut().enumerate() {
        let mut counts = [0_u8; GRID[0]];
        for line in lines.iter().flat_map(|lines| &lines[row * POINTS..][..POINTS]) {
            counts.iter_mut().zip(line).for_each(|(count, &edge)| *count += u8::from(edge != Edge::Same));
        }
        for (share, counts) in shares.iter_mut().zip(counts.as_chunks::<POINTS>().0) {
            *share = f32::from(counts.iter().sum::<u8>()) / (2 * POINTS * POINTS) as f32;
        }
    }
    shares
}
