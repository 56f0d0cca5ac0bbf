-- The before-images that undoing a step needs.
CREATE TABLE image_uses (
	seq        INTEGER NOT NULL,
	sha256     TEXT NOT NULL,
	superseded INTEGER NOT NULL, -- whether the file lived on, in a later version
	PRIMARY KEY (seq, sha256)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER journal_forgets AFTER DELETE ON journal BEGIN
	DELETE FROM image_uses WHERE seq = old.seq;
END;

INSERT OR IGNORE INTO image_uses
SELECT seq, value ->> '$.before.sha256', coalesce(value ->> '$.after.kind', '') = 'file'
FROM journal, json_each(journal.changes)
WHERE undoable AND value ->> '$.before.sha256' IS NOT NULL AND value ->> '$.trash' IS NULL;

UPDATE journal SET undoable = 0
WHERE seq IN (SELECT seq FROM image_uses WHERE sha256 NOT IN (SELECT sha256 FROM images));

-- A large image is a list of extents in packs, which are the files in images/.
-- The list is its content, as JSON.
CREATE TABLE packs (
	name TEXT PRIMARY KEY,
	size INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE image_packs (
	sha256 TEXT NOT NULL,
	pack   TEXT NOT NULL,
	PRIMARY KEY (sha256, pack)
) STRICT, WITHOUT ROWID;

-- Where each piece of content lies, so that the next version can share it.
CREATE TABLE chunks (
	sha256 BLOB PRIMARY KEY,
	pack   TEXT NOT NULL,
	start  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A whole file named by its hash is a pack with one extent.
INSERT INTO packs SELECT sha256, size FROM images WHERE size > 262144;
INSERT INTO image_packs SELECT name, name FROM packs;
UPDATE images SET content = CAST(json_array(json_object('pack', sha256, 'start', 0, 'size', size)) AS BLOB)
WHERE size > 262144
