-- Times are milliseconds since 1970; 0 is "never".

CREATE TABLE tokens (
	name       TEXT PRIMARY KEY,
	hmac       TEXT NOT NULL,
	limits     TEXT NOT NULL, -- JSON
	created_at INTEGER NOT NULL,
	revoked_at INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE grants (
	id         TEXT PRIMARY KEY,
	client     TEXT NOT NULL,
	rule       TEXT NOT NULL, -- JSON
	created_at INTEGER NOT NULL,
	expires_at INTEGER NOT NULL
);

-- One row a step. An operation has one step, or one for each call of a batch.
CREATE TABLE journal (
	seq          INTEGER PRIMARY KEY,
	operation_id TEXT NOT NULL,
	client       TEXT NOT NULL,
	tool         TEXT NOT NULL,
	summary      TEXT NOT NULL,
	call_key     TEXT NOT NULL,
	state        TEXT NOT NULL,
	runs         INTEGER NOT NULL, -- whether it does more than change files
	changes      TEXT NOT NULL,    -- JSON
	undoable     INTEGER NOT NULL,
	source       TEXT NOT NULL,    -- of the changes: planned, command or job
	evidence     TEXT NOT NULL,
	findings     TEXT NOT NULL DEFAULT '', -- one a line
	undoes       TEXT NOT NULL DEFAULT '',
	undone_by    TEXT NOT NULL DEFAULT '',
	started_at   INTEGER NOT NULL
);
CREATE INDEX journal_operation ON journal (operation_id);
CREATE INDEX journal_time ON journal (started_at);
CREATE INDEX journal_open ON journal (state) WHERE state IN ('intent', 'uncertain');

-- Before-images. A large one has no content here: it is a file in images/.
CREATE TABLE images (
	sha256  TEXT PRIMARY KEY,
	size    INTEGER NOT NULL,
	used_at INTEGER NOT NULL,
	content BLOB
);

CREATE TABLE activity (
	id           INTEGER PRIMARY KEY,
	time         INTEGER NOT NULL,
	request_id   TEXT NOT NULL,
	client       TEXT NOT NULL,
	tool         TEXT NOT NULL,
	summary      TEXT NOT NULL,
	targets      TEXT NOT NULL, -- JSON
	command      TEXT NOT NULL,
	decision     TEXT NOT NULL,
	decided_by   TEXT NOT NULL,
	duration_ms  INTEGER NOT NULL,
	status       TEXT NOT NULL,
	operation_id TEXT NOT NULL
);
