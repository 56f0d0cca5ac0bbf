package main

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // for filling the activity record
)

// settleTime is how long a program is left alone before it counts as idle.
const settleTime = 10 * time.Second

const emptyRecord = "Deskhand with no activity rows"

var startMeasures = []measure{
	{name: "start", atMost: 0.25, rounds: 40, prepare: prepareStart},
	{name: "idle", atMost: 0.7, gauge: idleWithGUI},
	{name: "idle-headless", atMost: 0.7, gauge: idleHeadless},
	{name: "million-start", atMost: 1.5, rounds: 40, prepare: prepareStartWithRows},
	{name: "million-call", atMost: 1.5, rounds: 2000, prepare: prepareCallWithRows},
}

// listTools returns a function that takes the result of starting a server, and lists its tools.
func listTools(ctx context.Context) func(*session, error) (*session, error) {
	return func(s *session, err error) (*session, error) {
		if err != nil {
			return nil, err
		}
		listed, err := s.ListTools(ctx, nil)
		if err == nil && len(listed.Tools) < 10 {
			err = errors.New("too few tools are listed")
		}
		return s, err
	}
}

func (h *home) startJob(ctx context.Context, workspace string) func() error {
	return func() error {
		_, err := listTools(ctx)(h.launch(ctx, workspace, "serve"))
		return err
	}
}

func prepareStart(ctx context.Context, b *bench) (comparison, error) {
	dir, dirErr := b.newFolder()
	h, err := b.newHome(ctx)
	return comparison{peer: filesystemPeer, ours: h.startJob(ctx, dir), theirs: func() error {
		_, err := listTools(ctx)(b.serveFilesystem(ctx, dir))
		return err
	}}, errors.Join(dirErr, err)
}

// idleWithGUI sets a target for the private memory only. The resident memory includes Fyne's
// code, which is mapped when its packages start and never runs again.
func idleWithGUI(ctx context.Context, b *bench) ([]finding, error) {
	found, err := idleMemory(ctx, b, b.binary)
	if err == nil {
		found[1].noTarget = true
	}
	return found, err
}

func idleHeadless(ctx context.Context, b *bench) ([]finding, error) {
	binary, err := b.build(ctx, "headless.exe", "-tags", "headless", "deskhand")
	if err != nil {
		return nil, err
	}
	return idleMemory(ctx, b, binary)
}

func idleMemory(ctx context.Context, b *bench, binary string) ([]finding, error) {
	dir, dirErr := b.newFolder()
	h, err := b.newHome(ctx)
	if err = errors.Join(dirErr, err, dropFromPageCache(ctx, binary, "node")); err != nil {
		return nil, err
	}
	h.binary = binary
	ours, ourErr := listTools(ctx)(h.launch(ctx, dir, "serve"))
	theirs, err := listTools(ctx)(b.serveFilesystem(ctx, dir))
	if err = errors.Join(ourErr, err); err != nil {
		return nil, err
	}
	// Node gives memory back once it has been idle for a while, and Deskhand's first pruning is due.
	sleep(ctx, 4*settleTime)
	return compareMemory(ours.pid, theirs.pid, filesystemPeer), nil
}

// homeWithRows has a million calls of the last 30 days in its activity record.
func (b *bench) homeWithRows(ctx context.Context) (*home, error) {
	h, err := b.newHome(ctx)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", filepath.Join(h.dir, "deskhand.db"))
	if err != nil {
		return nil, err
	}
	_, err = db.ExecContext(ctx, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
		INSERT INTO activity (time, request_id, client, tool, summary, targets, command, decision, decided_by, duration_ms, status, operation_id)
		SELECT ? + i * 2500, 'req_' || i, 'bench', 'read_file', 'Read src/file' || i || '.go', '["/work/src/file' || i || '.go"]', '', 'allow', 'policy', 1, 'ok', '' FROM n`,
		time.Now().AddDate(0, 0, -30).UnixMilli())
	return h, errors.Join(err, db.Close())
}

func prepareStartWithRows(ctx context.Context, b *bench) (comparison, error) {
	dir, dirErr := b.newFolder()
	busy, busyErr := b.homeWithRows(ctx)
	empty, err := b.newHome(ctx)
	return comparison{
		peer:   emptyRecord,
		ours:   busy.startJob(ctx, dir),
		theirs: empty.startJob(ctx, dir),
	}, errors.Join(dirErr, busyErr, err)
}

func prepareCallWithRows(ctx context.Context, b *bench) (comparison, error) {
	path, pathErr := b.sampleFile()
	h, err := b.homeWithRows(ctx)
	if err = errors.Join(pathErr, err); err != nil {
		return comparison{}, err
	}
	busy, busyErr := h.launch(ctx, filepath.Dir(path), "serve")
	empty, err := b.serve(ctx, filepath.Dir(path))
	reading := func(s *session) func() error {
		return func() error { return s.call(ctx, "read_file", arguments{"path": path}, sample) }
	}
	return comparison{peer: emptyRecord, ours: reading(busy), theirs: reading(empty)}, errors.Join(busyErr, err)
}
