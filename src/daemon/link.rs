//! The thread that keeps one camera's frames coming: it connects, decodes, and connects again.

use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::capture::{Capture, CaptureError, Frame, Options, Source, Stop, StreamInfo};
use crate::ring::{Consumer, Overflow, Producer, ring};

/// Enough for frames that arrive in a burst. It also bounds how old a frame is when its turn comes.
const RING_FRAMES: usize = 4;
const FIRST_RETRY: Duration = Duration::from_millis(200);
const SLOWEST_RETRY: Duration = Duration::from_secs(2);
/// Cameras lock an account after a few wrong passwords in a row.
const FIRST_LOGIN_RETRY: Duration = Duration::from_secs(60);
const SLOWEST_LOGIN_RETRY: Duration = Duration::from_secs(900);

pub enum Arrival {
    /// The stamps of a connection's frames start from 0.
    Frame { frame: Frame, info: StreamInfo, connection: u64 },
    /// Why there are no frames.
    Lost(String),
}

/// Dropping it stops the thread.
pub struct Link {
    pub arrivals: Consumer<Arrival>,
    skipped: Arc<AtomicU64>,
    stop: Stop,
    thread: Option<JoinHandle<()>>,
}

impl Link {
    pub fn start(source: &Source, options: &Options) -> std::io::Result<Self> {
        let ((producer, arrivals), stop) = (ring(RING_FRAMES, Overflow::DropOldest), Stop::default());
        let options = Options { looping: true, ..options.clone() };
        let skipped = Arc::<AtomicU64>::default();
        let reader = Reader { source: source.clone(), options, stop: stop.clone(), producer, skipped: skipped.clone() };
        let thread = std::thread::Builder::new().name("capture".into()).spawn(move || reader.run())?;
        Ok(Self { arrivals, skipped, stop, thread: Some(thread) })
    }

    /// The frames lost so far for lack of time, before decoding or after it.
    pub fn dropped(&self) -> u64 {
        self.skipped.load(Ordering::Relaxed) + self.arrivals.dropped()
    }

    pub fn stop(&self) {
        self.stop.stop();
    }

    /// Waits until the camera has been told that the session is over.
    pub fn join(mut self) {
        self.stop();
        self.thread.take().map(JoinHandle::join);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.stop();
    }
}

struct Reader {
    source: Source,
    options: Options,
    stop: Stop,
    producer: Producer<Arrival>,
    skipped: Arc<AtomicU64>,
}

impl Reader {
    fn run(self) {
        let (mut back_off, mut reported) = (BackOff::default(), String::new());
        for connection in 0.. {
            let (started, mut frames) = (Instant::now(), 0);
            let Err(error) = catch_unwind(AssertUnwindSafe(|| self.read(connection, &mut frames)))
                .unwrap_or_else(|_| Err(CaptureError::Unusable("the decoder crashed".into())));
            if self.stop.is_stopped() {
                return;
            }
            if frames > 0 || error.to_string() != reported {
                reported = error.to_string();
                let _ = self.producer.push(Arrival::Lost(reported.clone()));
            }
            // Time spent waiting for a camera that does not answer counts as back-off too.
            let waited = if frames == 0 { started.elapsed() } else { Duration::ZERO };
            if self.stop.wait(back_off.after(&error, frames).saturating_sub(waited)) {
                return;
            }
        }
    }

    fn read(&self, connection: u64, frames: &mut u64) -> Result<Infallible, CaptureError> {
        let mut capture = Capture::open(&self.source, &self.options, &self.stop)?;
        let skipped_before = self.skipped.load(Ordering::Relaxed);
        loop {
            let frame = capture.read()?.ok_or(CaptureError::Disconnected)?;
            *frames += 1;
            self.skipped.store(skipped_before + capture.skipped(), Ordering::Relaxed);
            let arrival = Arrival::Frame { frame, info: capture.info(), connection };
            self.producer.push(arrival).map_err(|_| CaptureError::Stopped)?;
        }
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
        // One frame is what the URL of a still picture gives, and that must not be fetched in a tight loop.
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

/// Connects once, for the first frame.
pub fn probe(source: &Source, options: &Options) -> Result<Frame, CaptureError> {
    Capture::open(source, options, &Stop::default())?.read()?.ok_or(CaptureError::Empty)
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
