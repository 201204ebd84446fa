//! The time by which things grow old. A wall clock can leap by years and come back, and what was deleted meanwhile
//! would stay deleted, so a leap is believed only once it has lasted.

use std::time::{Duration, Instant};

use jiff::Timestamp;

/// A leap must last for its own length divided by this, but no longer than [`LONGEST_DOUBT`].
const PROOF_RATIO: u32 = 60;
const LONGEST_DOUBT: Duration = Duration::from_secs(86_400);
/// Less than this is no leap.
const TOLERANCE: Duration = Duration::from_secs(60);

pub(super) struct SteadyClock {
    believed: Timestamp,
    last_look: Instant,
    /// Since when the wall clock has disagreed.
    doubted_since: Option<Instant>,
}

impl SteadyClock {
    /// The time during which the daemon was stopped is a leap like any other.
    pub fn new(last_believed: Timestamp, now: Instant) -> Self {
        Self { believed: last_believed, last_look: now, doubted_since: None }
    }

    /// The earlier of the believed time and `wall`.
    pub fn read(&mut self, wall: Timestamp, now: Instant) -> Timestamp {
        let passed = now - std::mem::replace(&mut self.last_look, now);
        self.believed = self.believed.checked_add(passed).unwrap_or(wall);
        let leap = wall.duration_since(self.believed).unsigned_abs();
        let lasted = now - *self.doubted_since.get_or_insert(now);
        if leap < TOLERANCE || lasted >= (leap / PROOF_RATIO).min(LONGEST_DOUBT) {
            (self.believed, self.doubted_since) = (wall, None);
        }
        self.believed.min(wall)
    }

    pub fn believed(&self) -> Timestamp {
        self.believed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: i64 = 86_400;

    /// Reads a clock at each pair of seconds since the start and error of the wall clock, and gives its own errors.
    fn errors<const N: usize>(looks: [(i64, i64); N]) -> [i64; N] {
        let (start, wall) = (Instant::now(), |second| Timestamp::from_second(1_800_000_000 + second).unwrap());
        let mut clock = SteadyClock::new(wall(0), start);
        looks.map(|(second, error)| {
            let read = clock.read(wall(second + error), start + Duration::from_secs(second as u64));
            read.duration_since(wall(second)).as_secs()
        })
    }

    #[test]
    fn a_leap_that_does_not_last_ages_nothing() {
        assert_eq!(errors([(0, 40 * DAY), (9, 40 * DAY), (10, 0), (DAY, 40 * DAY), (DAY + 3600, 40 * DAY)]), [0; 5]);
    }

    #[test]
    fn a_leap_that_lasts_is_believed_within_a_day() {
        assert_eq!(errors([(0, 3600), (59, 3600), (60, 3600)]), [0, 0, 3600]);
        assert_eq!(errors([(0, 9000 * DAY), (DAY - 1, 9000 * DAY), (DAY, 9000 * DAY)]), [0, 0, 9000 * DAY]);
    }

    #[test]
    fn a_clock_that_starts_in_the_past_is_back_as_soon_as_it_is_set() {
        assert_eq!(errors([(0, -9000 * DAY), (30, 0)]), [-9000 * DAY, 0]);
    }
}
