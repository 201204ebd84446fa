//! One camera as the publishers see it: its health, its newest picture and mask, and a way to command it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use super::subscription::Outlet;
use super::{Activity, Layer, Shot, Subscription, View};
use crate::events::CameraState;
use crate::mask::Polygon;
use crate::model::Background;
use crate::pipeline::Settings;

/// How long a camera may take to answer a request.
const PATIENCE: Duration = Duration::from_secs(5);
/// The frame rate is the mean over about this long.
const RATE_WINDOW: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    Relearn,
    Freeze,
    Resume,
}

/// What a publisher asks of the camera's thread.
pub enum Request {
    Obey(Command, oneshot::Sender<()>),
    Background(oneshot::Sender<Option<Background>>),
}

#[derive(Debug, thiserror::Error)]
pub enum Unavailable {
    #[error("the camera has given no picture yet")]
    NoPicture,
    #[error("the camera is too busy to answer")]
    Busy,
    #[error("cannot encode the picture: {0:#}")]
    Encoding(anyhow::Error),
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Health {
    pub state: CameraState,
    /// Why there are no frames.
    pub problem: Option<String>,
    pub learning_frozen: bool,
    /// Whether there is motion anywhere in the picture.
    pub motion: bool,
    pub zones_in_motion: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counters {
    /// Frames analysed.
    pub frames: u64,
    /// Frames that were not analysed, for lack of time.
    pub dropped: u64,
    pub damaged: u64,
    pub reconnects: u64,
    pub analysis_seconds: f64,
}

/// How a camera is set up, with nothing secret in it.
#[derive(Clone, Debug)]
pub struct Tuning {
    pub source: String,
    pub has_login: bool,
    pub clips: bool,
    pub settings: Settings,
}

impl Tuning {
    /// Changes when the settings do, so that an editor can tell that what it shows is out of date.
    pub fn revision(&self) -> u32 {
        crc32fast::hash(format!("{self:?}").as_bytes())
    }
}

struct Rate {
    since: Instant,
    frames: u32,
    fps: f32,
}

pub struct Feed {
    pub name: String,
    pub health: Mutex<Health>,
    pub counters: Mutex<Counters>,
    pub activity: Mutex<Activity>,
    tuning: Mutex<Arc<Tuning>>,
    rate: Mutex<Rate>,
    newest: watch::Sender<Option<Arc<Shot>>>,
    masks: Outlet,
    requests: Sender<Request>,
}

impl Feed {
    /// The feed, and the requests that the camera's thread has to answer.
    pub fn new(tuning: Tuning) -> (Self, Receiver<Request>) {
        let (requests, inbox) = crossbeam_channel::bounded(32);
        let feed = Self {
            name: tuning.settings.camera.clone(),
            health: Mutex::new(Health { state: CameraState::Connecting, ..Health::default() }),
            counters: Mutex::default(),
            activity: Mutex::default(),
            tuning: Mutex::new(Arc::new(tuning)),
            rate: Mutex::new(Rate { since: Instant::now(), frames: 0, fps: 0.0 }),
            newest: watch::Sender::new(None),
            masks: Outlet::new(),
            requests,
        };
        (feed, inbox)
    }

    pub fn tuning(&self) -> Arc<Tuning> {
        self.tuning.lock().clone()
    }

    pub fn set_tuning(&self, tuning: Tuning) {
        *self.tuning.lock() = Arc::new(tuning);
    }

    pub fn privacy(&self) -> Vec<Polygon> {
        self.tuning().settings.privacy.clone()
    }

    /// Makes `shot` the newest, and returns the one before so that its memory can be used again.
    pub fn publish(&self, shot: Arc<Shot>) -> Option<Arc<Shot>> {
        self.masks.offer(&shot);
        let before = self.newest.send_replace(Some(shot.clone()));
        let elapsed = before.as_ref().map_or(0.0, |before| (shot.header.time - before.header.time).clamp(0.0, 1.0));
        let share = if shot.header.state == CameraState::Ready && !shot.header.damaged { shot.share() } else { 0.0 };
        self.activity.lock().record(shot.header.capture_time as i64, elapsed as f32, &shot.mask, share);
        let mut rate = self.rate.lock();
        rate.frames += 1;
        if rate.since.elapsed() >= RATE_WINDOW {
            *rate =
                Rate { since: Instant::now(), frames: 0, fps: rate.frames as f32 / rate.since.elapsed().as_secs_f32() };
        }
        before
    }

    /// Frames analysed each second, lately.
    pub fn fps(&self) -> f32 {
        let rate = self.rate.lock();
        if rate.since.elapsed() > 2 * RATE_WINDOW { 0.0 } else { rate.fps }
    }

    pub fn newest(&self) -> Option<Arc<Shot>> {
        self.newest.borrow().clone()
    }

    /// Waits up to `patience` for a shot other than the one numbered `sequence`.
    pub async fn wait_past(&self, sequence: u64, patience: Duration) {
        let mut newest = self.newest.subscribe();
        let moved_on = newest.wait_for(|shot| shot.as_ref().is_some_and(|shot| shot.header.sequence != sequence));
        let _ = timeout(patience, moved_on).await;
    }

    /// The masks from the next one on.
    pub fn subscribe(&self) -> Subscription {
        self.masks.subscribe(self.newest().map_or(0, |shot| shot.header.sequence + 1))
    }

    pub async fn obey(&self, command: Command) -> Result<(), Unavailable> {
        self.ask(|done| Request::Obey(command, done)).await
    }

    /// The newest shot and a picture of it. Each picture of a shot is encoded once, however many ask for it.
    pub async fn picture(&self, view: View) -> Result<(Arc<Shot>, Bytes), Unavailable> {
        let shot = self.newest().ok_or(Unavailable::NoPicture)?;
        let privacy = self.privacy();
        let slot = shot.slot(view, &privacy);
        let encode = || async {
            let background = match view.layer {
                Layer::Background => Some(self.ask(Request::Background).await?.ok_or(Unavailable::NoPicture)?),
                _ => None,
            };
            let shot = shot.clone();
            let encoded = tokio::task::spawn_blocking(move || shot.encode(view, background.as_ref(), &privacy)).await;
            encoded.map_err(anyhow::Error::from).flatten().map(Bytes::from).map_err(Unavailable::Encoding)
        };
        let bytes = slot.get_or_try_init(encode).await?.clone();
        Ok((shot, bytes))
    }

    async fn ask<T>(&self, request: impl FnOnce(oneshot::Sender<T>) -> Request) -> Result<T, Unavailable> {
        let (reply, answer) = oneshot::channel();
        self.requests.try_send(request(reply)).map_err(|_| Unavailable::Busy)?;
        timeout(PATIENCE, answer).await.ok().and_then(Result::ok).ok_or(Unavailable::Busy)
    }
}
