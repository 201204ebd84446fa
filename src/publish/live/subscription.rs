//! One client's place in a camera's masks.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use serde::Deserialize;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::broadcast::{Receiver, Sender};

use super::{EncodedMask, Feed, Layer, LiveShot, Unavailable, View};

/// Frames come in bursts. A client that is no later than this still gets every mask; a later one gets the newest.
const GRACE: Duration = Duration::from_millis(100);
const MASKS_KEPT: usize = 16;
/// Fewer, since a client that is stuck holds on to them.
const FRAMES_KEPT: usize = 8;

/// How a client wants the frame that belongs to each mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FrameFormat {
    Bgr,
    Jpeg,
}

struct Offer {
    sequence: u64,
    made: Instant,
    message: Arc<EncodedMask>,
    shot: Option<Arc<LiveShot>>,
}

/// The camera's end.
pub(super) struct Outlet {
    masks: Sender<Arc<Offer>>,
    masks_with_frames: Sender<Arc<Offer>>,
}

impl Outlet {
    pub fn new() -> Self {
        Self { masks: Sender::new(MASKS_KEPT), masks_with_frames: Sender::new(FRAMES_KEPT) }
    }

    /// Encodes the mask only if somebody wants it.
    pub fn offer(&self, shot: &Arc<LiveShot>) {
        let mut message = None;
        for (clients, has_frames) in [(&self.masks, false), (&self.masks_with_frames, true)] {
            if clients.receiver_count() > 0 {
                let message =
                    message.get_or_insert_with(|| Arc::new(EncodedMask::new(&shot.header, &shot.mask))).clone();
                let (sequence, made) = (shot.header.sequence, Instant::now());
                let _ =
                    clients.send(Arc::new(Offer { sequence, made, message, shot: has_frames.then(|| shot.clone()) }));
            }
        }
    }

    pub fn subscribe(&self, feed: Weak<Feed>, next_sequence: u64, frames: Option<FrameFormat>) -> Subscription {
        let offers = if frames.is_some() { &self.masks_with_frames } else { &self.masks }.subscribe();
        Subscription { feed, offers, next_sequence, frames, last_shot: None }
    }
}

pub struct Subscription {
    feed: Weak<Feed>,
    offers: Receiver<Arc<Offer>>,
    next_sequence: u64,
    frames: Option<FrameFormat>,
    last_shot: Option<Arc<LiveShot>>,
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
                (self.next_sequence, self.last_shot) = (offer.sequence + 1, offer.shot.clone());
                return Some(offer.message.for_client(skipped));
            }
        }
    }

    /// The frame of the last message, if the client asked for frames.
    pub async fn frame(&mut self) -> Result<Option<Bytes>, Unavailable> {
        let Some((format, shot)) = self.frames.zip(self.last_shot.take()) else { return Ok(None) };
        let layer = if format == FrameFormat::Bgr { Layer::Pixels } else { Layer::Frame };
        let feed = self.feed.upgrade().ok_or(Unavailable::NoPicture)?;
        feed.picture_of(&shot, View { layer, max_width: usize::MAX }).await.map(Some)
    }
}
