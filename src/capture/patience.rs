//! When a blocked call into FFmpeg gives up. Its own timeouts are ignored or doubled.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ffmpeg_next::util::interrupt::{self, Interrupt};
use parking_lot::Mutex;

use super::{CaptureError, Stop};

/// Time to tell a camera that the session is over.
const GOODBYE: Duration = Duration::from_millis(100);

/// Clones share their deadline.
#[derive(Clone)]
pub(super) struct Patience(Arc<Mutex<(Stop, Option<Instant>)>>);

impl Patience {
    pub fn new(stop: &Stop) -> Self {
        Self(Arc::new(Mutex::new((stop.clone(), None))))
    }

    /// Sets the deadline, from now.
    pub fn allow(&self, time: Duration) {
        self.0.lock().1 = Some(Instant::now() + time);
    }

    /// Allows a last moment, even if the capture was stopped.
    pub fn allow_goodbye(&self) {
        *self.0.lock() = (Stop::default(), Some(Instant::now() + GOODBYE));
    }

    pub fn check(&self) -> Result<(), CaptureError> {
        match &*self.0.lock() {
            (stop, _) if stop.is_stopped() => Err(CaptureError::Stopped),
            (_, Some(deadline)) if Instant::now() > *deadline => Err(CaptureError::TimedOut),
            _ => Ok(()),
        }
    }

    pub fn interrupt(&self) -> Interrupt {
        let patience = self.clone();
        interrupt::new(Box::new(move || patience.check().is_err()))
    }
}
