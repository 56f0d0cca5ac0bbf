-- The files that a sandboxed command deleted unasked, until the user has answered.
CREATE TABLE notices (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT
