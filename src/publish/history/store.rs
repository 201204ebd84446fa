//! The history's SQLite file.

use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use jiff::Timestamp;
use rusqlite::types::Value;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, params, params_from_iter};
use serde::{Deserialize, Serialize};

use crate::events::Event;
use crate::mask::Polygon;
use crate::publish::disk;

pub const MAX_ENTRIES: u32 = 1000;
const VERSION: i64 = 1;
/// Events that go at a time when the file is too large.
const PRUNE_STEP: i64 = 16;

const SCHEMA: &str = "
    CREATE TABLE snapshots (id INTEGER PRIMARY KEY, privacy TEXT NOT NULL, jpeg BLOB NOT NULL);
    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        unix_micros INTEGER NOT NULL,
        camera TEXT NOT NULL,
        zone TEXT,
        type TEXT NOT NULL,
        snapshot INTEGER,
        json TEXT NOT NULL
    );
    CREATE INDEX events_by_time ON events (unix_micros);
    CREATE INDEX events_to_filter ON events (id, unix_micros, camera, zone, type);
    CREATE INDEX events_by_snapshot ON events (snapshot);
    CREATE TRIGGER free_snapshot AFTER DELETE ON events BEGIN
        DELETE FROM snapshots WHERE id = old.snapshot AND NOT EXISTS (SELECT 1 FROM events WHERE snapshot = old.snapshot);
    END;
";

/// Which events to find. Each part that is given must hold.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    pub camera: Option<String>,
    /// Empty for the events of the whole picture.
    pub zone: Option<String>,
    /// Types, with commas between them.
    #[serde(rename = "type")]
    pub types: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// Only ids under this one, for the next page.
    pub before: Option<i64>,
    /// Only ids over this one, for what is new.
    pub after: Option<i64>,
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    pub id: i64,
    #[serde(flatten)]
    pub event: Event,
    pub has_snapshot: bool,
}

pub struct Snapshot {
    pub jpeg: Vec<u8>,
    /// The areas that are blank in it.
    pub privacy: Vec<Polygon>,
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
        match store.prepare() {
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
        let version = store.version()?;
        (version != 0).then(|| store.if_known(version)).transpose()
    }

    fn version(&self) -> rusqlite::Result<i64> {
        self.0.pragma_query_value(None, "user_version", |row| row.get(0))
    }

    fn if_known(self, version: i64) -> anyhow::Result<Self> {
        anyhow::ensure!(version == VERSION, "its schema version is {version}, and this bgsubd knows only {VERSION}");
        Ok(self)
    }

    fn prepare(&mut self) -> rusqlite::Result<i64> {
        let mut version = self.version()?;
        if version == 0 {
            version = VERSION;
            let create = format!("BEGIN; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;");
            self.0.execute_batch(&format!("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; {create}"))?;
        }
        // No sync for each event, which would wear out an SD card. A power cut loses the last few, but not the file.
        self.0.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304;")?;
        Ok(version)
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

    pub fn insert(&mut self, events: &[Event], snapshot: Option<&Snapshot>) -> rusqlite::Result<()> {
        let transaction = self.0.transaction()?;
        let keep = |Snapshot { jpeg, privacy }: &Snapshot| {
            let mut insert = transaction.prepare_cached("INSERT INTO snapshots (privacy, jpeg) VALUES (?, ?)")?;
            insert.insert(params![serde_json::json!(privacy).to_string(), jpeg])
        };
        let snapshot = snapshot.map(keep).transpose()?;
        for event in events {
            let (json, time) = (serde_json::json!(event), event.wall_time.unwrap_or_else(Timestamp::now));
            let row = params![
                time.as_microsecond(),
                event.camera,
                event.zone,
                json["type"].as_str(),
                snapshot,
                json.to_string()
            ];
            transaction.prepare_cached("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)")?.execute(row)?;
        }
        transaction.commit()
    }

    /// Removes the events from before `oldest`, and then the oldest ones until the rest fit in `max_bytes`.
    pub fn prune(&mut self, oldest: Timestamp, max_bytes: u64) -> rusqlite::Result<()> {
        let pragma = |name| self.0.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        let max_pages = max_bytes as i64 / pragma("page_size")?;
        self.0.prepare_cached("DELETE FROM events WHERE unix_micros < ?")?.execute([oldest.as_microsecond()])?;
        let mut remove =
            self.0.prepare_cached("DELETE FROM events WHERE id IN (SELECT id FROM events ORDER BY id LIMIT ?)")?;
        while pragma("page_count")? - pragma("freelist_count")? > max_pages && remove.execute([PRUNE_STEP])? > 0 {}
        // Free pages within the cap are used again, so only those beyond it go back to the disk.
        match pragma("page_count")? - max_pages {
            excess @ 1.. => self.0.pragma(None, "incremental_vacuum", excess, |_| Ok(())),
            _ => Ok(()),
        }
    }

    pub fn search(&self, filter: &Filter) -> anyhow::Result<Vec<Entry>> {
        let text = |text: &Option<String>| text.clone().map(Value::from);
        let micros = |time: Option<Timestamp>| time.map(|time| Value::from(time.as_microsecond()));
        let conditions = [
            ("camera = ?", text(&filter.camera)),
            ("coalesce(zone, '') = ?", text(&filter.zone)),
            ("instr(?, ',' || type || ',')", filter.types.as_ref().map(|types| format!(",{types},").into())),
            ("unix_micros >= ?", micros(filter.since)),
            ("unix_micros < ?", micros(filter.until)),
            ("id > ?", filter.after.map(Value::from)),
            ("id < ?", filter.before.map(Value::from)),
        ];
        let given = conditions.into_iter().filter_map(|(condition, value)| Some((format!(" AND {condition}"), value?)));
        let (clauses, values): (String, Vec<_>) = given.unzip();
        let limit = filter.limit.unwrap_or(100);
        // Walking the ids backwards ends early in the usual case, and is one pass over a small index in the worst.
        let query = format!(
            "SELECT id, snapshot NOTNULL, json FROM events INDEXED BY events_to_filter
             WHERE 1{clauses} ORDER BY id DESC LIMIT {limit}"
        );
        let mut statement = self.0.prepare(&query)?;
        let entry = |row: &rusqlite::Row| {
            let event = serde_json::from_str(row.get_ref(2)?.as_str()?)?;
            Ok(Entry { id: row.get(0)?, event, has_snapshot: row.get(1)? })
        };
        statement.query_and_then(params_from_iter(values), entry)?.collect()
    }

    /// The camera of an event, and its snapshot.
    pub fn snapshot(&self, id: i64) -> anyhow::Result<Option<(String, Snapshot)>> {
        let query =
            "SELECT camera, privacy, jpeg FROM events JOIN snapshots ON snapshots.id = snapshot WHERE events.id = ?";
        let row: Option<(String, String, Vec<u8>)> = self.0.query_row(query, [id], |row| row.try_into()).optional()?;
        row.map(|(camera, privacy, jpeg)| Ok((camera, Snapshot { jpeg, privacy: serde_json::from_str(&privacy)? })))
            .transpose()
    }
}
