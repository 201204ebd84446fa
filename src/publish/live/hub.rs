//! The list of cameras, and the news about them.

use std::sync::Arc;

use parking_lot::RwLock;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, broadcast};

use super::Feed;
use crate::events::Event;

/// How many clients may follow masks or events at once, on HTTP and the Unix socket together.
pub const MAX_CLIENTS: usize = 256;
/// How far a listener may fall behind before it misses news.
const NOTICES_KEPT: usize = 4096;

#[derive(Clone, Debug)]
pub enum Notice {
    Event(Arc<Event>),
    /// The health of the camera with this name has changed. It follows the events that changed it.
    Changed(String),
    /// The list of cameras, or their settings, changed.
    Reconfigured,
    /// The daemon is stopping, and the last event has been sent.
    Closing,
}

#[derive(Debug, thiserror::Error)]
#[error("there are {MAX_CLIENTS} clients already, which is the limit")]
pub struct Crowded;

pub struct Hub {
    feeds: RwLock<Vec<Arc<Feed>>>,
    notices: broadcast::Sender<Notice>,
    seats: Arc<Semaphore>,
}

impl Default for Hub {
    fn default() -> Self {
        let notices = broadcast::Sender::new(NOTICES_KEPT);
        Self { feeds: RwLock::default(), notices, seats: Arc::new(Semaphore::new(MAX_CLIENTS)) }
    }
}

impl Hub {
    /// In the order of the configuration.
    pub fn feeds(&self) -> Vec<Arc<Feed>> {
        self.feeds.read().clone()
    }

    pub fn feed(&self, camera: &str) -> Option<Arc<Feed>> {
        self.feeds.read().iter().find(|feed| feed.name == camera).cloned()
    }

    pub fn set_feeds(&self, feeds: Vec<Arc<Feed>>) {
        *self.feeds.write() = feeds;
        self.tell(Notice::Reconfigured);
    }

    pub fn tell(&self, notice: Notice) {
        // It is no fault if nobody listens.
        let _ = self.notices.send(notice);
    }

    pub fn listen(&self) -> broadcast::Receiver<Notice> {
        self.notices.subscribe()
    }

    /// A place for one more client, until it is dropped.
    pub fn seat(&self) -> Result<OwnedSemaphorePermit, Crowded> {
        self.seats.clone().try_acquire_owned().map_err(|_| Crowded)
    }

    pub fn clients(&self) -> usize {
        MAX_CLIENTS - self.seats.available_permits()
    }
}
