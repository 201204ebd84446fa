//! The history's SQLite file: opening it, bringing it up to date, and keeping it within its caps.

mod events;
mod privacy;
mod visits;

use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

pub use events::{EventEntry, EventRecord, KnownCamera};
use jiff::Timestamp;
use rusqlite::types::{Type, Value};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Row, params, params_from_iter};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use visits::{VisitEntry, VisitRecord};

use crate::disk;
use crate::publish::picture::Jpeg;

pub const MAX_ENTRIES: u32 = 1000;
/// A file of version N has had the first N of these applied.
const MIGRATIONS: [&str; 2] = [include_str!("schema/1.sql"), include_str!("schema/2.sql")];
const VERSION: i64 = MIGRATIONS.len() as i64;
/// The end of what has not ended yet.
const OPEN: i64 = i64::MAX;
/// Rows that go at a time. What is deleted is overwritten, by way of the log, which needs as much room.
const PRUNE_STEP: i64 = 8;

/// Which events or visits to find. Each part that is given must hold.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    pub camera: Option<String>,
    /// Empty for the events of the whole picture, and for visits that entered no zone.
    pub zone: Option<String>,
    /// Types of event, with commas between them.
    #[serde(rename = "type")]
    pub types: Option<String>,
    /// Motion and visits count for as long as they last.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// Only ids under this one, for the next page.
    pub before: Option<i64>,
    /// Only ids over this one, for what is new.
    pub after: Option<i64>,
    pub limit: Option<u32>,
}

/// What a snapshot belongs to.
#[derive(Clone, Copy, Debug)]
pub enum SnapshotOf {
    Event(i64),
    Visit(i64),
}

/// What one step of pruning has removed.
#[derive(Default)]
pub struct Pruned {
    pub events: usize,
    pub visits: Vec<i64>,
}

pub struct Store(Connection);

