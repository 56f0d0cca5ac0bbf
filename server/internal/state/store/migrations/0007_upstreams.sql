CREATE TABLE upstreams (
	name   TEXT PRIMARY KEY,
	-- The tools that the user has approved, and for which program or URL, as JSON.
	record TEXT NOT NULL
) STRICT;
