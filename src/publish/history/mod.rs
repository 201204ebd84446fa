//! Past events, each with a snapshot. One thread writes them, so a slow or full disk holds up no camera.

mod store;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use image::codecs::jpeg::JpegEncoder;
use parking_lot::Mutex;
use serde::Serialize;
pub use store::{Entry, Filter, MAX_ENTRIES, Snapshot, Store};

use super::live::{Shot, View};
use crate::events::Event;
use crate::frame::Size;
use crate::mask::{Polygon, polygon_mask};

const QUEUE: usize = 4096;
/// With more batches than this waiting, events are kept without a snapshot, since each holds a whole frame.
const QUEUE_WITH_SHOTS: usize = 64;
/// Old events go even when no new ones come.
const PRUNE_INTERVAL: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct HistorySettings {
    pub enabled: bool,
    pub max_days: usize,
    pub max_megabytes: usize,
}

impl Default for HistorySettings {
    fn default() -> Self {
        Self { enabled: true, max_days: 30, max_megabytes: 500 }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Status {
    #[serde(flatten)]
    pub settings: HistorySettings,
    /// Why events are not being recorded.
    pub problem: Option<String>,
}

enum Job {
    /// The events of one frame, and that frame with the areas to blank in it.
    Record(Vec<Event>, Option<(Arc<Shot>, Vec<Polygon>)>),
    Prune,
    Close,
}

/// A handle on the history; clones share it.
#[derive(Clone)]
pub struct History {
    path: PathBuf,
    status: Arc<Mutex<Status>>,
    jobs: Sender<Job>,
}

impl History {
    /// Also gives the writing thread, which ends after [`Self::close`].
    pub fn start(path: PathBuf, settings: HistorySettings) -> std::io::Result<(Self, JoinHandle<()>)> {
        let (jobs, queue) = crossbeam_channel::bounded(QUEUE);
        let history = Self { path, status: Arc::new(Mutex::new(Status { settings, problem: None })), jobs };
        let mut writer = Writer { history: history.clone(), store: None };
        // The tables are there before the first search.
        writer.work(Job::Prune);
        Ok((history, std::thread::Builder::new().name("history".into()).spawn(move || writer.run(&queue))?))
    }

    pub fn configure(&self, settings: HistorySettings) {
        if std::mem::replace(&mut self.status.lock().settings, settings) != settings {
            let _ = self.jobs.try_send(Job::Prune);
        }
    }

    pub fn record(&self, events: Vec<Event>, shot: Option<Arc<Shot>>, privacy: Vec<Polygon>) {
        if self.status.lock().settings.enabled {
            let shot = shot.filter(|_| self.jobs.len() < QUEUE_WITH_SHOTS);
            let _ = self.jobs.try_send(Job::Record(events, shot.map(|shot| (shot, privacy))));
        }
    }

    pub fn close(&self) {
        let _ = self.jobs.try_send(Job::Close);
    }

    pub fn status(&self) -> Status {
        self.status.lock().clone()
    }

    /// Newest first.
    pub fn search(&self, filter: &Filter) -> anyhow::Result<Vec<Entry>> {
        Store::read(&self.path)?.map_or(Ok(Vec::new()), |store| store.search(filter))
    }

    /// The JPEG of an event. An area that its camera has made private since then is blanked too.
    pub fn snapshot(
        &self,
        id: i64,
        privacy_of: impl Fn(&str) -> Option<Vec<Polygon>>,
    ) -> anyhow::Result<Option<Vec<u8>>> {
        let found = Store::read(&self.path)?.map_or(Ok(None), |store| store.snapshot(id))?;
        let Some((camera, Snapshot { jpeg, privacy })) = found else { return Ok(None) };
        let mut newly_private = privacy_of(&camera).unwrap_or_default();
        newly_private.retain(|polygon| !privacy.contains(polygon));
        Ok(Some(if newly_private.is_empty() { jpeg } else { blank_jpeg(&jpeg, &newly_private)? }))
    }
}

fn blank_jpeg(jpeg: &[u8], polygons: &[Polygon]) -> image::ImageResult<Vec<u8>> {
    let mut picture = image::load_from_memory(jpeg)?.into_rgb8();
    let private = polygon_mask(polygons, Size::new(picture.width() as usize, picture.height() as usize));
    for (y, row) in picture.chunks_exact_mut(3 * private.size().width).enumerate() {
        private.runs(y).for_each(|run| row[3 * run.start..3 * run.end].fill(0));
    }
    let mut blanked = Vec::new();
    picture.write_with_encoder(JpegEncoder::new(&mut blanked)).map(|()| blanked)
}

struct Writer {
    history: History,
    /// `None` until the file has been opened, and again once it has been set aside.
    store: Option<Store>,
}

impl Writer {
    fn run(&mut self, queue: &Receiver<Job>) {
        loop {
            match queue.recv_timeout(PRUNE_INTERVAL) {
                Ok(Job::Close) | Err(RecvTimeoutError::Disconnected) => return,
                Ok(job) => self.work(job),
                Err(RecvTimeoutError::Timeout) => self.work(Job::Prune),
            }
        }
    }

    fn work(&mut self, job: Job) {
        let (is_record, outcome) = (matches!(job, Job::Record(..)), self.try_work(job));
        let problem = outcome.err().map(|error| error.to_string());
        // Pruning may have had nothing to write, so its success proves nothing.
        if problem.is_none() && !is_record {
            return;
        }
        let before = std::mem::replace(&mut self.history.status.lock().problem, problem.clone());
        match (before, problem) {
            (None, Some(problem)) => {
                tracing::warn!("cannot write {}: {problem}; detection goes on", self.history.path.display());
            }
            (Some(_), None) => tracing::info!("the event history is being written again"),
            _ => {}
        }
    }

    fn try_work(&mut self, job: Job) -> anyhow::Result<()> {
        let (path, settings) = (&self.history.path, self.history.status().settings);
        if !settings.enabled && !path.exists() {
            return Ok(());
        }
        // Somebody may have deleted the file to make room.
        let mut store = self.store.take().filter(|_| path.exists()).map_or_else(|| Store::open(path), Ok)?;
        let oldest = jiff::Timestamp::now() - Duration::from_secs(settings.max_days as u64 * 86_400);
        // Making room comes first, as it may be what lets the write through.
        let mut outcome = store.prune(oldest, settings.max_megabytes as u64 * 1_000_000);
        if let Job::Record(events, shot) = job {
            let snapshot = shot.and_then(|(shot, privacy)| {
                Some(Snapshot { jpeg: shot.encode(View::SNAPSHOT, None, &privacy).ok()?, privacy })
            });
            outcome = outcome.and(store.insert(&events, snapshot.as_ref()));
        }
        // On a full disk it stays open: readers need its shared-memory file, which could not be made again.
        self.store = match &outcome {
            Ok(()) => Some(store),
            Err(error) => store.unless_damaged(error, path),
        };
        Ok(outcome?)
    }
}
