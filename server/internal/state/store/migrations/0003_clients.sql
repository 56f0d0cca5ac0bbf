ALTER TABLE tokens ADD COLUMN last_seen INTEGER NOT NULL DEFAULT 0;

-- 0 is none; then low, medium, high, critical.
ALTER TABLE activity ADD COLUMN severity INTEGER NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN sensitive TEXT NOT NULL DEFAULT 'null'; -- JSON
CREATE INDEX activity_time ON activity (time);

-- The hash of the key of the API on the panel port. It has one row at most.
CREATE TABLE control_key (
	id     INTEGER PRIMARY KEY CHECK (id = 1),
	sha256 TEXT NOT NULL
) STRICT
