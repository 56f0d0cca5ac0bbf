-- Commands and jobs. All rows are loaded at start, so none is searched by its content.
CREATE TABLE jobs (
    id     TEXT PRIMARY KEY,
    record TEXT NOT NULL -- JSON
) STRICT
