-- A workflow's record changes at every step, so what is large lies apart.
CREATE TABLE workflows (
	id     TEXT PRIMARY KEY,
	record TEXT NOT NULL -- JSON
) STRICT;

CREATE TABLE workflow_definitions (
	workflow_id TEXT PRIMARY KEY,
	definition  TEXT NOT NULL -- JSON
) STRICT;

-- One row each time that a step, a check or a compensation was tried.
CREATE TABLE workflow_attempts (
	workflow_id TEXT NOT NULL,
	seq         INTEGER NOT NULL,
	record      TEXT NOT NULL, -- JSON
	PRIMARY KEY (workflow_id, seq)
) STRICT;

CREATE TABLE rules (
	id     TEXT PRIMARY KEY,
	record TEXT NOT NULL -- JSON
) STRICT
