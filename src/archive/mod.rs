//! What is kept: past events and visits with their snapshots, and clips. One thread does the writing, so a slow or full
//! disk holds up no camera.

mod clips;
mod clock;
mod store;
mod writer;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::Sender;
use jiff::Timestamp;
use parking_lot::Mutex;
pub use store::{
    EventEntry, EventRecord, Filter, KnownCamera, MAX_ENTRIES, SnapshotOf, Store, VisitEntry, VisitRecord,
};
use tokio::sync::oneshot;

use self::clips::ClipFolder;
use self::writer::{Amendment, Job, Scribe};
use crate::config::{ClipLimits, HistorySettings};
use crate::events::Event;
use crate::mask::Polygon;
use crate::publish::picture::{Jpeg, Snapshot};

/// With more jobs than this waiting, events are lost.
const QUEUE: usize = 4096;
/// With more than these, events and visits are kept without their pictures, since each holds a whole frame.
const QUEUE_WITH_SNAPSHOTS: usize = 64;
const QUEUE_WITH_BEST_FRAMES: usize = 256;
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct ArchiveStatus {
    pub history: HistorySettings,
    pub clips: ClipLimits,
    /// Why events are not being recorded.
    pub problem: Option<String>,
    /// How many could not be, since the start.
    pub lost_events: u64,
}

/// What the handles and the writing thread have in common.
struct Common {
    path: PathBuf,
    clips: ClipFolder,
    status: Mutex<ArchiveStatus>,
    /// Each camera's private areas, which the file may not know of yet. Those of a removed camera stay.
    privacy: Mutex<BTreeMap<String, Vec<Polygon>>>,
    last_visit_id: Mutex<i64>,
}

impl Common {
    fn privacy_of(&self, camera: &str) -> Vec<Polygon> {
        self.privacy.lock().get(camera).cloned().unwrap_or_default()
    }

    /// Logs a problem when it begins.
    fn complain(&self, problem: String, lost_events: usize) {
        let mut status = self.status.lock();
        status.lost_events += lost_events as u64;
        if status.problem.is_none() {
            tracing::warn!("cannot write {}: {problem}; detection goes on", self.path.display());
        }
        status.problem = Some(problem);
    }
}

/// A handle on the archive; clones share it.
#[derive(Clone)]
pub struct Archive {
    common: Arc<Common>,
    jobs: Sender<Job>,
}

impl Archive {
    /// Also gives the writing thread, which ends after [`Self::close`], and the ends of the motion and visits that were
    /// under way if the last daemon was killed.
    pub fn start(
        state_dir: &Path,
        history: HistorySettings,
        clips: ClipLimits,
    ) -> std::io::Result<(Self, JoinHandle<()>, Vec<Event>)> {
        let common = Arc::new(Common {
            path: state_dir.join("history.sqlite"),
            clips: ClipFolder::new(state_dir),
            status: Mutex::new(ArchiveStatus { history, clips, problem: None, lost_events: 0 }),
            privacy: Mutex::default(),
            last_visit_id: Mutex::default(),
        });
        let ((jobs, queue), (scribe, late_ends)) = (crossbeam_channel::unbounded(), Scribe::recover(common.clone()));
        let thread = std::thread::Builder::new().name("archive".into()).spawn(move || scribe.run(&queue))?;
        Ok((Self { common, jobs }, thread, late_ends))
    }

    pub fn configure(&self, history: HistorySettings, clips: ClipLimits) {
        let mut status = self.common.status.lock();
        (status.history, status.clips) = (history, clips);
    }

    /// Nothing more may be recorded under the old name.
    pub fn rename(&self, old: &str, new: &str) {
        self.send(Job::Amend(Amendment::Rename { old: old.into(), new: new.into() }));
    }

    /// A new area is blanked in the camera's snapshots for good, and its clips so far are deleted.
    pub fn set_privacy(&self, camera: &str, privacy: &[Polygon]) {
        self.common.privacy.lock().insert(camera.into(), privacy.into());
        let last_visit = *self.common.last_visit_id.lock();
        self.send(Job::Amend(Amendment::Privacy { camera: camera.into(), privacy: privacy.into(), last_visit }));
    }

