-- Runs of the coding agent's loop.
CREATE TABLE loops (
    id       TEXT PRIMARY KEY,
    ended_at INTEGER, -- NULL while it is active
    record   TEXT NOT NULL -- JSON
) STRICT
