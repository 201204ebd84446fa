//! Keeps a flickering light from flooding the events.

/// A change that follows another within this time is part of it.
const GAP_SECONDS: f32 = 1.5;
/// This many pass in a row, then one for each refill.
const BURST: f32 = 3.0;
const REFILL_SECONDS: f32 = 20.0;

pub struct Throttle {
    tokens: f32,
    quiet_seconds: f32,
}

impl Default for Throttle {
    fn default() -> Self {
        Self { tokens: BURST, quiet_seconds: GAP_SECONDS }
    }
}

impl Throttle {
    pub fn wait(&mut self, seconds: f32) {
        self.quiet_seconds = (self.quiet_seconds + seconds).min(GAP_SECONDS);
        self.tokens = (self.tokens + seconds / REFILL_SECONDS).min(BURST);
    }

    /// Whether a change that happens now is announced.
    pub fn admits(&mut self) -> bool {
        let admits = std::mem::take(&mut self.quiet_seconds) >= GAP_SECONDS && self.tokens >= 1.0;
        self.tokens -= f32::from(admits);
        admits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(period: u16, count: u16) -> Vec<u16> {
        let mut throttle = Throttle::default();
        let passes = |_: &u16| (throttle.admits(), throttle.wait(period.into())).0;
        (0..count).map(|index| index * period).filter(passes).collect()
    }

    #[test]
    fn three_pass_in_a_row_and_then_one_in_twenty_seconds() {
        assert_eq!(admitted(3, 16), [0, 3, 6, 21, 42]);
    }

    #[test]
    fn unbroken_flicker_is_one_change() {
        assert_eq!(admitted(1, 100), [0]);
    }
}
