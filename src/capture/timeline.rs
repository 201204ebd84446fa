//! Stream time that never runs backwards, whatever the source's time stamps do.

use std::time::{Duration, Instant};

/// A camera whose stamps leap this much further than the real clock has reset its own.
const MAX_LEAD_SECONDS: f64 = 5.0;
/// Time between frames that arrive together.
const MIN_STEP_SECONDS: f64 = 0.001;

/// Follows the source's stamps while they make sense, and bridges the places where they are missing or jump.
#[derive(Default)]
pub(super) struct Timeline {
    last: Option<f64>,
    /// From the source's stamps to stream time.
    offset: Option<f64>,
    /// How far a stamp may lie before the latest.
    slack: f64,
}

impl Timeline {
    /// For packets, which come in another order than they are shown, by up to `slack` seconds.
    pub fn out_of_order(slack: f64) -> Self {
        Self { slack, ..Self::default() }
    }

    /// The time of the next frame. `step` is the best guess at the seconds since the frame before.
    pub fn place(&mut self, stamp: Option<f64>, step: f64, is_live: bool) -> f64 {
        let guess = self.last.map_or(0.0, |last| last + step.max(MIN_STEP_SECONDS));
        let stamped = stamp.zip(self.offset).map(|(stamp, offset)| stamp + offset);
        let is_sound = |time: &f64| {
            let is_next = self.last.is_none_or(|last| time + self.slack > last && (time - last).abs() > 1e-5);
            is_next && !(is_live && *time > guess + MAX_LEAD_SECONDS)
        };
        let time = stamped.filter(is_sound).unwrap_or_else(|| {
            self.offset = stamp.map(|stamp| guess - stamp).or(self.offset);
            guess
        });
        self.last = Some(self.last.map_or(time, |last| last.max(time)));
        // Whole microseconds print without rounding noise.
        (time * 1e6).round() / 1e6
    }

    /// The stamps that follow have nothing to do with those before.
    pub fn splice(&mut self) {
        self.offset = None;
    }
}

/// Chooses evenly spread frames, at most so many a second.
pub(super) struct RateCap {
    interval: f64,
    due: f64,
}

impl RateCap {
    pub fn new(max_fps: Option<f64>) -> Self {
        Self { interval: max_fps.map_or(0.0, f64::recip), due: 0.0 }
    }

    pub fn admits(&mut self, time: f64) -> bool {
        // The slack keeps jitter from costing frames, and the schedule keeps the mean rate.
        let is_due = time >= self.due - self.interval / 8.0;
        if is_due {
            self.due = (self.due + self.interval).max(time + self.interval / 2.0);
        }
        is_due
    }
}

/// Holds a recording back to its own speed.
#[derive(Default)]
pub(crate) struct Pace {
    origin: Option<(Instant, f64)>,
}

impl Pace {
    /// Longer gaps in a recording are cut short, and a longer delay is not caught up.
    const MAX_GAP_SECONDS: f64 = 2.0;

    /// How long to wait before the frame at stream time `time` is due.
    pub fn delay(&mut self, time: f64) -> Duration {
        let now = Instant::now();
        let (start, start_time) = *self.origin.get_or_insert((now, time));
        let early = time - start_time - now.saturating_duration_since(start).as_secs_f64();
        let delay = Duration::from_secs_f64(early.clamp(0.0, Self::MAX_GAP_SECONDS));
        if early.abs() > Self::MAX_GAP_SECONDS {
            self.origin = Some((now + delay, time));
        }
        delay
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(stamps: &[Option<f64>], is_live: bool) -> Vec<f64> {
        let mut timeline = Timeline::default();
        stamps.iter().map(|&stamp| timeline.place(stamp, 0.1, is_live)).collect()
    }

    #[test]
    fn missing_repeated_and_backward_stamps_are_bridged() {
        let stamps = [None, Some(50.0), Some(50.5), None, Some(51.0), Some(51.0), Some(3.0), Some(3.5)];
        assert_eq!(times(&stamps, false), [0.0, 0.1, 0.6, 0.7, 1.1, 1.2, 1.3, 1.8]);
    }

    #[test]
    fn a_long_gap_is_true_in_a_recording_but_not_from_a_camera() {
        let stamps = [Some(1.0), Some(3601.0), Some(3601.5)];
        assert_eq!(times(&stamps, false), [0.0, 3600.0, 3600.5]);
        assert_eq!(times(&stamps, true), [0.0, 0.1, 0.6]);
    }

    #[test]
    fn the_rate_cap_holds_its_rate_under_jitter() {
        let mut random = fastrand::Rng::with_seed(1);
        for (fps, cap, expected) in [(25, 10.0, 1000), (30, 5.0, 500), (5, 5.0, 500), (2, 5.0, 200)] {
            let mut cap = RateCap::new(Some(cap));
            let admitted =
                (0..100 * fps).filter(|&index| cap.admits(f64::from(index) / f64::from(fps) + 0.02 * random.f64()));
            assert!(admitted.count().abs_diff(expected) <= 1, "{fps} fps");
        }
    }
}
