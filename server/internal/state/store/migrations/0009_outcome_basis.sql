-- What a step's state rests on, where that is more than its own end or recovery's evidence.
ALTER TABLE journal ADD COLUMN basis TEXT NOT NULL DEFAULT '';

-- Until now only the sentences in findings said so.
UPDATE journal SET basis = 'error' WHERE findings GLOB 'It reported the error *';
UPDATE journal SET basis = 'user' WHERE instr(char(10) || findings || char(10), char(10) || 'The user settled it.' || char(10))
