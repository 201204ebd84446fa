//! An even clock for frames that arrive, or are stamped, in clumps.
//!
//! A camera takes its pictures at a steady pace, but Wi-Fi delivers them two or ten at once. By their stamps, things
//! would leap and then stand still. So the time between frames is read off a line fitted to the recent stamps.

use std::collections::VecDeque;

use crate::frame::Stamp;

/// The line is fitted over this long, or over this many frames if they take longer.
const MEMORY_SECONDS: f64 = 2.0;
const LEAST_FRAMES: usize = 8;
/// Bounds the work when the stamps hardly advance.
const MOST_FRAMES: usize = 256;
const SHORTEST_STEP: f64 = 0.001;
/// A longer gap is a true pause, and counts as this long.
const LONGEST_STEP: f64 = 2.0;

#[derive(Clone, Debug, Default)]
pub struct Clock {
    last: Option<Stamp>,
    /// For each recent frame, the frames and the seconds since the one before.
    gaps: VecDeque<[f64; 2]>,
}

impl Clock {
    /// The seconds that passed in the scene since the frame before, from 1 ms to 2 s.
    pub fn step(&mut self, stamp: Stamp) -> f32 {
        let Some(last) = self.last.replace(stamp) else { return SHORTEST_STEP as f32 };
        let (frames, seconds) = (stamp.index.saturating_sub(last.index).max(1) as f64, stamp.time - last.time);
        if seconds > LONGEST_STEP {
            return LONGEST_STEP as f32;
        }
        self.gaps.push_front([frames, seconds.max(0.0)]);
        let mut age = 0.0;
        let recent = self.gaps.iter().take_while(|[_, seconds]| {
            age += seconds;
            age <= MEMORY_SECONDS
        });
        self.gaps.truncate(recent.count().clamp(LEAST_FRAMES, MOST_FRAMES));
        (frames * self.interval().unwrap_or(0.0)).clamp(SHORTEST_STEP, LONGEST_STEP) as f32
    }

    /// The seconds from one of the camera's frames to its next, once two have come.
    pub fn interval(&self) -> Option<f64> {
        // These weights give the slope of the least-squares line.
        let (mut frames, mut seconds) = (0.0, 0.0);
        for (place, gap) in self.gaps.iter().enumerate() {
            let weight = ((place + 1) * (self.gaps.len() - place)) as f64;
            (frames, seconds) = (frames + weight * gap[0], seconds + weight * gap[1]);
        }
        (frames > 0.0).then(|| seconds / frames)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(stamps: impl IntoIterator<Item = (u64, f64)>) -> Vec<f32> {
        let mut clock = Clock::default();
        stamps.into_iter().map(|(index, time)| clock.step(Stamp { index, time, ..Stamp::default() })).collect()
    }

    #[test]
    fn an_even_stream_keeps_its_steps_and_dropped_frames_their_time() {
        for fps in [0.5, 1.0, 25.0, 60.0] {
            let found = steps((0..100).map(|index| (index, index as f64 / fps)));
            assert!(found[1..].iter().all(|&step| (f64::from(step) * fps - 1.0).abs() < 1e-6), "{fps}: {found:?}");
        }
        let found = steps([0, 1, 2, 5, 6].map(|index| (index, index as f64 / 10.0)));
        assert_eq!(found[1..], [0.1, 0.1, 0.3, 0.1]);
    }

    #[test]
    fn clumps_are_spread_out() {
        for (clump, fps) in [(2, 2.0), (2, 10.0), (3, 10.0), (5, 15.0), (12, 25.0)] {
            let time = |index: u64| (index / clump * clump) as f64 / fps + (index % clump) as f64 / 500.0;
            let found = steps((0..300).map(|index| (index, time(index))));
            let worst = found[50..].iter().map(|&step| (f64::from(step) * fps - 1.0).abs()).fold(0.0, f64::max);
            assert!(worst < 0.15, "clumps of {clump} at {fps} fps: off by {worst}");
        }
    }

    #[test]
    fn a_pause_is_not_spread_and_a_new_rate_is_followed() {
        assert_eq!(steps([(0, 0.0), (1, 0.1), (2, 60.0), (3, 60.1)])[1..], [0.1, 2.0, 0.1]);
        let slowing =
            (0..120_u64).map(|index| (index, index.min(100) as f64 / 25.0 + index.saturating_sub(100) as f64 / 5.0));
        assert_eq!(steps(slowing)[112], 0.2);
    }

    #[test]
    fn senseless_stamps_give_steps_within_bounds() {
        let found = steps([(5, 3.0), (5, 3.0), (0, -9.0), (0, f64::NAN), (u64::MAX, f64::INFINITY), (1, 1.0)]);
        assert!(found.iter().all(|step| (0.001..=2.0).contains(step)), "{found:?}");
    }
}
