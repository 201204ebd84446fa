//! One client's place in a camera's masks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::broadcast::error::RecvError;
use tokio::sync::broadcast::{Receiver, Sender};

use super::{EncodedMask, Shot};

/// Frames come in bursts. A client that is no later than this still gets every mask; a later one gets the newest.
const GRACE: Duration = Duration::from_millis(100);
const MASKS_KEPT: usize = 16;

struct Offer {
    sequence: u64,
    made: Instant,
    message: EncodedMask,
}

/// The camera's end.
pub(super) struct Outlet(Sender<Arc<Offer>>);

impl Outlet {
    pub fn new() -> Self {
        Self(Sender::new(MASKS_KEPT))
    }

    /// Encodes the mask only if somebody wants it.
    pub fn offer(&self, shot: &Shot) {
        if self.0.receiver_count() > 0 {
            let message = EncodedMask::new(&shot.header, &shot.mask);
            let _ = self.0.send(Arc::new(Offer { sequence: shot.header.sequence, made: Instant::now(), message }));
        }
    }

    pub fn subscribe(&self, next_sequence: u64) -> Subscription {
        Subscription { offers: self.0.subscribe(), next_sequence }
    }
}

pub struct Subscription {
    offers: Receiver<Arc<Offer>>,
    next_sequence: u64,
}

impl Subscription {
    /// The next message for this client, or `None` once the camera has been removed. Cancelling loses nothing.
    pub async fn next(&mut self) -> Option<Vec<u8>> {
        let mut is_late = false;
        loop {
            let offer = match self.offers.recv().await {
                Ok(offer) => offer,
                Err(RecvError::Closed) => return None,
                Err(RecvError::Lagged(_)) => {
                    is_late = true;
                    continue;
                }
            };
            is_late |= offer.made.elapsed() > GRACE;
            if !is_late || self.offers.is_empty() {
                let skipped = offer.sequence.saturating_sub(self.next_sequence);
                self.next_sequence = offer.sequence + 1;
                return Some(offer.message.for_client(skipped));
            }
        }
    }
}
