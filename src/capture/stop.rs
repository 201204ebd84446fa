//! Interrupting a capture from another thread.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// A signal that fires once; clones share it. A capture that waits for a camera answers within about 0.1 s.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<(Mutex<bool>, Condvar)>);

impl Stop {
    pub fn stop(&self) {
        let (stopped, changed) = &*self.0;
        *stopped.lock() = true;
        changed.notify_all();
    }

    /// A guard that fires the signal when it is dropped, as it is with a future that is cancelled.
    pub fn on_drop(&self) -> impl Drop + Send + use<> {
        struct StopOnDrop(Stop);
        impl Drop for StopOnDrop {
            fn drop(&mut self) {
                self.0.stop();
            }
        }
        StopOnDrop(self.clone())
    }

    pub fn is_stopped(&self) -> bool {
        *self.0.0.lock()
    }

    /// Sleeps for `duration`, or until the signal fires. Returns whether it has.
    pub fn wait(&self, duration: Duration) -> bool {
        let (stopped, changed) = &*self.0;
        let mut stopped = stopped.lock();
        changed.wait_while_for(&mut stopped, |stopped| !*stopped, duration);
        *stopped
    }
}
