//! How long a decoder may wait for its analysis before it drops a frame.
//!
//! Work comes in bursts: cameras start together, their keyframes coincide, and a network delivers a second at once.
//! Decoders that never waited would then take the cores from the analysis, only to decode frames that are dropped.
//! While one waits, its video waits still compressed, which costs next to no memory.

use std::time::{Duration, Instant};

/// Well under the delay at which a camera skips to its next keyframe.
const MOST: Duration = Duration::from_millis(500);
/// It comes back this many times slower than it is used, so a lasting overload drops frames and masks stay fresh.
const RECOVERY: u32 = 10;

pub struct Leeway {
    left: Duration,
    since: Instant,
}

impl Leeway {
    pub fn new(now: Instant) -> Self {
        Self { left: MOST, since: now }
    }

    /// Gives the longest that the wait may be.
    pub fn begin_wait(&mut self, now: Instant) -> Duration {
        self.left = (self.left + (now - std::mem::replace(&mut self.since, now)) / RECOVERY).min(MOST);
        self.left
    }

    pub fn end_wait(&mut self, now: Instant) {
        self.left = self.left.saturating_sub(now - std::mem::replace(&mut self.since, now));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_may_use_all_of_it_and_a_lasting_overload_only_a_trickle() {
        let (mut now, frame) = (Instant::now(), Duration::from_millis(100));
        let mut leeway = Leeway::new(now);
        let mut wait_in_full_after = |pause| {
            now += pause;
            let patience = leeway.begin_wait(now);
            now += patience;
            leeway.end_wait(now);
            patience
        };
        assert_eq!([frame; 3].map(&mut wait_in_full_after), [MOST, frame / RECOVERY, frame / RECOVERY]);
        assert_eq!(wait_in_full_after(Duration::from_secs(3600)), MOST);
    }
}
