//! One camera as the publishers see it: its health, its newest picture and mask, and a way to command it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use super::subscription::Outlet;
use super::{Activity, Counters, FrameFormat, Health, LiveShot, PictureKind, Subscription, Switches, View};
use crate::events::CameraState;
use crate::frame::Background;
use crate::mask::Polygon;
use crate::pipeline::Settings;
use crate::publish::picture::Snapshot;

/// How long a camera may take to answer a request.
const PATIENCE: Duration = Duration::from_secs(5);
/// The frame rate is the mean over about this long.
const RATE_WINDOW: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Relearn,
    Freeze,
    Resume,
    Arm,
    Disarm,
    /// Connects now, if the camera is offline.
    Retry,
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

/// What a snapshot was taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    Motion,
    Visit,
}

impl Occasion {
    pub const ALL: [Self; 2] = [Self::Motion, Self::Visit];
}

/// How a camera is set up, with nothing secret in it.
#[derive(Clone, Debug)]
pub struct Setup {
    pub source: String,
    pub has_login: bool,
    pub clips: bool,
    pub settings: Settings,
}

impl Setup {
    /// Changes when the settings do, so that an editor can tell that what it shows is out of date.
    pub fn revision(&self) -> u32 {
        crc32fast::hash(format!("{self:?}").as_bytes())
    }
}

/// With the id of its visit.
type KeptSnapshot = (Arc<Snapshot>, Option<u64>);

struct Rate {
    since: Instant,
    frames: u32,
    fps: f32,
}

pub struct Feed {
    pub name: String,
    pub health: Mutex<Health>,
    pub counters: Mutex<Counters>,
    activity: Mutex<Activity>,
    /// The last one for each occasion.
    snapshots: Mutex<[Option<KeptSnapshot>; 2]>,
    setup: Mutex<Arc<Setup>>,
    rate: Mutex<Rate>,
    newest: watch::Sender<Option<Arc<LiveShot>>>,
    masks: Outlet,
    requests: Sender<Request>,
}

impl Feed {
    /// The feed, and the requests that the camera's thread has to answer.
    pub fn new(setup: Setup, switches: Switches) -> (Self, Receiver<Request>) {
        let (requests, inbox) = crossbeam_channel::bounded(32);
        let feed = Self {
            name: setup.settings.camera.clone(),
            health: Mutex::new(Health::new(switches)),
            counters: Mutex::default(),
            activity: Mutex::default(),
            snapshots: Mutex::default(),
            setup: Mutex::new(Arc::new(setup)),
            rate: Mutex::new(Rate { since: Instant::now(), frames: 0, fps: 0.0 }),
            newest: watch::Sender::new(None),
            masks: Outlet::new(),
            requests,
        };
        feed.health.lock().set_lines(&feed.setup().settings.lines);
        (feed, inbox)
    }

    pub fn setup(&self) -> Arc<Setup> {
        self.setup.lock().clone()
    }

    pub fn set_setup(&self, setup: Setup) {
        *self.setup.lock() = Arc::new(setup);
        let settings = &self.setup().settings;
        self.health.lock().set_lines(&settings.lines);
        self.activity.lock().cool(&settings.privacy);
        Occasion::ALL.iter().filter_map(|&each| self.last_snapshot(each)).for_each(|last| last.hide(&settings.privacy));
    }

    pub fn activity(&self) -> Activity {
        let mut activity = self.activity.lock().clone();
        activity.cool(&self.privacy());
        activity
    }

    pub fn last_snapshot(&self, occasion: Occasion) -> Option<Arc<Snapshot>> {
        self.snapshots.lock()[occasion as usize].clone().map(|(snapshot, _)| snapshot)
    }

    /// The best frame of a visit, if that is the camera's latest.
    pub fn best_frame(&self, visit: u64) -> Option<Arc<Snapshot>> {
        let (snapshot, of) = self.snapshots.lock()[Occasion::Visit as usize].clone()?;
        (of == Some(visit)).then_some(snapshot)
    }

    pub fn keep_snapshot(&self, occasion: Occasion, snapshot: Arc<Snapshot>, visit: Option<u64>) {
        self.snapshots.lock()[occasion as usize] = Some((snapshot, visit));
    }

    /// Keeps a snapshot from before the start, unless there is a newer one.
    pub fn inherit_snapshot(&self, occasion: Occasion, snapshot: Arc<Snapshot>) {
        self.snapshots.lock()[occasion as usize].get_or_insert((snapshot, None));
    }

    pub fn privacy(&self) -> Vec<Polygon> {
        self.setup().settings.privacy.clone()
    }

    /// Makes `shot` the newest, and returns the one before so that its memory can be used again.
    pub fn publish(&self, shot: Arc<LiveShot>) -> Option<Arc<LiveShot>> {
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

    pub fn newest(&self) -> Option<Arc<LiveShot>> {
        self.newest.borrow().clone()
    }

    /// Waits up to `patience` for a shot other than the one numbered `sequence`.
    pub async fn wait_past(&self, sequence: u64, patience: Duration) {
        let mut newest = self.newest.subscribe();
        let moved_on = newest.wait_for(|shot| shot.as_ref().is_some_and(|shot| shot.header.sequence != sequence));
        let _ = timeout(patience, moved_on).await;
    }

    /// The masks from the next one on.
    pub fn subscribe(self: &Arc<Self>, frames: Option<FrameFormat>) -> Subscription {
        self.masks.subscribe(Arc::downgrade(self), self.newest().map_or(0, |shot| shot.header.sequence + 1), frames)
    }

    pub async fn obey(&self, command: Command) -> Result<(), Unavailable> {
        self.ask(|done| Request::Obey(command, done)).await
    }

    /// The newest shot and a picture of it.
    pub async fn picture(&self, view: View) -> Result<(Arc<LiveShot>, Bytes), Unavailable> {
        let shot = self.newest().ok_or(Unavailable::NoPicture)?;
        self.picture_of(&shot, view).await.map(|bytes| (shot, bytes))
    }

    /// Each picture of a shot is encoded once, however many ask for it.
    pub(super) async fn picture_of(&self, shot: &Arc<LiveShot>, view: View) -> Result<Bytes, Unavailable> {
        let privacy = self.privacy();
        let slot = shot.slot(view, &privacy);
        let encode = || async {
            let background = match view.layer {
                PictureKind::Background => Some(self.ask(Request::Background).await?.ok_or(Unavailable::NoPicture)?),
                _ => None,
            };
            let shot = shot.clone();
            let encoded = tokio::task::spawn_blocking(move || shot.encode(view, background.as_ref(), &privacy)).await;
            encoded.map_err(anyhow::Error::from).flatten().map(Bytes::from).map_err(Unavailable::Encoding)
        };
        slot.get_or_try_init(encode).await.cloned()
    }

    async fn ask<T>(&self, request: impl FnOnce(oneshot::Sender<T>) -> Request) -> Result<T, Unavailable> {
        let (reply, answer) = oneshot::channel();
        self.requests.try_send(request(reply)).map_err(|_| Unavailable::Busy)?;
        timeout(PATIENCE, answer).await.ok().and_then(Result::ok).ok_or(Unavailable::Busy)
    }
}
