//! Whether something stirs in a part of the picture, judged from the picture and not from the mask.
//!
//! A mask changes whenever the model learns, and levels change with the light. Edges come, go and turn round only
//! when something moves. So a probe samples a grid of points, and compares the steps between neighbours.

use super::observation::Observation;
use super::rect::Rect;

/// In grey levels, by how much a step has to change on top of the noise.
const LEAST_CHANGE: f32 = 5.0;
/// The median difference between two samples of a point, times this, is beyond what noise does to a step.
const NOISE_MARGIN: f32 = 5.0;

#[derive(Clone, Copy, Debug)]
struct Reading {
    level: f32,
    is_foreground: bool,
    is_excluded: bool,
}

/// A grid of samples from one frame.
#[derive(Clone, Debug, Default)]
pub struct Probe {
    pub rect: Rect,
    columns: usize,
    samples: Vec<Reading>,
}

/// Two neighbouring points, as two probes saw them.
pub struct Contrast {
    /// Of the first point.
    pub column: usize,
    pub row: usize,
    pub has_changed: bool,
    pub has_grown: bool,
    /// Whether both points lay in the mask, before and after.
    pub is_inside: [bool; 2],
}

impl Probe {
    pub fn take(frame: &Observation, rect: Rect, counts: [usize; 2]) -> Self {
        let ruler = frame.ruler();
        let [columns, rows] = [0, 1].map(|axis| {
            let place = |index: usize| rect.low[axis] + rect.size()[axis] * (index as f32 + 0.5) / counts[axis] as f32;
            (0..counts[axis]).map(|index| ruler.pixel(axis, place(index))).collect::<Vec<_>>()
        });
        let mut samples = Vec::with_capacity(counts[0] * counts[1]);
        for y in rows {
            let [above, row] = [y.saturating_sub(1), y].map(|y| frame.luma.row(y));
            samples.extend(columns.iter().map(|&x| {
                let pair = |row: &[u8]| u16::from(row[x.saturating_sub(1)]) + u16::from(row[x]);
                Reading {
                    level: f32::from(pair(above) + pair(row)) / 4.0,
                    is_foreground: frame.foreground.get(x, y),
                    is_excluded: frame.is_excluded(x, y) || frame.is_excluded(x.saturating_sub(1), y.saturating_sub(1)),
                }
            }));
        }
        Self { rect, columns: counts[0], samples }
    }

    /// The median by which the points differ from those of a `later` probe, once the light's change is taken off.
    pub fn noise(&self, later: &Self) -> f32 {
        let pairs = self.samples.iter().zip(&later.samples).filter(|(_, after)| !after.is_excluded);
        let gains = pairs.map(|(before, after)| after.level - before.level);
        let mut changes: Vec<_> = gains.clone().zip(gains.skip(1)).map(|(a, b)| (4.0 * (a - b).abs()) as u16).collect();
        changes.push(0);
        let middle = changes.len() / 2;
        f32::from(*changes.select_nth_unstable(middle).1) / 4.0 / std::f32::consts::SQRT_2
    }

    /// Compares it with a `later` probe of the same points.
    pub fn steps(&self, later: &Self, noise: f32) -> impl Iterator<Item = Contrast> {
        let (count, columns) = (self.samples.len().min(later.samples.len()), self.columns.max(1));
        let across = (0..count).filter(move |index| index % columns + 1 < columns).map(|index| (index, index + 1));
        let down = (columns..count).map(move |index| (index - columns, index));
        let is_read = |index: usize| !later.samples[index].is_excluded;
        across.chain(down).filter(move |&(first, second)| is_read(first) && is_read(second)).map(
            move |(first, second)| {
                let [before, after] =
                    [self, later].map(|probe| probe.samples[first].level - probe.samples[second].level);
                // Light may halve a step or double it.
                let allowed = LEAST_CHANGE + NOISE_MARGIN * noise + before.abs().max(after.abs()) / 2.0;
                Contrast {
                    column: first % columns,
                    row: first / columns,
                    has_changed: (after - before).abs() > allowed,
                    has_grown: after.abs() > before.abs(),
                    is_inside: [self, later]
                        .map(|probe| probe.samples[first].is_foreground && probe.samples[second].is_foreground),
                }
            },
        )
    }
}

/// The share of `steps` that have changed, if there are enough of them to tell.
pub fn changed_share(steps: impl Iterator<Item = Contrast>) -> f32 {
    const ENOUGH: usize = 32;
    let (changed, count) =
        steps.fold((0, 0), |(changed, count), step| (changed + usize::from(step.has_changed), count + 1));
    changed as f32 / count.max(ENOUGH) as f32
}
