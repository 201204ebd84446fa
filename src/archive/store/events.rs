//! The table of events.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rusqlite::{Row, params};
use serde::Serialize;

use super::{Filter, OPEN, Store, from_json, put_snapshot, time_from, time_value, to_json};
use crate::events::{Event, EventKind};
use crate::mask::Polygon;
use crate::publish::picture::Jpeg;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EventRecord {
    #[serde(flatten)]
    pub event: Event,
    /// Of its zone or line, as that was at the time.
    pub outline: Option<Polygon>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EventEntry {
    pub id: i64,
    #[serde(flatten)]
    pub record: EventRecord,
    /// For a `motion_start` alone: when its motion ended, if it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<Option<Timestamp>>,
    pub has_snapshot: bool,
}

/// A camera that the history has something of. It may have been removed since, and so may its zones.
#[derive(Serialize)]
pub struct KnownCamera {
    name: String,
    zones: Vec<String>,
}

impl Store {
    /// Adds events that share a snapshot.
    pub fn insert(&mut self, records: &[EventRecord], snapshot: Option<&Jpeg>) -> rusqlite::Result<()> {
        let transaction = self.0.transaction()?;
        let snapshot = snapshot.map(|jpeg| put_snapshot(&transaction, None, jpeg)).transpose()?;
        for EventRecord { event, outline } in records {
            let micros = event.wall_time.unwrap_or_else(Timestamp::now).as_microsecond();
            let is_start = matches!(event.kind, EventKind::MotionStart { .. });
            // A start closes the motion before it too, in case the end of that was lost.
            if is_start || matches!(event.kind, EventKind::MotionEnd { .. }) {
                let close = format!(
                    "UPDATE events SET end_micros = max(unix_micros, ?)
                     WHERE end_micros = {OPEN} AND camera = ? AND zone IS ?"
                );
                transaction.prepare_cached(&close)?.execute(params![micros, event.camera, event.zone])?;
            }
            transaction.prepare_cached("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
                params![
                    micros,
                    event.camera,
                    event.zone,
                    event.kind.name(),
                    snapshot,
                    to_json(event),
                    is_start.then_some(OPEN),
                    outline.as_ref().map(to_json),
                ],
            )?;
        }
        transaction.commit()
    }

    /// Newest first.
    pub fn events(&self, filter: &Filter) -> rusqlite::Result<Vec<EventEntry>> {
        let conditions = vec![
            ("coalesce(zone, '') = ?", filter.zone.clone().map(Into::into)),
            ("instr(?, ',' || type || ',')", filter.types.as_ref().map(|types| format!(",{types},").into())),
            ("coalesce(end_micros, unix_micros) >= ?", time_value(filter.since)),
            ("unix_micros < ?", time_value(filter.until)),
        ];
        // Walking the ids backwards ends early in the usual case, and is one pass over a small index in the worst.
        let select =
            "SELECT camera, json, id, outline, end_micros, snapshot NOTNULL FROM events INDEXED BY events_to_filter";
        self.find(select, filter, conditions, |row| {
            Ok(EventEntry {
                id: row.get(2)?,
                record: EventRecord { event: event_in(row)?, outline: from_json(row, 3)? },
                end: row.get::<_, Option<i64>>(4)?.map(time_from),
                has_snapshot: row.get(5)?,
            })
        })
    }

    pub fn cameras(&self) -> rusqlite::Result<Vec<KnownCamera>> {
        let mut places = self.0.prepare(
            "SELECT camera, zone FROM events INDEXED BY events_to_filter
             UNION SELECT camera, json_extract(value, '$.name') FROM visits LEFT JOIN json_each(visits.json, '$.zones')",
        )?;
        let mut cameras = BTreeMap::<String, Vec<String>>::new();
        for place in places.query_map([], |row| <(String, Option<String>)>::try_from(row))? {
            let (camera, zone) = place?;
            cameras.entry(camera).or_default().extend(zone);
        }
        Ok(cameras.into_iter().map(|(name, zones)| KnownCamera { name, zones }).collect())
    }

    /// A `motion_end` for all motion that has none, at the last event of its camera before a change of state.
    pub(super) fn missing_motion_ends(&self) -> rusqlite::Result<Vec<EventRecord>> {
        let mut ends = self.0.prepare(&format!(
            "SELECT last.camera, last.json, start.zone, start.outline FROM events AS start, events AS last
             WHERE start.end_micros = {OPEN} AND last.id = (
                SELECT max(id) FROM events WHERE camera = start.camera AND id >= start.id AND id < coalesce((
                    SELECT min(id) FROM events WHERE camera = start.camera AND id > start.id AND type = 'camera_state'
                ), {OPEN})
             ) ORDER BY start.id DESC"
        ))?;
        let end = |row: &Row| {
            let event = Event { kind: EventKind::MotionEnd { boxes: Vec::new() }, zone: row.get(2)?, ..event_in(row)? };
            Ok(EventRecord { event, outline: from_json(row, 3)? })
        };
        ends.query_map([], end)?.collect()
    }
}

/// From a row that starts with the camera and the JSON, in which the camera has the name that it had then.
fn event_in(row: &Row) -> rusqlite::Result<Event> {
    Ok(Event { camera: row.get(0)?, ..from_json(row, 1)? })
}
