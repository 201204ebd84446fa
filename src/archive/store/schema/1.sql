-- `privacy` lists the areas that are black in `jpeg`.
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
