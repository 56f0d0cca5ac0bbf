CREATE TABLE tasks (
	id         TEXT PRIMARY KEY,
	client     TEXT NOT NULL,
	title      TEXT NOT NULL,
	folders    TEXT NOT NULL, -- JSON
	-- Whether its client's next change in those folders may join it.
	joinable   INTEGER NOT NULL,
	started_at INTEGER NOT NULL
) STRICT;

ALTER TABLE journal ADD COLUMN task_id TEXT NOT NULL DEFAULT '';
-- The operation of the script or the loop that made the call.
ALTER TABLE journal ADD COLUMN parent_id TEXT NOT NULL DEFAULT '';
ALTER TABLE journal ADD COLUMN command TEXT NOT NULL DEFAULT '';
-- What it did that nothing takes back.
ALTER TABLE journal ADD COLUMN stays TEXT NOT NULL DEFAULT '';
-- What it did to repositories, as JSON.
ALTER TABLE journal ADD COLUMN git TEXT NOT NULL DEFAULT '';

-- Each client's earlier operations become tasks, cut wherever 15 minutes passed between two.
CREATE TEMP TABLE earlier AS
WITH operations AS (
	SELECT operation_id, client, min(seq) AS seq, min(started_at) AS started_at FROM journal GROUP BY operation_id
), marked AS (
	SELECT *, coalesce(started_at - lag(started_at) OVER (PARTITION BY client ORDER BY seq) > 900000, 1) AS begins
	FROM operations
)
SELECT operation_id, client, started_at,
	'task_' || max(iif(begins, seq, 0)) OVER (PARTITION BY client ORDER BY seq) AS task_id
FROM marked;

UPDATE journal SET task_id = earlier.task_id FROM earlier WHERE earlier.operation_id = journal.operation_id;

-- An undo belongs to the task of what it took back.
WITH RECURSIVE undos(operation_id, task_id) AS (
	SELECT operation_id, task_id FROM journal WHERE undoes = '' AND operation_id IN (SELECT undoes FROM journal)
	UNION
	SELECT journal.operation_id, undos.task_id FROM undos JOIN journal ON journal.undoes = undos.operation_id
)
UPDATE journal SET task_id = undos.task_id FROM undos WHERE undos.operation_id = journal.operation_id AND undoes != '';

INSERT INTO tasks
SELECT task_id, client, '', '[]', 0, min(started_at) FROM earlier
WHERE task_id IN (SELECT task_id FROM journal) GROUP BY task_id;

DROP TABLE earlier;

-- A workflow found the calls of its script in the script's reply, and took them back one by one.
UPDATE journal SET parent_id = script.id FROM (
	SELECT record ->> '$.operation_id' AS id, value ->> '$.operation_id' AS child
	FROM workflow_attempts, json_each(record, '$.data.changes')
	WHERE record ->> '$.tool' = 'code_execution' AND record ->> '$.operation_id' IS NOT NULL
) AS script WHERE operation_id = script.child;

UPDATE workflow_attempts SET record = json_set(json_remove(record, '$.slot.part'), '$.state', 'queued')
WHERE record ->> '$.slot.part' > 0;

CREATE INDEX journal_task ON journal (task_id);
CREATE INDEX journal_parent ON journal (parent_id) WHERE parent_id != '';
-- undoes may now name several operations, with spaces between.
CREATE INDEX journal_undos ON journal (seq) WHERE undoes != ''
