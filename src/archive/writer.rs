//! The thread that writes the archive. Between jobs it prunes and blanks, a small step at a time.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use jiff::Timestamp;
use tokio::sync::oneshot;

use super::clock::SteadyClock;
use super::{Common, EventRecord, Store, VisitRecord};
use crate::disk;
use crate::events::Event;
use crate::mask::Polygon;
use crate::publish::picture::{Jpeg, Snapshot};

/// Old things go, and what failed is tried again, even when nothing new comes.
const IDLE_PACE: Duration = Duration::from_secs(10);
const CLIP_PRUNING_PACE: Duration = Duration::from_secs(5);
/// How old the time in the file may be. Saving it more often would keep a disk awake.
const CLOCK_SAVING_PACE: Duration = Duration::from_secs(3600);
const MEGABYTE: u64 = 1_000_000;

pub(super) enum Job {
    Events(Vec<EventRecord>, Option<Arc<Snapshot>>),
    Visit(VisitRecord, Option<Arc<Snapshot>>),
    Amend(Amendment),
    Signal(oneshot::Sender<()>),
    Close,
}

/// Unlike a record, an amendment is tried until it works.
pub(super) enum Amendment {
    Rename {
        old: String,
        new: String,
    },
    /// The clips of visits up to `last_visit` were begun without these areas.
    Privacy {
        camera: String,
        privacy: Vec<Polygon>,
        last_visit: i64,
    },
}

pub(super) struct Scribe {
    common: Arc<Common>,
    /// `None` until the file has been opened, and again once it has been set aside.
    store: Option<Store>,
    amendments: VecDeque<Amendment>,
    clock: SteadyClock,
    clock_saved: Option<Instant>,
    clips_pruned: Option<Instant>,
    are_clips_stuck: bool,
}

impl Scribe {
    /// Takes up where the last daemon left off, and gives the ends that it owed.
    pub fn recover(common: Arc<Common>) -> (Self, Vec<Event>) {
        let clock = SteadyClock::new(Timestamp::now(), Instant::now());
        let (store, amendments, clock_saved, clips_pruned, are_clips_stuck) = Default::default();
        let mut scribe = Self { common, store, amendments, clock, clock_saved, clips_pruned, are_clips_stuck };
        let late_ends = scribe.with_store(0, |scribe, store| {
            scribe.clock = SteadyClock::new(store.last_time()?.unwrap_or_else(Timestamp::now), Instant::now());
            *scribe.common.last_visit_id.lock() = store.last_visit_id()?;
            Ok(store.end_what_is_open()?)
        });
        scribe.tidy();
        (scribe, late_ends.unwrap_or_default())
    }

