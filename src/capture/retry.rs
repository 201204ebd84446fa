//! Connecting to a camera again and again, as fast as is wise.

use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use super::{CaptureError, Stop};

const FIRST_RETRY: Duration = Duration::from_millis(200);
const SLOWEST_RETRY: Duration = Duration::from_secs(2);
/// Cameras lock an account after a few wrong passwords in a row.
const FIRST_LOGIN_RETRY: Duration = Duration::from_secs(60);
const SLOWEST_LOGIN_RETRY: Duration = Duration::from_secs(900);

/// Calls `connect` until `stop` fires. It counts the frames that it gets, and `report` is told of each new problem.
pub(crate) fn keep_connecting(
    stop: &Stop,
    mut connect: impl FnMut(&mut u64) -> Result<Infallible, CaptureError>,
    mut report: impl FnMut(String),
) {
    let (mut back_off, mut reported) = (BackOff::default(), String::new());
    while !stop.is_stopped() {
        let (started, mut frames) = (Instant::now(), 0);
        let Err(error) = catch_unwind(AssertUnwindSafe(|| connect(&mut frames)))
            .unwrap_or_else(|_| Err(CaptureError::unusable("the decoder crashed")));
        if stop.is_stopped() {
            return;
        }
        let wait = back_off.after(&error, frames);
        let problem = match error {
            CaptureError::LoginRefused => format!(
                "{error}. A corrected login is tried at once, and this one only after {} min, so that the camera does \
                 not lock the account",
                wait.as_secs() / 60
            ),
            _ => error.to_string(),
        };
        if frames > 0 || problem != reported {
            reported.clone_from(&problem);
            report(problem);
        }
        // Time spent waiting for a camera that does not answer counts as back-off too.
        stop.wait(if frames == 0 { wait.saturating_sub(started.elapsed()) } else { wait });
    }
}

#[derive(Default)]
struct BackOff {
    usual: Duration,
    login: Duration,
}

impl BackOff {
    /// How long to wait after a connection that gave `frames` and ended in `error`.
    fn after(&mut self, error: &CaptureError, frames: u64) -> Duration {
        // A source that ends after one frame must not be opened in a tight loop.
        if frames > 1 {
            *self = Self::default();
        }
        let (wait, first, slowest) = match error {
            CaptureError::LoginRefused => (&mut self.login, FIRST_LOGIN_RETRY, SLOWEST_LOGIN_RETRY),
            _ => (&mut self.usual, FIRST_RETRY, SLOWEST_RETRY),
        };
        *wait = (*wait * 2).clamp(first, slowest);
        *wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retries_slow_down_and_a_good_connection_resets_them() {
        let mut back_off = BackOff::default();
        let mut wait = |error, frames| back_off.after(&error, frames).as_secs_f64();
        assert_eq!(
            [0, 0, 0, 1, 0, 0].map(|frames| wait(CaptureError::Refused, frames)),
            [0.2, 0.4, 0.8, 1.6, 2.0, 2.0]
        );
        assert_eq!([(); 6].map(|()| wait(CaptureError::LoginRefused, 0)), [60.0, 120.0, 240.0, 480.0, 900.0, 900.0]);
        assert_eq!(wait(CaptureError::Disconnected, 100), 0.2);
        assert_eq!(wait(CaptureError::LoginRefused, 0), 60.0);
    }
}
