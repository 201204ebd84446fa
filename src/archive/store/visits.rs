//! The table of visits.

use jiff::{SignedDuration, Timestamp};
use rusqlite::{OptionalExtension, Row, params};
use serde::Serialize;

use super::{EventRecord, Filter, OPEN, Store, from_json, put_snapshot, time_from, time_value, to_json};
use crate::events::{Event, EventKind, Stay, Visit};
use crate::publish::picture::Jpeg;

const SELECT: &str = "SELECT camera, start_micros, end_micros, json, snapshot NOTNULL FROM visits";

/// A visit as far as it has come.
#[derive(Clone, Debug)]
pub struct VisitRecord {
    pub camera: String,
    /// The summary's start by the wall clock.
    pub start: Timestamp,
    pub is_over: bool,
    pub summary: Visit,
}

impl VisitRecord {
    /// By the stream's clock, which does not leap.
    fn duration(&self) -> SignedDuration {
        SignedDuration::from_millis(((self.summary.end - self.summary.start) * 1e3).round() as i64)
    }

    fn last_seen(&self) -> Timestamp {
        self.start.checked_add(self.duration()).unwrap_or(self.start)
    }

    fn in_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            camera: row.get(0)?,
            start: time_from(row.get(1)?).unwrap_or_default(),
            is_over: row.get::<_, i64>(2)? != OPEN,
            summary: from_json(row, 3)?,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct VisitEntry {
    pub id: i64,
    pub camera: String,
    pub start: Timestamp,
    /// `None` while it lasts.
    pub end: Option<Timestamp>,
    /// In seconds.
    pub duration: f64,
    pub objects: Vec<u64>,
    pub zones: Vec<Stay>,
    pub has_snapshot: bool,
    /// The store knows nothing of clips, and leaves this false.
    pub has_clip: bool,
}

impl Store {
    /// Adds a visit or brings it up to date. Without a new best frame, it keeps the one that it has.
    pub fn put_visit(&mut self, visit: &VisitRecord, best_frame: Option<&Jpeg>) -> rusqlite::Result<()> {
        let (transaction, id) = (self.0.transaction()?, visit.summary.id as i64);
        let kept = transaction.query_row("SELECT snapshot FROM visits WHERE id = ?", [id], |row| row.get(0));
        let kept = kept.optional()?.flatten();
        let snapshot = best_frame.map(|jpeg| put_snapshot(&transaction, kept, jpeg)).transpose()?.or(kept);
        let end = if visit.is_over { visit.last_seen().as_microsecond() } else { OPEN };
        transaction.execute(
            "INSERT INTO visits VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (id) DO UPDATE SET end_micros = ?4, snapshot = ?5, json = ?6",
            params![id, visit.camera, visit.start.as_microsecond(), end, snapshot, to_json(&visit.summary)],
        )?;
        transaction.commit()
    }

    /// Newest first.
    pub fn visits(&self, filter: &Filter) -> rusqlite::Result<Vec<VisitEntry>> {
        let zones = "SELECT coalesce(json_extract(value, '$.name'), '') FROM (SELECT 1) LEFT JOIN json_each(visits.json, '$.zones')";
        let in_zone = format!("? IN ({zones})");
        let conditions = vec![
            (&in_zone[..], filter.zone.clone().map(Into::into)),
            ("end_micros >= ?", time_value(filter.since)),
            ("start_micros < ?", time_value(filter.until)),
        ];
        self.find(SELECT, filter, conditions, |row| {
            let visit = VisitRecord::in_row(row)?;
            Ok(VisitEntry {
                id: visit.summary.id as i64,
                start: visit.start,
                end: visit.is_over.then(|| visit.last_seen()),
                duration: visit.duration().as_millis() as f64 / 1e3,
                camera: visit.camera,
                objects: visit.summary.objects,
                zones: visit.summary.zones,
                has_snapshot: row.get(4)?,
                has_clip: false,
            })
        })
    }

    /// `None` if there is no such visit.
    pub fn camera_of_visit(&self, id: i64) -> rusqlite::Result<Option<String>> {
        self.0.prepare_cached("SELECT camera FROM visits WHERE id = ?")?.query_row([id], |row| row.get(0)).optional()
    }

    pub fn last_visit_id(&self) -> rusqlite::Result<i64> {
        self.0.query_row("SELECT coalesce(max(id), 0) FROM visits", [], |row| row.get(0))
    }

    /// Ends the motion and the visits that a daemon left open when it was killed, and gives the events that say so.
    pub fn end_what_is_open(&mut self) -> rusqlite::Result<Vec<Event>> {
        let mut ends = self.missing_motion_ends()?;
        let query = format!("{SELECT} WHERE end_micros = {OPEN}");
        let open: Vec<_> = self.0.prepare(&query)?.query_map([], VisitRecord::in_row)?.collect::<Result<_, _>>()?;
        for visit in open {
            let (time, wall_time) = (visit.summary.end, Some(visit.last_seen()));
            // A visit is saved as it goes, so it may know of a later moment than any event does.
            for end in ends.iter_mut().filter(|end| end.event.camera == visit.camera && end.event.wall_time < wall_time)
            {
                (end.event.time, end.event.wall_time) = (time, wall_time);
            }
            let (kind, frame) = (EventKind::VisitEnd(visit.summary.clone()), visit.summary.best_frame);
            let event = Event { kind, camera: visit.camera.clone(), zone: None, frame, time, wall_time };
            ends.push(EventRecord { event, outline: None });
            self.put_visit(&VisitRecord { is_over: true, ..visit }, None)?;
        }
        self.insert(&ends, None)?;
        Ok(ends.into_iter().map(|end| end.event).collect())
    }
}
