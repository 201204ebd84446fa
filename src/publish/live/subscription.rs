//! One client's place in a camera's masks.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use serde::Deserialize;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::broadcast::{Receiver, Sender};

use super::{EncodedMask, Feed, LiveShot, PictureKind, Unavailable, View};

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

struct Bulletin {
    sequence: u64,
    made: Instant,
    message: Arc<EncodedMask>,
    shot: Option<Arc<LiveShot>>,
}

/// The camera's end.
pub(super) struct Outlet {
    masks: Sender<Arc<Bulletin>>,
    masks_with_frames: Sender<Arc<Bulletin>>,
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
                let _ = clients.send(Arc::new(Bulletin {
                    sequence,
                    made,
                    message,
                    shot: has_frames.then(|| shot.clone()),
                }));
            }
        }
    }

    pub fn subscribe(&self, feed: Weak<Feed>, next_sequence: u64, frames: Option<FrameFormat>) -> Subscription {
        let bulletins = if frames.is_some() { &self.masks_with_frames } else { &self.masks }.subscribe();
        Subscription { feed, bulletins, next_sequence, frames, last_shot: None }
    }
}

pub struct Subscription {
    feed: Weak<Feed>,
    bulletins: Receiver<Arc<Bulletin>>,
    next_sequence: u64,
    frames: Option<FrameFormat>,
    last_shot: Option<Arc<LiveShot>>,
}

impl Subscription {
    /// The next message for this client, or `None` once the camera has been removed. Cancelling loses nothing.
    pub async fn next(&mut self) -> Option<Vec<u8>> {
        let mut is_late = false;
        loop {
            let bulletin = match self.bulletins.recv().await {
                Ok(bulletin) => bulletin,
                Err(RecvError::Closed) => return None,
                Err(RecvError::Lagged(_)) => {
                    is_late = true;
                    continue;
                }
            };
            is_late |= bulletin.made.elapsed() > GRACE;
            if !is_late || self.bulletins.is_empty() {
                let skipped = bulletin.sequence.saturating_sub(self.next_sequence);
                (self.next_sequence, self.last_shot) = (bulletin.sequence + 1, bulletin.shot.clone());
                return Some(bulletin.message.for_client(skipped));
            }
        }
    }

    /// The frame of the last message, if the client asked for frames.
    pub async fn frame(&mut self) -> Result<Option<Bytes>, Unavailable> {
        let Some((format, shot)) = self.frames.zip(self.last_shot.take()) else { return Ok(None) };
        let layer = if format == FrameFormat::Bgr { PictureKind::Pixels } else { PictureKind::Frame };
        let feed = self.feed.upgrade().ok_or(Unavailable::NoPicture)?;
        feed.picture_of(&shot, View { layer, max_width: usize::MAX }).await.map(Some)
    }
}
