//! Keeps a network camera current when decoding is slower than its stream.
//!
//! Unread video waits in the socket, where no ring can drop it. How much is reckoned from the time spent between
//! reads, not from the camera's clock alone, so a slow clock or a network that stalls costs no frames.

/// Seconds of video that may wait.
const MAX_BEHIND: f64 = 1.0;
/// Reading takes CPU too, but that cannot be told from waiting.
const READING_ALLOWANCE: f64 = 1.1;
/// A stream that heals gradually has no keyframe to wait for.
const MAX_SKIPPED: u32 = 300;

#[derive(Default)]
pub(super) struct Backlog {
    behind: f64,
    latest_stamp: f64,
    /// The packets skipped in a row.
    skipped: u32,
}

impl Backlog {
    /// Whether to decode a packet that was asked for `worked` seconds after the last one, and took `waited` to come.
    pub fn admits(&mut self, stamp: f64, is_key: bool, worked: f64, waited: f64) -> bool {
        let step = stamp - self.latest_stamp;
        // A small step back is a B-frame.
        if !(-1.0..0.0).contains(&step) {
            self.latest_stamp = stamp;
        }
        // Without the ceiling, a machine that wakes from sleep would skip for as long as it slept.
        self.behind = (self.behind + READING_ALLOWANCE * worked - step.max(waited)).clamp(0.0, 2.0 * MAX_BEHIND);
        let admits = match self.skipped {
            0 => self.behind <= MAX_BEHIND,
            skipped => is_key && self.behind == 0.0 || skipped >= MAX_SKIPPED,
        };
        self.skipped = if admits { 0 } else { self.skipped + 1 };
        admits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of frames decoded, and the longest delay, of ten minutes at 10 fps whose clock runs at `pace`.
    fn simulate(decoding_seconds: f64, pace: f64) -> (f64, f64) {
        let (mut backlog, mut now, mut worked, mut decoded, mut delay) = (Backlog::default(), 0.0, 0.0, 0, 0.0_f64);
        for frame in 0..6000 {
            let sent = f64::from(frame) / 10.0;
            let waited = f64::max(sent - now, 0.0);
            let admits = backlog.admits(sent * pace, frame % 20 == 0, worked, waited);
            worked = if admits { decoding_seconds } else { 0.0 };
            now += waited + worked;
            (decoded, delay) = (decoded + u32::from(admits), delay.max(now - sent));
        }
        (f64::from(decoded) / 6000.0, delay)
    }

    #[test]
    fn a_decoder_that_keeps_up_loses_nothing_whatever_the_cameras_clock_does() {
        for (decoding_seconds, pace) in [(0.085, 1.0), (0.04, 0.5), (0.04, 0.0), (0.04, 3.0)] {
            assert_eq!(simulate(decoding_seconds, pace).0, 1.0, "{decoding_seconds} s at {pace}");
        }
    }

    #[test]
    fn a_slow_decoder_stays_current_and_busy() {
        for decoding_seconds in [0.11, 0.2, 0.5] {
            let (share, delay) = simulate(decoding_seconds, 1.0);
            assert!(delay < 1.6 && share * decoding_seconds > 0.04, "{decoding_seconds} s: {share}, {delay} s late");
        }
    }
}
