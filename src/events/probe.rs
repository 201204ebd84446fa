//! Whether something stirs in a part of the picture, judged from the picture and not from the mask.
//!
//! A mask changes whenever the model learns, and levels change with the light. Edges come, go and turn round only
//! when something moves. So a probe samples a grid of points, and compares the steps between neighbours.

use super::observation::Observation;
use super::rect::Rect;

/// In grey levels, by how much a step has to change on top of the noise.
const LEAST_CHANGE: f32 = 3.0;
/// The median difference between two samples of a point, times this, is beyond what noise does to a step.
const NOISE_MARGIN: f32 = 5.0;
/// A share of fewer steps than this says little, and is taken of this many.
const ENOUGH_STEPS: usize = 64;

/// What has become of the step between two neighbouring points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Same,
    Grown,
    Faded,
}

/// A grid of samples from one frame.
#[derive(Clone, Debug, Default)]
pub struct Probe {
    pub rect: Rect,
    /// The pixel columns and rows of its points.
    lines: [Vec<usize>; 2],
    /// Row by row. An excluded point is NaN, whose steps never change.
    levels: Vec<f32>,
}

impl Probe {
    pub fn take(frame: &Observation, rect: Rect, counts: [usize; 2]) -> Self {
        let ruler = frame.ruler();
        let lines = [0, 1].map(|axis| {
            let spacing = rect.size()[axis] / counts[axis] as f32;
            let place = |index: usize| rect.low[axis] + spacing * index as f32 + spacing / 2.0;
            (0..counts[axis]).map(|index| ruler.pixel(axis, place(index))).collect::<Vec<_>>()
        });
        let mut levels = vec![0.0; counts[0] * counts[1]];
        for (levels, &y) in levels.chunks_exact_mut(counts[0]).zip(&lines[1]) {
            let rows = [y.saturating_sub(1), y];
            let [above, row] = rows.map(|y| frame.luma.row(y));
            for (level, &x) in levels.iter_mut().zip(&lines[0]) {
                let pair = |row: &[u8]| u16::from(row[x.saturating_sub(1)]) + u16::from(row[x]);
                *level = f32::from(pair(above) + pair(row)) / 4.0;
            }
            if let Some(excluded) = frame.excluded {
                let is_excluded = |x: usize| excluded.get(x, y) || excluded.get(x.saturating_sub(1), rows[0]);
                levels
                    .iter_mut()
                    .zip(&lines[0])
                    .filter(|(_, x)| is_excluded(**x))
                    .for_each(|(level, _)| *level = f32::NAN);
            }
        }
        Self { rect, lines, levels }
    }

    /// Which of its points lie in the mask of `frame`.
    pub fn cover(&self, frame: &Observation) -> Vec<bool> {
        let [columns, rows] = &self.lines;
        let mut cover = Vec::with_capacity(self.levels.len());
        rows.iter().for_each(|&y| cover.extend(columns.iter().map(|&x| frame.foreground.get(x, y))));
        cover
    }

    /// The median by which the points differ from those of a `later` probe, once the light's change is taken off.
    pub fn noise(&self, later: &Self) -> f32 {
        let pairs = self.levels.as_chunks().0.iter().zip(later.levels.as_chunks().0);
        let changes = pairs.map(|([a, b], [c, d]): (&[f32; 2], _)| ((c - d) - (a - b)).abs());
        // The bits of a number that is not negative are in its order, and compare faster.
        let mut bits = Vec::with_capacity(changes.len() + 1);
        bits.extend(changes.filter(|change| !change.is_nan()).map(f32::to_bits).chain([0]));
        let middle = bits.len() / 2;
        f32::from_bits(*bits.select_nth_unstable(middle).1) / std::f32::consts::SQRT_2
    }

    /// Compares it with a `later` probe of the same points.
    pub fn compare(&self, later: &Self, noise: f32) -> Comparison {
        let (columns, least) = (self.lines[0].len(), LEAST_CHANGE + NOISE_MARGIN * noise);
        let mut edges = [1, columns].map(|offset| {
            let [before, after] =
                [self, later].map(|probe| probe.levels.iter().zip(&probe.levels[offset..]).map(|(a, b)| a - b));
            let judge = |(before, after): (f32, f32)| {
                let (change, has_grown) = ((after - before).abs(), after.abs() > before.abs());
                // Light may halve a step or double it.
                let has_changed = change > least + if has_grown { after.abs() } else { before.abs() } / 2.0;
                match (has_changed, has_grown) {
                    (false, _) => Edge::Same,
                    (true, true) => Edge::Grown,
                    (true, false) => Edge::Faded,
                }
            };
            let mut edges = vec![Edge::Same; self.levels.len()];
            edges.iter_mut().zip(before.zip(after)).for_each(|(edge, steps)| *edge = judge(steps));
            edges
        });
        // The last point of a row has no neighbour to its right.
        edges[0].chunks_exact_mut(columns).for_each(|row| row[columns - 1] = Edge::Same);
        Comparison { columns, edges }
    }
}

/// For each point of a probe, its step to the right and its step down.
#[derive(Default)]
pub struct Comparison {
    columns: usize,
    pub edges: [Vec<Edge>; 2],
}

impl Comparison {
    /// Of the steps between two points that `is_inside` accepts, the shares that have grown and that have faded.
    pub fn shares(&self, is_inside: impl Fn(usize, usize) -> bool) -> [f32; 2] {
        let (mut count, mut changed) = (0, [0_usize; 2]);
        for (edges, offset) in self.edges.iter().zip([1, self.columns]) {
            for (point, &edge) in edges[..edges.len() - offset].iter().enumerate() {
                if is_inside(point, point + offset) {
                    count += 1;
                    changed[0] += usize::from(edge == Edge::Grown);
                    changed[1] += usize::from(edge == Edge::Faded);
                }
            }
        }
        changed.map(|changed| changed as f32 / count.max(ENOUGH_STEPS) as f32)
    }
}