    pub fn run(mut self, queue: &Receiver<Job>) {
        loop {
            // Making room comes first, as it may be what lets the next write through.
            let has_more = self.tidy();
            match queue.recv_timeout(if has_more { Duration::ZERO } else { IDLE_PACE }) {
                Ok(Job::Events(records, snapshot)) => {
                    let jpeg = records.first().and_then(|first| self.encode(snapshot, &first.event.camera));
                    if self.with_store(records.len(), |_, store| Ok(store.insert(&records, jpeg.as_ref())?)).is_some() {
                        self.note_success();
                    }
                }
                Ok(Job::Visit(visit, best_frame)) => {
                    let jpeg = self.encode(best_frame, &visit.camera);
                    self.with_store(0, |_, store| Ok(store.put_visit(&visit, jpeg.as_ref())?));
                }
                Ok(Job::Amend(amendment)) => self.amendments.push_back(amendment),
                Ok(Job::Signal(done)) => _ = done.send(()),
                Ok(Job::Close) | Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        self.clock_saved = None;
        while self.tidy() {}
    }

    fn encode(&self, snapshot: Option<Arc<Snapshot>>, camera: &str) -> Option<Jpeg> {
        snapshot?.jpeg(&self.common.privacy_of(camera)).ok()
    }

    /// `None` if there is no history, or if `work` fails, which costs `events`.
    fn with_store<T>(
        &mut self,
        events: usize,
        work: impl FnOnce(&mut Self, &mut Store) -> anyhow::Result<T>,
    ) -> Option<T> {
        let common = self.common.clone();
        let exists = common.path.exists();
        if !exists && !common.status.lock().history.enabled {
            self.amendments.clear();
            return None;
        }
        // Somebody may have deleted the file to make room.
        let store = self.store.take().filter(|_| exists).map_or_else(|| self.open(), Ok);
        let outcome = store.and_then(|mut store| {
            let outcome = work(self, &mut store);
            // On a full disk it stays open: readers need its shared-memory file, which could not be made again.
            self.store = match outcome.as_ref().err().and_then(anyhow::Error::downcast_ref) {
                Some(error) => store.unless_damaged(error, &common.path),
                None => Some(store),
            };
            outcome
        });
        outcome.map_err(|error| common.complain(error.to_string(), events)).ok()
    }

    /// A file that takes the place of another has to be told the private areas.
    fn open(&mut self) -> anyhow::Result<Store> {
        let store = Store::open(&self.common.path)?;
        let (areas, last_visit) = (self.common.privacy.lock().clone(), *self.common.last_visit_id.lock());
        self.amendments.extend(areas.into_iter().map(|(camera, privacy)| Amendment::Privacy {
            camera,
            privacy,
            last_visit,
        }));
        Ok(store)
    }

    /// Only a record shows that all is well again, since tidying may have had nothing to write.
    fn note_success(&self) {
        let mut status = self.common.status.lock();
        if self.amendments.is_empty() && status.problem.take().is_some() {
            tracing::info!("the history is being written again; {} events have been lost", status.lost_events);
        }
    }

    /// Takes one step of each chore, and tells whether there may be more to do.
    fn tidy(&mut self) -> bool {
        // Clips must keep within their caps whatever is wrong with the file.
        if is_due(&mut self.clips_pruned, CLIP_PRUNING_PACE) {
            self.prune_clips();
        }
        self.with_store(0, Self::tidy_store) == Some(true)
    }

    fn tidy_store(&mut self, store: &mut Store) -> anyhow::Result<bool> {
        // Either may be what makes room for the other.
        let (amended, pruned) = (self.amend(store), self.prune(store));
        amended?;
        let has_more = pruned? | store.blank_step()?;
        if is_due(&mut self.clock_saved, CLOCK_SAVING_PACE) {
            store.set_last_time(self.clock.believed())?;
        }
        Ok(has_more)
    }

    fn amend(&mut self, store: &mut Store) -> anyhow::Result<()> {
        while let Some(amendment) = self.amendments.front() {
            match amendment {
                Amendment::Rename { old, new } => store.rename(old, new)?,
                Amendment::Privacy { camera, privacy, last_visit } => {
                    if !store.new_areas(camera, privacy)?.is_empty() {
                        self.remove_clips(store, camera, *last_visit)?;
                        disk::discard_aside(&self.common.path)?;
                    }
                    store.set_areas(camera, privacy)?;
                }
            }
            self.amendments.pop_front();
        }
        Ok(())
    }

    /// A clip whose visit is unknown may be this camera's too.
    fn remove_clips(&self, store: &Store, camera: &str, last_visit: i64) -> anyhow::Result<()> {
        let is_new = |visit| visit > last_visit && visit <= *self.common.last_visit_id.lock();
        for (visit, _) in self.common.clips.list() {
            if !is_new(visit) && store.camera_of_visit(visit)?.is_none_or(|owner| owner == camera) {
                self.common.clips.remove(visit)?;
            }
        }
        Ok(())
    }

    fn days_ago(&mut self, days: usize) -> Timestamp {
        self.clock.read(Timestamp::now(), Instant::now()) - Duration::from_secs(days as u64 * 86_400)
    }

    fn prune_clips(&mut self) {
        let caps = self.common.status.lock().clips;
        let oldest = self.days_ago(caps.max_days);
        let failure = self.common.clips.prune(oldest, caps.max_megabytes as u64 * MEGABYTE).err();
        let was_stuck = std::mem::replace(&mut self.are_clips_stuck, failure.is_some());
        if let Some(error) = failure.filter(|_| !was_stuck) {
            tracing::warn!("cannot remove old clips: {error}");
        }
    }

    fn prune(&mut self, store: &mut Store) -> anyhow::Result<bool> {
        let caps = self.common.status.lock().history;
        let pruned = store.prune_step(self.days_ago(caps.max_days), caps.max_megabytes as u64 * MEGABYTE)?;
        pruned.iter().flat_map(|pruned| &pruned.visits).try_for_each(|&visit| self.common.clips.remove(visit))?;
        Ok(pruned.is_some())
    }
}

/// Whether something that was `last` done then is to be done now.
fn is_due(last: &mut Option<Instant>, pace: Duration) -> bool {
    last.take_if(|last| last.elapsed() >= pace);
    let is_due = last.is_none();
    last.get_or_insert_with(Instant::now);
    is_due
}
