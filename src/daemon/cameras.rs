//! The running cameras, and how a new configuration changes them.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::analysis::{Analysis, Order, Wiring};
use super::announcer::{Announcer, Audience};
use super::gate::Gate;
use super::keeper::Keeper;
use super::recorder::Tap;
use super::roster::Roster;
use super::state_file::StateFile;
use super::{STOPPING_TIME, finished};
use crate::capture::Source;
use crate::clips::ClipOrder;
use crate::config::{CameraConfig, Config};
use crate::publish::live::{Feed, Setup};
use crate::workers::Workers;

/// The kernels are bound by memory, so more threads on one frame gain nothing.
const MAX_BAND_THREADS: usize = 4;
/// Between cameras that start together. A start takes about this much CPU, and all at once would cost them frames.
const STAGGER: Duration = Duration::from_millis(25);

struct Running {
    feed: Arc<Feed>,
    orders: Sender<Order>,
    heartbeat: Arc<Mutex<Instant>>,
    has_saved: oneshot::Receiver<()>,
    thread: JoinHandle<()>,
}

pub struct Cameras {
    pub roster: Arc<Mutex<Roster>>,
    /// For the next camera that starts.
    pub tap: Option<Tap>,
    audience: Audience,
    state_dir: PathBuf,
    threads: usize,
    gate: Arc<Gate>,
    pool: Workers,
    running: Vec<Running>,
}

impl Cameras {
    pub fn new(config: &Config, audience: Audience) -> anyhow::Result<Self> {
        Ok(Self {
            roster: Arc::new(Mutex::new(Roster::load(&config.state_dir))),
            tap: None,
            audience,
            state_dir: config.state_dir.clone(),
            threads: config.threads,
            gate: Arc::new(Gate::new(config.threads, std::thread::available_parallelism().map_or(1, usize::from))),
            pool: Workers::new(config.threads.min(MAX_BAND_THREADS))?,
            running: Vec::new(),
        })
    }

    /// Stops the cameras that are gone, starts those that are new, and passes the others their settings. A renamed
    /// camera is stopped and started, and all that is kept of it changes its name in between.
    pub async fn apply(&mut self, config: &Config, renamed: Option<(&str, &str)>) {
        let gone = self.running.extract_if(.., |running| config.camera(&running.feed.name).is_none());
        let gone: Vec<_> = gone.map(|running| running.thread).collect();
        if !gone.is_empty() && timeout(STOPPING_TIME, finished(&gone)).await.is_err() {
            tracing::warn!("a camera did not stop in time");
        }
        let Audience { hub, archive, .. } = self.audience.clone();
        for (old, new) in self.roster.lock().follow(&config.cameras, renamed) {
            tracing::info!("{old}: renamed to {new}");
            archive.rename(&old, &new);
        }

        // Splitting a frame into bands shortens its wait but costs CPU, which pays only while cores are spare.
        let workers = if 2 * config.cameras.len() <= self.threads { self.pool.clone() } else { Workers::default() };
        let (mut old, mut orders) = (std::mem::take(&mut self.running), Vec::new());
        let mut delay = Duration::ZERO;
        for camera in &config.cameras {
            archive.set_privacy(camera.name(), &camera.settings.privacy);
            let (clips, save_interval) = (ClipOrder::new(camera, config.clips), config.save_interval);
            let order = Order { camera: camera.clone(), workers: workers.clone(), save_interval, clips };
            let kept = old.extract_if(.., |running| running.feed.name == camera.name()).next();
            if let Some(running) = kept {
                running.feed.set_setup(setup(camera));
                orders.push((running.orders.clone(), order));
                self.running.push(running);
            } else if let Err(error) = self.start(order, delay) {
                tracing::error!("{}: cannot start a thread: {error}", camera.name());
            } else {
                delay += STAGGER;
            }
        }
        hub.set_feeds(self.running.iter().map(|running| running.feed.clone()).collect());
        // A new private area deletes the clip under way, and only then may the camera begin that anew.
        archive.caught_up().await;
        orders.into_iter().for_each(|(camera, order)| _ = camera.send(order));
    }

    fn start(&mut self, order: Order, delay: Duration) -> std::io::Result<()> {
        let (feed, requests) = Feed::new(setup(&order.camera), self.roster.lock().switches(order.camera.name()));
        let (feed, heartbeat) = (Arc::new(feed), Arc::new(Mutex::new(Instant::now())));
        let (orders, inbox) = crossbeam_channel::unbounded();
        let wiring = Wiring {
            announcer: Announcer::new(feed.clone(), self.audience.clone()),
            orders: inbox,
            requests,
            gate: self.gate.clone(),
            keeper: Keeper::new(StateFile::new(&self.state_dir, &feed.name)),
            roster: self.roster.clone(),
            tap: self.tap.take(),
            heartbeat: heartbeat.clone(),
        };
        let (analysis, (saved, has_saved)) = (Analysis::new(wiring, order, delay)?, oneshot::channel());
        let thread = std::thread::Builder::new().name("analysis".into()).spawn(move || analysis.run(saved))?;
        self.running.push(Running { feed, orders, heartbeat, has_saved, thread });
        Ok(())
    }

    /// The cameras whose threads have not come round for `patience`. One that is merely offline still does.
    pub fn stuck(&self, patience: Duration) -> Vec<String> {
        let stuck = self.running.iter().filter(|running| running.heartbeat.lock().elapsed() > patience);
        stuck.map(|running| running.feed.name.clone()).collect()
    }

    /// Tells every camera to stop, and gives the saves and the threads to wait for.
    pub fn stop(self) -> (Vec<oneshot::Receiver<()>>, Vec<JoinHandle<()>>) {
        self.running.into_iter().map(|running| (running.has_saved, running.thread)).unzip()
    }
}

fn setup(camera: &CameraConfig) -> Setup {
    let has_login =
        matches!(&camera.source, Source::Network(url) if url.username().is_some() || url.password().is_some());
    Setup { source: camera.source.to_string(), has_login, clips: camera.clips, settings: camera.settings.clone() }
}
