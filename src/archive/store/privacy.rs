//! Blanking stored snapshots. The work is noted when an area is drawn and done in steps, so it outlasts a stop and
//! the removal of the area or its camera.

use rusqlite::{OptionalExtension, params};

use super::{Store, from_json, put_snapshot, to_json};
use crate::mask::Polygon;
use crate::publish::picture::Jpeg;

impl Store {
    /// Those of `privacy` that the camera's snapshots and clips do not know of yet.
    pub fn new_areas<'a>(&self, camera: &str, privacy: &'a [Polygon]) -> rusqlite::Result<Vec<&'a Polygon>> {
        let mut known = self.0.prepare_cached("SELECT polygon FROM private_areas WHERE camera = ? AND is_current")?;
        let known: Vec<Polygon> = known.query_map([camera], |row| from_json(row, 0))?.collect::<Result<_, _>>()?;
        Ok(privacy.iter().filter(|polygon| !known.contains(polygon)).collect())
    }

    /// Notes a camera's areas. The new ones are owed to all its snapshots so far.
    pub fn set_areas(&mut self, camera: &str, privacy: &[Polygon]) -> rusqlite::Result<()> {
        let new = self.new_areas(camera, privacy)?;
        let transaction = self.0.transaction()?;
        transaction.execute(
            "UPDATE private_areas SET is_current = 0
             WHERE camera = ? AND is_current AND polygon NOT IN (SELECT value FROM json_each(?))",
            [camera, &to_json(&privacy.iter().map(to_json).collect::<Vec<_>>())],
        )?;
        transaction.execute("DELETE FROM private_areas WHERE NOT is_current AND owed_up_to = 0", [])?;
        for polygon in new {
            let insert = "INSERT INTO private_areas SELECT ?, ?, 1, coalesce(max(id), 0) FROM snapshots";
            transaction.execute(insert, [camera, &to_json(polygon)])?;
        }
        transaction.commit()
    }

    /// Blanks one snapshot. False when none is left.
    pub fn blank_step(&mut self) -> rusqlite::Result<bool> {
        let query = "SELECT camera, owed_up_to FROM private_areas WHERE owed_up_to > 0 ORDER BY owed_up_to DESC";
        let owed = self.0.prepare_cached(query)?.query_row([], |row| <(String, i64)>::try_from(row)).optional()?;
        let Some((camera, up_to)) = owed else { return Ok(false) };
        let newest_in = |table| {
            let query = format!("SELECT max(snapshot) FROM {table} WHERE snapshot <= ? AND camera = ?");
            self.0.prepare_cached(&query)?.query_row(params![up_to, camera], |row| row.get::<_, Option<i64>>(0))
        };
        let next = newest_in("events")?.max(newest_in("visits")?);
        next.map(|id| self.blank(&camera, id)).transpose()?;
        let left = next.map_or(0, |id| id - 1);
        if left == 0 && !self.shred()? {
            return Ok(true);
        }
        let advance = "UPDATE private_areas SET owed_up_to = min(owed_up_to, ?) WHERE camera = ?";
        self.0.execute(advance, params![left, camera]).map(|_| true)
    }

    fn blank(&self, camera: &str, id: i64) -> rusqlite::Result<()> {
        let mut jpeg = self.owed_jpeg(camera, id)?;
        match jpeg.settle() {
            Ok(false) => Ok(()),
            Ok(true) => put_snapshot(&self.0, Some(id), &jpeg).map(drop),
            // What cannot be blanked must not be kept.
            Err(_) => self.0.execute_batch(&format!(
                "UPDATE events SET snapshot = NULL WHERE snapshot = {id};
                 UPDATE visits SET snapshot = NULL WHERE snapshot = {id};
                 DELETE FROM snapshots WHERE id = {id};"
            )),
        }
    }

    /// Empties the places where old pixels linger: free pages, and the log. False if a reader was in the way.
    fn shred(&self) -> rusqlite::Result<bool> {
        self.0.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
        self.0.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0).map(|is_busy: bool| !is_busy))
    }

    /// A snapshot of `camera`, with the areas that are owed to it.
    pub(super) fn owed_jpeg(&self, camera: &str, id: i64) -> rusqlite::Result<Jpeg> {
        let mut select = self.0.prepare_cached("SELECT jpeg, privacy FROM snapshots WHERE id = ?")?;
        let mut jpeg = select.query_row([id], |row| Ok(Jpeg::new(row.get(0)?, from_json(row, 1)?)))?;
        let mut owed =
            self.0.prepare_cached("SELECT polygon FROM private_areas WHERE camera = ? AND owed_up_to >= ?")?;
        let owed: Vec<_> = owed.query_map(params![camera, id], |row| from_json(row, 0))?.collect::<Result<_, _>>()?;
        jpeg.hide(&owed);
        Ok(jpeg)
    }
}
