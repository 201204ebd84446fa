//! The visit that is under way on one camera. It is saved as it goes, so that little is lost if the daemon is killed.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use crate::archive::{Archive, VisitRecord};
use crate::events::Visit;
use crate::publish::live::{Feed, LiveShot, Occasion};

/// Stream seconds between saves. They slow down as a visit grows old, unless it has a new best frame.
const QUICKEST_PACE: f64 = 2.0;
const SLOWEST_PACE: f64 = 10.0;

pub struct OpenVisit {
    feed: Arc<Feed>,
    archive: Archive,
    record: VisitRecord,
    /// The summary's end when it was last saved.
    saved_until: f64,
    is_best_frame_saved: bool,
}

impl OpenVisit {
    pub fn begin(feed: Arc<Feed>, archive: Archive, shot: &Arc<LiveShot>, summary: Visit) -> Self {
        let in_view = Duration::try_from_secs_f64(shot.header.time - summary.start).unwrap_or_default();
        let start = Timestamp::try_from(shot.frame.wall_time - in_view).unwrap_or_else(|_| Timestamp::now());
        let summary = Visit { id: archive.next_visit_id(), ..summary };
        let record = VisitRecord { camera: feed.name.clone(), start, is_over: false, summary };
        let mut visit = Self { feed, archive, record, saved_until: 0.0, is_best_frame_saved: false };
        visit.take_best_frame(shot);
        visit.save();
        visit
    }

    pub fn id(&self) -> u64 {
        self.record.summary.id
    }

    pub fn follow(&mut self, summary: &Visit, best_frame: Option<&Arc<LiveShot>>) {
        if let Some(shot) = best_frame.filter(|_| summary.best_frame != self.record.summary.best_frame) {
            self.take_best_frame(shot);
        }
        self.record.summary = Visit { id: self.id(), ..summary.clone() };
        let settled = if self.is_best_frame_saved { self.saved_until - summary.start } else { 0.0 };
        if summary.end - self.saved_until >= settled.clamp(QUICKEST_PACE, SLOWEST_PACE) {
            self.save();
        }
    }

    pub fn end(mut self, summary: &Visit) {
        (self.record.summary, self.record.is_over) = (summary.clone(), true);
        self.save();
    }

    fn take_best_frame(&mut self, shot: &Arc<LiveShot>) {
        self.feed.keep_snapshot(Occasion::Visit, shot.clean(&self.feed.privacy()), Some(self.id()));
        self.is_best_frame_saved = false;
    }

    fn save(&mut self) {
        let best_frame = self.feed.best_frame(self.id()).filter(|_| !self.is_best_frame_saved);
        self.is_best_frame_saved |= self.archive.record_visit(self.record.clone(), best_frame);
        self.saved_until = self.record.summary.end;
    }
}