    /// Waits until the writing thread has dealt with all that it has been given, unless it is far behind.
    pub async fn caught_up(&self) {
        let (done, signal) = oneshot::channel();
        self.send(Job::Signal(done));
        let _ = tokio::time::timeout(PATIENCE, signal).await;
    }

    /// The Unix time in milliseconds, or more if that is needed to make it grow. So no id is used twice, even when the
    /// history is off or has been deleted.
    pub fn next_visit_id(&self) -> u64 {
        let mut last = self.common.last_visit_id.lock();
        *last = Timestamp::now().as_millisecond().max(*last + 1);
        *last as u64
    }

    /// Events of one camera that share a snapshot.
    pub fn record_events(&self, records: Vec<EventRecord>, snapshot: Option<Arc<Snapshot>>) {
        match self.jobs.len() {
            _ if !self.status().history.enabled => {}
            QUEUE.. => self.common.complain("the disk is too slow, so events are lost".into(), records.len()),
            waiting => self.send(Job::Events(records, snapshot.filter(|_| waiting < QUEUE_WITH_SNAPSHOTS))),
        }
    }

    /// False if there was no room for all of it.
    pub fn record_visit(&self, visit: VisitRecord, best_frame: Option<Arc<Snapshot>>) -> bool {
        let has_room = self.jobs.len() < QUEUE_WITH_BEST_FRAMES;
        // Whatever else is left out, a visit's last word is kept.
        if self.status().history.enabled && (has_room || visit.is_over) {
            self.send(Job::Visit(visit, best_frame.filter(|_| has_room)));
        }
        has_room
    }

    pub fn close(&self) {
        self.send(Job::Close);
    }

    fn send(&self, job: Job) {
        let _ = self.jobs.send(job);
    }

    pub fn status(&self) -> ArchiveStatus {
        self.common.status.lock().clone()
    }

    /// Where the clip of a visit is to be written.
    pub fn clip_path(&self, visit: u64) -> PathBuf {
        self.common.clips.path(visit as i64)
    }

    /// Newest first.
    pub fn events(&self, filter: &Filter) -> anyhow::Result<Vec<EventEntry>> {
        self.read(|store| store.events(filter))
    }

    /// Newest first.
    pub fn visits(&self, filter: &Filter) -> anyhow::Result<Vec<VisitEntry>> {
        let mut visits = self.read(|store| store.visits(filter))?;
        visits.iter_mut().for_each(|visit| visit.has_clip = self.common.clips.has(visit.id));
        Ok(visits)
    }

    pub fn cameras(&self) -> anyhow::Result<Vec<KnownCamera>> {
        self.read(Store::cameras)
    }

    /// With all that its camera has made private since, however far the blanking has come.
    pub fn snapshot(&self, owner: SnapshotOf) -> anyhow::Result<Option<Jpeg>> {
        Ok(self.read(|store| store.snapshot(owner))?.map(|(camera, mut jpeg)| {
            jpeg.hide(&self.common.privacy_of(&camera));
            jpeg
        }))
    }

    /// The file of a visit's clip, unless it is about to be deleted for a new private area.
    pub fn clip(&self, visit: i64) -> anyhow::Result<Option<PathBuf>> {
        let may_be_seen = self.read(|store| match store.camera_of_visit(visit)? {
            Some(camera) => Ok(store.new_areas(&camera, &self.common.privacy_of(&camera))?.is_empty()),
            None => Ok(false),
        })?;
        Ok((may_be_seen && self.common.clips.has(visit)).then(|| self.common.clips.path(visit)))
    }

    fn read<T: Default>(&self, query: impl FnOnce(&Store) -> rusqlite::Result<T>) -> anyhow::Result<T> {
        Ok(Store::read(&self.common.path)?.as_ref().map(query).transpose()?.unwrap_or_default())
    }
}
