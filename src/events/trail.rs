//! The recent past of a blob, and the test that tells travel from flicker.
//!
//! An object keeps its size and advances at a steady pace. Noise and rain jump about, an insect darts, a web or a
//! bough swings back, and a clock or a patch of light changes in steps without going anywhere.

use super::sighting::{SMALL_AREA, Sighting};

/// Samples are at least this many seconds apart, so that the test costs the same at any frame rate.
const SPACING: f64 = 0.06;
/// A blob that is suddenly this much longer has touched something, such as a raindrop. That gets time to pass.
const SWOLLEN: f32 = 1.15;
const SWOLLEN_SPACING: f64 = 0.18;
/// The stretches of the past that are tried, in samples: short for fast objects, long for slow ones.
const WINDOWS: [usize; 9] = [3, 4, 5, 6, 8, 11, 15, 22, CAPACITY];
const CAPACITY: usize = 32;
/// In its own lengths a second. A car on a motorway makes 8, and an insect near the lens 20 or more.
pub const MAX_SPEED: f32 = 12.0;

/// A sample strays when it is off the line by this share of the distance, and this share of the samples may.
const STRAY_SHARE: f32 = 0.25;
const OUTLIER_SHARE: f32 = 0.32;

/// The share by which the height of a small blob may differ from its usual one, in most samples.
const JOLT: f32 = 0.12;

/// How much travel it takes.
#[derive(Clone, Copy, Debug)]
pub struct Proof {
    pub seconds: f32,
    pub samples: usize,
    pub distance: f32,

    /// Whether it has to get further than it has been before, which the digits of a clock never do.
    pub needs_new_ground: bool,
}

#[derive(Clone, Copy, Debug)]
struct Sample {
    time: f64,
    /// Seconds in which the blob was missing, since the trail began.
    missed: f64,
    sighting: Sighting,
}

#[derive(Clone, Debug, Default)]
pub struct Trail {
    samples: Vec<Sample>,
    missed: f64,
}

impl Trail {
    /// Whether it took the sample.
    pub fn offer(&mut self, time: f64, sighting: &Sighting) -> bool {
        let is_due = self.samples.last().is_none_or(|last| {
            let is_swollen =
                sighting.length() > SWOLLEN * usual_length(&self.samples[self.samples.len().saturating_sub(3)..]);
            time - last.time >= if is_swollen { SWOLLEN_SPACING } else { SPACING }
        });
        if is_due {
            self.samples.drain(..self.samples.len().saturating_sub(CAPACITY - 1));
            self.samples.push(Sample { time, missed: self.missed, sighting: *sighting });
        }
        is_due
    }

    pub fn miss(&mut self, seconds: f32) {
        self.missed += f64::from(seconds);
    }

    pub fn sightings(&self) -> impl Iterator<Item = &Sighting> {
        self.samples.iter().map(|sample| &sample.sighting)
    }

    pub fn seconds(&self) -> f64 {
        self.samples.first().zip(self.samples.last()).map_or(0.0, |(first, last)| last.time - first.time)
    }

    pub fn mostly_glints(&self) -> bool {
        2 * self.sightings().filter(|sighting| sighting.glints()).count() >= self.samples.len()
    }

    /// Whether it has had more than `area` for as long as `proof` asks.
    pub fn stays_over(&self, area: f32, proof: Proof) -> bool {
        let large = self.samples.rsplit(|sample| sample.sighting.area <= area).next().unwrap_or_default();
        large.len() >= proof.samples && large[large.len() - 1].time - large[0].time >= proof.seconds.into()
    }

    pub fn shows_travel(&self, proof: Proof) -> bool {
        let windows = WINDOWS.iter().filter(|count| (proof.samples..=self.samples.len()).contains(count));
        windows
            .map(|count| self.samples.split_at(self.samples.len() - count))
            .any(|(before, window)| is_travel(before, window, proof))
    }
}

/// Compares the medians of the window's thirds, so that a few frames of broken or merged blobs do not matter.
fn is_travel(before: &[Sample], window: &[Sample], proof: Proof) -> bool {
    let (first, last) = (&window[0], &window[window.len() - 1]);
    let span = last.time - first.time;
    if (span as f32) < proof.seconds || last.missed - first.missed > 0.35 * span {
        return false;
    }
    let third = (window.len() + 1) / 3;
    let (early, late) = (&window[..third], &window[window.len() - third..]);
    let age = |sample: &Sample| (sample.time - first.time) as f32;
    let centre = |part: &[Sample]| [0, 1].map(|axis| median(part, |sample| sample.sighting.centre[axis]));
    let (from, to) = (centre(early), centre(late));
    let step = [to[0] - from[0], to[1] - from[1]];
    let distance = step[0].hypot(step[1]);
    if distance < proof.distance {
        return false;
    }

    let start = median(early, age);
    let seconds = median(late, age) - start;
    let strays = |place: [f32; 2], age: f32| {
        let [x, y] = [0, 1].map(|axis| place[axis] - from[axis] - step[axis] * (age - start) / seconds);
        x.hypot(y) > STRAY_SHARE * distance
    };
    let middle = &window[third..window.len() - third];
    let outliers = window.iter().filter(|sample| strays(sample.sighting.centre, age(sample))).count();
    let is_steady =
        outliers as f32 <= OUTLIER_SHARE * window.len() as f32 && !strays(centre(middle), median(middle, age));

    // A patch that the model is absorbing has a wandering centre too, but gains no ground.
    let axis = usize::from(step[1].abs() > step[0].abs());
    let front =
        |sample: &Sample| if step[axis] > 0.0 { sample.sighting.high[axis] } else { -sample.sighting.low[axis] };
    let advances = median(late, front) - median(early, front) > 0.4 * step[axis].abs();
    let further = before.iter().filter(|sample| front(sample) >= median(late, front)).count();
    let is_new_ground = !proof.needs_new_ground || further <= before.len() / 8;

    // A shadow that comes and goes changes the area more than the length.
    let growth = usual_length(late) / usual_length(early);
    let breadth = |sample: &Sample| sample.sighting.high[1 - axis] - sample.sighting.low[1 - axis];
    let comes_in = first.sighting.at_border && median(late, breadth) < 1.5 * median(early, breadth);
    let keeps_size = growth > 0.7 && (growth < 1.4 || comes_in);
    // Walking changes a figure's width, and so does its shadow. Only clutter keeps changing its height.
    let height = |sample: &Sample| sample.sighting.blob.height as f32;
    let usual_height = median(window, height);
    let is_jolt = |sample: &&Sample| (height(sample) - usual_height).abs() > JOLT * usual_height + 1.0;
    let keeps_shape = last.sighting.area > SMALL_AREA || window.iter().filter(is_jolt).count() <= window.len() / 3;
    is_steady
        && keeps_shape
        && advances
        && is_new_ground
        && keeps_size
        && distance < MAX_SPEED * seconds * usual_length(window)
}

fn usual_length(samples: &[Sample]) -> f32 {
    median(samples, |sample| sample.sighting.length())
}

fn median(samples: &[Sample], measure: impl Fn(&Sample) -> f32) -> f32 {
    let mut values = [0.0; CAPACITY];
    let values = &mut values[..samples.len()];
    values.iter_mut().zip(samples).for_each(|(value, sample)| *value = measure(sample));
    values.sort_unstable_by(f32::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
