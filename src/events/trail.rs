//! Where a blob has been, and whether that is travel.
//!
//! An object keeps its size and advances at an even pace. Rain jumps about, an insect darts, a bough swings back, and
//! a patch that grows or fades moves one of its edges only.

use super::sighting::Sighting;

/// Samples are at least this many seconds apart, so that the test is the same at any frame rate.
const SPACING: f64 = 0.06;
const CAPACITY: usize = 32;
/// In its own lengths a second. A car on a motorway makes 8, and an insect near the lens 20 or more.
pub const MAX_SPEED: f32 = 12.0;
/// The scatter about an even course that is allowed, as a share of the distance.
const MAX_SCATTER: f64 = 0.1;

/// How much travel it takes.
#[derive(Clone, Copy, Debug)]
pub struct Proof {
    pub seconds: f32,
    pub samples: usize,
    pub distance: f32,
}

#[derive(Clone, Debug, Default)]
pub struct Trail(Vec<(f64, Sighting)>);

impl Trail {
    /// Whether it took the sample.
    pub fn offer(&mut self, time: f64, sighting: &Sighting) -> bool {
        let is_due = self.0.last().is_none_or(|(last, _)| time - last >= SPACING);
        if is_due {
            // The past thins out instead of ending, so that a creeping pace shows too.
            if self.0.len() == CAPACITY {
                let mut index = 0;
                self.0.retain(|_| (index >= CAPACITY / 2 || index % 2 == 1, index += 1).0);
            }
            self.0.push((time, *sighting));
        }
        is_due
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The mean over its samples.
    pub fn doubt(&self) -> f32 {
        self.0.iter().map(|(_, sighting)| sighting.doubt).sum::<f32>() / self.0.len() as f32
    }

    /// Tries each stretch that ends now: short ones for fast objects, and long ones for slow.
    pub fn shows_travel(&self, proof: Proof) -> bool {
        let Some((now, last)) = self.0.last() else { return false };
        let mut fit = Fit::default();
        self.0.iter().rev().zip(1..).any(|((time, first), count)| {
            fit.add(now - time, [first.centre[0], first.centre[1], first.area.sqrt()]);
            let (seconds, distance) = ((now - time) as f32, shift(first, last));
            count >= proof.samples
                && seconds >= proof.seconds
                && (proof.distance..MAX_SPEED * seconds * last.rect.length()).contains(&distance)
                && fit.scatter() < MAX_SCATTER * f64::from(distance)
        })
    }
}

/// How far the whole box has moved: along each axis, the lesser of its two edges' ways, if they agree.
fn shift(from: &Sighting, to: &Sighting) -> f32 {
    let [across, down] = [0, 1].map(|axis| {
        let (low, high) = (to.rect.low[axis] - from.rect.low[axis], to.rect.high[axis] - from.rect.high[axis]);
        if from.is_cut[axis] && to.rect.size()[axis] > from.rect.size()[axis] {
            // It is coming in, and its rear edge is still out of view.
            (low + high).abs() / 2.0
        } else if low * high > 0.0 {
            low.abs().min(high.abs())
        } else {
            0.0
        }
    });
    across.hypot(down)
}

/// A least-squares line through places and sizes, over time.
#[derive(Default)]
struct Fit {
    count: f64,
    time: f64,
    time_squared: f64,
    values: [f64; 3],
    products: [f64; 3],
    squares: f64,
}

impl Fit {
    fn add(&mut self, time: f64, values: [f32; 3]) {
        (self.count, self.time, self.time_squared) =
            (self.count + 1.0, self.time + time, self.time_squared + time * time);
        for (axis, value) in values.map(f64::from).into_iter().enumerate() {
            self.values[axis] += value;
            self.products[axis] += value * time;
            self.squares += value * value;
        }
    }

    /// The deviation from the line.
    fn scatter(&self) -> f64 {
        let spread = self.time_squared - self.time * self.time / self.count;
        let explained = |axis: usize| {
            let covariance = self.products[axis] - self.values[axis] * self.time / self.count;
            self.values[axis].powi(2) / self.count + covariance * covariance / spread
        };
        ((self.squares - (0..3).map(explained).sum::<f64>()).max(0.0) / (self.count - 2.0)).sqrt()
    }
}
