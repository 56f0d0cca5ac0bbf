CREATE TABLE memory (
	-- The project's folder, as paths are compared on this system.
	key          TEXT PRIMARY KEY,
	-- A control.Memory, as JSON.
	record       TEXT NOT NULL,
	-- The operation that made this version, or '' if the user did.
	operation_id TEXT NOT NULL
) STRICT;
