//! The running cameras, and how a new configuration changes them.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use parking_lot::Mutex;

use super::analysis::{Analysis, Order, Wiring};
use super::gate::Gate;
use super::recorder::Tap;
use super::reporter::Reporter;
use super::saved::StateFile;
use crate::capture::Source;
use crate::config::{CameraConfig, Config};
use crate::publish::history::History;
use crate::publish::live::{Feed, Hub, Tuning};
use crate::workers::Workers;

/// The kernels are bound by memory, so more threads on one frame gain nothing.
const MAX_BAND_THREADS: usize = 4;

struct Running {
    feed: Arc<Feed>,
    orders: Sender<Order>,
    heartbeat: Arc<Mutex<Instant>>,
    thread: JoinHandle<()>,
}

pub struct Cameras {
    hub: Arc<Hub>,
    history: History,
    state_dir: PathBuf,
    threads: usize,
    gate: Arc<Gate>,
    pool: Workers,
    /// For the first camera that starts.
    tap: Option<Tap>,
    running: Vec<Running>,
    /// The threads of removed cameras, which may still be saving.
    stopping: Vec<JoinHandle<()>>,
}

impl Cameras {
    pub fn new(config: &Config, hub: Arc<Hub>, history: History, tap: Option<Tap>) -> anyhow::Result<Self> {
        Ok(Self {
            hub,
            history,
            state_dir: config.state_dir.clone(),
            threads: config.threads,
            gate: Arc::new(Gate::new(config.threads)),
            pool: Workers::new(config.threads.min(MAX_BAND_THREADS))?,
            tap,
            running: Vec::new(),
            stopping: Vec::new(),
        })
    }

    /// Starts the cameras that are new, stops those that are gone, and passes the others their settings.
    pub fn apply(&mut self, config: &Config) {
        // Splitting a frame into bands shortens its wait but costs CPU, which pays only while cores are spare.
        let workers = if 2 * config.cameras.len() <= self.threads { self.pool.clone() } else { Workers::default() };
        let mut old = std::mem::take(&mut self.running);
        for camera in &config.cameras {
            let order = Order { camera: camera.clone(), workers: workers.clone(), save_interval: config.save_interval };
            let kept = old.extract_if(.., |running| running.feed.name == camera.name()).next();
            if let Some(running) = kept {
                running.feed.set_tuning(tuning(camera));
                let _ = running.orders.send(order);
                self.running.push(running);
            } else if let Err(error) = self.start(order) {
                tracing::error!("{}: cannot start a thread: {error}", camera.name());
            }
        }
        self.stopping.retain(|thread| !thread.is_finished());
        self.stopping.extend(old.into_iter().map(|running| running.thread));
        self.hub.set_feeds(self.running.iter().map(|running| running.feed.clone()).collect());
    }

    fn start(&mut self, order: Order) -> std::io::Result<()> {
        let (feed, requests) = Feed::new(tuning(&order.camera));
        let (feed, heartbeat) = (Arc::new(feed), Arc::new(Mutex::new(Instant::now())));
        let (orders, inbox) = crossbeam_channel::unbounded();
        let wiring = Wiring {
            reporter: Reporter { feed: feed.clone(), hub: self.hub.clone(), history: self.history.clone() },
            orders: inbox,
            requests,
            gate: self.gate.clone(),
            state_file: StateFile::new(&self.state_dir, &feed.name),
            tap: self.tap.take(),
            heartbeat: heartbeat.clone(),
        };
        let analysis = Analysis::new(wiring, order)?;
        let thread = std::thread::Builder::new().name("analysis".into()).spawn(move || analysis.run())?;
        self.running.push(Running { feed, orders, heartbeat, thread });
        Ok(())
    }

    /// The cameras whose threads have not come round for `patience`. One that is merely offline still does.
    pub fn stuck(&self, patience: Duration) -> Vec<String> {
        let stuck = self.running.iter().filter(|running| running.heartbeat.lock().elapsed() > patience);
        stuck.map(|running| running.feed.name.clone()).collect()
    }

    /// Tells every camera to stop, and gives the threads to wait for.
    pub fn stop(self) -> Vec<JoinHandle<()>> {
        self.running.into_iter().map(|running| running.thread).chain(self.stopping).collect()
    }
}

fn tuning(camera: &CameraConfig) -> Tuning {
    let has_login =
        matches!(&camera.source, Source::Network(url) if url.username().is_some() || url.password().is_some());
    Tuning { source: camera.source.to_string(), has_login, clips: camera.clips, settings: camera.settings.clone() }
}
