-- When a motion_start's motion ended. Here and in visits, what has not ended yet has the largest integer.
ALTER TABLE events ADD COLUMN end_micros INTEGER;
-- The corners of the event's zone, or the ends of its line.
ALTER TABLE events ADD COLUMN outline TEXT;
UPDATE events SET end_micros = motion.end_micros
FROM (
    SELECT id, CASE lead(type) OVER place
        WHEN 'motion_end' THEN max(unix_micros, lead(unix_micros) OVER place)
        WHEN 'motion_start' THEN unix_micros
        ELSE 9223372036854775807
    END AS end_micros
    FROM events WHERE type IN ('motion_start', 'motion_end')
    WINDOW place AS (PARTITION BY camera, zone ORDER BY id)
) AS motion
WHERE motion.id = events.id AND type = 'motion_start';
DROP INDEX events_to_filter;
CREATE INDEX events_to_filter ON events (id, unix_micros, end_micros, camera, zone, type);
CREATE INDEX open_motion ON events (camera, zone) WHERE end_micros = 9223372036854775807;

CREATE TABLE visits (
    id INTEGER PRIMARY KEY,
    camera TEXT NOT NULL,
    start_micros INTEGER NOT NULL,
    end_micros INTEGER NOT NULL,
    snapshot INTEGER,
    json TEXT NOT NULL
);
CREATE INDEX visits_by_end ON visits (end_micros);
CREATE INDEX visits_by_snapshot ON visits (snapshot);
CREATE TRIGGER free_best_frame AFTER DELETE ON visits BEGIN
    DELETE FROM snapshots WHERE id = old.snapshot;
END;

-- The areas that each camera has or had. One may still show in that camera's snapshots with ids up to `owed_up_to`.
CREATE TABLE private_areas (
    camera TEXT NOT NULL,
    polygon TEXT NOT NULL,
    is_current INTEGER NOT NULL,
    owed_up_to INTEGER NOT NULL
);

-- One row: the time that was last believed.
CREATE TABLE clock (id INTEGER PRIMARY KEY CHECK (id = 1), unix_micros INTEGER NOT NULL);