impl Store {
    /// Creates the file if it is missing. A damaged one is set aside, and one from a newer version is left alone.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        // SQLite would let others read it.
        if !path.exists() {
            std::fs::File::options().append(true).create(true).mode(disk::PRIVATE).open(path)?;
        }
        let mut store = Self(Connection::open(path)?);
        match store.migrate() {
            Ok(version) => store.if_known(version),
            Err(error) => match store.unless_damaged(&error, path).is_none() && !path.exists() {
                true => Self::open(path),
                false => Err(error.into()),
            },
        }
    }

    /// `None` if nothing has been written yet.
    pub fn read(path: &Path) -> anyhow::Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let store = Self(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?);
        let version = store.pragma("user_version")?;
        (version != 0).then(|| store.if_known(version)).transpose()
    }

    fn pragma(&self, name: &str) -> rusqlite::Result<i64> {
        self.0.pragma_query_value(None, name, |row| row.get(0))
    }

    fn if_known(self, version: i64) -> anyhow::Result<Self> {
        anyhow::ensure!(version == VERSION, "its schema version is {version}, and this bgsubd needs {VERSION}");
        Ok(self)
    }

    fn migrate(&mut self) -> rusqlite::Result<i64> {
        let version = self.pragma("user_version")?;
        if version == 0 {
            self.0.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;")?;
        }
        // No sync for each event, which would wear out an SD card. A power cut loses the last few, but not the file.
        self.0.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304;")?;
        // Otherwise a picture would live on in free pages, out of the reach of a private area.
        self.0.execute_batch("PRAGMA secure_delete = ON;")?;
        if !(0..VERSION).contains(&version) {
            return Ok(version);
        }
        let transaction = self.0.transaction()?;
        transaction.execute_batch(&MIGRATIONS[version as usize..].concat())?;
        transaction.pragma_update(None, "user_version", VERSION)?;
        transaction.commit().map(|()| VERSION)
    }

    /// Closes the file and sets it aside if `error` shows that it is damaged.
    pub fn unless_damaged(self, error: &rusqlite::Error, path: &Path) -> Option<Self> {
        if !matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) {
            return Some(self);
        }
        drop(self);
        disk::set_aside(path, error);
        None
    }

    /// Removes a few of the events and visits from before `oldest`, or else of the oldest ones if they take more than
    /// `max_bytes`. `None` when there is nothing to remove.
    pub fn prune_step(&mut self, oldest: Timestamp, max_bytes: u64) -> rusqlite::Result<Option<Pruned>> {
        let max_pages = max_bytes as i64 / self.pragma("page_size")?;
        let oldest = oldest.as_microsecond();
        let mut pruned = Pruned {
            events: self.remove("events", "unix_micros", oldest, "unix_micros")?.len(),
            visits: self.remove("visits", "end_micros", oldest, "end_micros")?,
        };
        if self.pragma("page_count")? - self.pragma("freelist_count")? > max_pages {
            // A visit sums up many events, so these give way first.
            let query = "SELECT (SELECT count(*) FROM visits) > (SELECT count(*) FROM events)";
            match self.0.query_row(query, [], |row| row.get(0))? {
                true => pruned.visits.extend(self.remove("visits", "end_micros", OPEN, "id")?),
                false => pruned.events += self.remove("events", "unix_micros", OPEN, "id")?.len(),
            }
        }
        if pruned.events + pruned.visits.len() == 0 {
            return Ok(None);
        }
        // Free pages within the cap are used again, so only those beyond it go back to the disk.
        if let excess @ 1.. = self.pragma("page_count")? - max_pages {
            self.0.pragma(None, "incremental_vacuum", excess, |_| Ok(()))?;
        }
        // The next step then writes the log from its start.
        self.0.pragma(None, "wal_checkpoint", "PASSIVE", |_| Ok(()))?;
        Ok(Some(pruned))
    }

    /// Removes the first few rows by `order` whose `time` is before `limit`, and gives their ids.
    fn remove(&self, table: &str, time: &str, limit: i64, order: &str) -> rusqlite::Result<Vec<i64>> {
        let chosen = format!("SELECT id FROM {table} WHERE {time} < ? ORDER BY {order} LIMIT {PRUNE_STEP}");
        let mut delete = self.0.prepare_cached(&format!("DELETE FROM {table} WHERE id IN ({chosen}) RETURNING id"))?;
        delete.query_map([limit], |row| row.get(0))?.collect()
    }

    /// The time that was last believed, or else that of the last event.
    pub fn last_time(&self) -> rusqlite::Result<Option<Timestamp>> {
        let query = "SELECT coalesce((SELECT unix_micros FROM clock),
                                     (SELECT unix_micros FROM events ORDER BY id DESC LIMIT 1))";
        self.0.query_row(query, [], |row| Ok(row.get::<_, Option<i64>>(0)?.and_then(time_from)))
    }

    pub fn set_last_time(&mut self, time: Timestamp) -> rusqlite::Result<()> {
        self.0.execute("REPLACE INTO clock VALUES (1, ?)", [time.as_microsecond()]).map(drop)
    }

    /// Gives all that was recorded of a camera to its new name.
    pub fn rename(&mut self, old: &str, new: &str) -> rusqlite::Result<()> {
        let transaction = self.0.transaction()?;
        // These were the areas of a removed camera that had the new name.
        transaction.execute("UPDATE private_areas SET is_current = 0 WHERE camera = ?", [new])?;
        for table in ["events", "visits", "private_areas"] {
            transaction.execute(&format!("UPDATE {table} SET camera = ? WHERE camera = ?"), [new, old])?;
        }
        transaction.commit()
    }

    /// The camera that took a snapshot, and the snapshot with the areas that are still to be blanked in it.
    pub fn snapshot(&self, owner: SnapshotOf) -> rusqlite::Result<Option<(String, Jpeg)>> {
        let (table, id) = match owner {
            SnapshotOf::Event(id) => ("events", id),
            SnapshotOf::Visit(id) => ("visits", id),
        };
        // Blanking must not move on between the two questions.
        let _moment = self.0.unchecked_transaction()?;
        let query = format!("SELECT camera, snapshot FROM {table} WHERE id = ? AND snapshot NOTNULL");
        let found: Option<(String, i64)> = self.0.query_row(&query, [id], |row| row.try_into()).optional()?;
        found.map(|(camera, id)| self.owed_jpeg(&camera, id).map(|jpeg| (camera, jpeg))).transpose()
    }

    /// The newest rows of `select` that pass `filter`, of which `conditions` are the parts that depend on the table.
    fn find<T>(
        &self,
        select: &str,
        filter: &Filter,
        conditions: Vec<(&str, Option<Value>)>,
        entry: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        let common = [
            ("camera = ?", filter.camera.clone().map(Value::from)),
            ("id > ?", filter.after.map(Value::from)),
            ("id < ?", filter.before.map(Value::from)),
        ];
        let given = common.into_iter().chain(conditions);
        let given = given.filter_map(|(condition, value)| Some((format!(" AND {condition}"), value?)));
        let (clauses, values): (String, Vec<_>) = given.unzip();
        let query = format!("{select} WHERE 1{clauses} ORDER BY id DESC LIMIT {}", filter.limit.unwrap_or(100));
        self.0.prepare(&query)?.query_map(params_from_iter(values), entry)?.collect()
    }
}

/// Writes a snapshot over the one with this id, or as a new one, and gives its id.
fn put_snapshot(connection: &Connection, id: Option<i64>, jpeg: &Jpeg) -> rusqlite::Result<i64> {
    let mut replace = connection.prepare_cached("REPLACE INTO snapshots (id, privacy, jpeg) VALUES (?, ?, ?)")?;
    replace.execute(params![id, to_json(&jpeg.blanked), jpeg.bytes])?;
    Ok(connection.last_insert_rowid())
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}

/// NULL reads as JSON's `null`.
fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    let parsed = serde_json::from_str(row.get_ref(column)?.as_str_or_null()?.unwrap_or("null"));
    parsed.map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}

/// `None` for [`OPEN`].
fn time_from(micros: i64) -> Option<Timestamp> {
    Timestamp::from_microsecond(micros).ok()
}

fn time_value(time: Option<Timestamp>) -> Option<Value> {
    time.map(|time| time.as_microsecond().into())
}
