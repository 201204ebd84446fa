//! What the picture does when nobody is there: its noise, its rain, and the places that never keep still.

use super::observation::Observation;
use super::probe::{Contrast, Probe, changed_share};
use super::rect::Rect;

const COLUMNS: usize = 32;
const ROWS: usize = 18;
/// The probe's points along each side of a cell.
const POINTS: usize = 3;
/// Probes are at least this many seconds apart, so that the answer and the cost are the same at any frame rate.
const SPACING: f32 = 0.19;
const MEMORY_SECONDS: f32 = 10.0;
/// A cell is restless when it has stirred for this share of the time.
const RESTLESS_SHARE: f32 = 0.15;
/// A gust takes a bough this far beyond its usual place.
const GUST_REACH: f32 = 0.05;
/// Something stirs when this share of its steps has changed, beyond this many times the share all over the picture.
const STIR_SHARE: f32 = 0.05;
const CHURN_MARGIN: f32 = 2.0;

#[derive(Default)]
pub struct Unrest {
    /// The last two probes of the whole picture.
    probes: [Option<Probe>; 2],
    waited: f32,
    noise: f32,
    /// The share of steps that change in an ordinary cell, as they do in rain.
    churn: f32,
    /// For each cell: how long it has been watched of late, and for what share of that time it stirred.
    cells: Vec<[f32; 2]>,
}

impl Unrest {
    /// Learns from all of the frame but the `occupied` boxes.
    pub fn look(&mut self, frame: &Observation, occupied: impl Iterator<Item = Rect>) {
        self.waited += frame.seconds;
        if self.waited < SPACING {
            return;
        }
        let seconds = std::mem::take(&mut self.waited);
        let probe = Probe::take(frame, frame.ruler().picture(), [COLUMNS * POINTS, ROWS * POINTS]);
        self.probes = [self.probes[1].take(), Some(probe)];
        let [Some(before), Some(after)] = &self.probes else { return };
        self.noise = before.noise(after);
        let mut shares = [0.0; COLUMNS * ROWS];
        for step in before.steps(after, self.noise).filter(|step| step.has_changed) {
            shares[step.row / POINTS * COLUMNS + step.column / POINTS] += 0.5 / (POINTS * POINTS) as f32;
        }
        // A cell has too few steps for a median, and a quarter of a row has enough.
        let mut strips: Vec<f32> =
            shares.chunks(COLUMNS / 4).map(|strip| strip.iter().sum::<f32>() / strip.len() as f32).collect();
        let quartile = strips.len() / 4;
        self.churn = *strips.select_nth_unstable_by(quartile, f32::total_cmp).1;

        let mut is_free = [true; COLUMNS * ROWS];
        occupied.flat_map(|rect| self.cells_under(&rect)).for_each(|cell| is_free[cell] = false);
        self.cells.resize(COLUMNS * ROWS, [0.0; 2]);
        for cell in (0..COLUMNS * ROWS).filter(|&cell| is_free[cell]) {
            let stirs = f32::from(self.is_stir(shares[cell] / 2.0));
            let [watched, share] = &mut self.cells[cell];
            *watched = (*watched + seconds).min(MEMORY_SECONDS);
            // The floor keeps a quiet cell from decaying into slow subnormal numbers.
            *share = (*share + (stirs - *share) * seconds / *watched).max(f32::EPSILON);
        }
    }

    fn is_stir(&self, changed_share: f32) -> bool {
        changed_share > STIR_SHARE + CHURN_MARGIN * self.churn
    }

    /// Whether what is in the mask has stirred between two probes of it.
    pub fn stirs(&self, before: &Probe, after: &Probe) -> bool {
        self.is_stir(changed_share(before.steps(after, self.noise).filter(|step| step.is_inside.contains(&true))))
    }

    /// Whether the mask in `rect` has both hidden edges and brought its own with this frame. Light does one or the other.
    pub fn has_replaced_scenery(&self, rect: &Rect) -> bool {
        let [Some(before), Some(after)] = &self.probes else { return false };
        let [columns, rows] = self.span(rect, [COLUMNS * POINTS, ROWS * POINTS]);
        let is_inside =
            |step: &Contrast| step.is_inside[1] && columns.contains(&step.column) && rows.contains(&step.row);
        let share = |has_grown: bool| {
            let steps = before.steps(after, self.noise).filter(is_inside);
            changed_share(
                steps.map(|step| Contrast { has_changed: step.has_changed && step.has_grown == has_grown, ..step }),
            )
        };
        self.waited == 0.0 && self.is_stir(share(true).min(share(false)))
    }

    /// Whether leaves, water or a clock keep much of `rect` astir.
    pub fn is_restless(&self, rect: &Rect) -> bool {
        let is_restless = |cell: &usize| self.cells.get(*cell).is_some_and(|[_, share]| *share > RESTLESS_SHARE);
        let cells = || self.cells_under(&rect.grown(GUST_REACH));
        4 * cells().filter(is_restless).count() > cells().count()
    }

    fn cells_under(&self, rect: &Rect) -> impl Iterator<Item = usize> + use<> {
        let [columns, rows] = self.span(rect, [COLUMNS, ROWS]);
        rows.flat_map(move |row| columns.clone().map(move |column| row * COLUMNS + column))
    }

    /// The columns and rows that `rect` touches in a grid over the picture.
    fn span(&self, rect: &Rect, counts: [usize; 2]) -> [std::ops::Range<usize>; 2] {
        let extent = self.probes[1].as_ref().map_or([1.0; 2], |probe| probe.rect.high);
        [0, 1].map(|axis| {
            let index = |place: f32| ((place / extent[axis] * counts[axis] as f32) as usize).min(counts[axis] - 1);
            index(rect.low[axis])..index(rect.high[axis]) + 1
        })
    }
}
