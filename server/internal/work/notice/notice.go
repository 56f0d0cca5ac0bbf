// Package notice tells the user of the older files that sandboxed commands have deleted unasked, and puts them back.
package notice

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/records"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/state/undo"
)

// Services are what notices are made from. All are required.
type Services struct {
	DB        *store.DB
	Journal   *journal.Journal
	UndoStore *undo.Store
	Log       *slog.Logger
	// Rules tells what a client may delete unasked.
	Rules func(client string) (*policy.Rules, error)
	// OnChange must not block.
	OnChange func()
}

// Board holds the notices. It is safe for concurrent use.
type Board struct {
	Services
	table records.Table[deletion]

	mu        sync.Mutex
	deletions []*deletion // oldest first; one never changes
	// inspected is closed once every command that has ended so far has been looked at.
	inspected chan struct{}
}

// deletion is what one command deleted. Its Files are complete.
type deletion struct {
	control.DeletingCommand
	ID     string `json:"id"`
	Client string `json:"client"`
}

// Past this many commands the oldest drop out. Their operations can still be undone.
const maxDeletions = 500

// listedFiles is the most that a notice names of one command.
const listedFiles = 200

// Open takes up the notices that the user has not answered.
func Open(ctx context.Context, services Services) (_ *Board, err error) {
	b := &Board{
		Services:  services,
		table:     records.Table[deletion]{DB: services.DB, Name: "notices"},
		inspected: make(chan struct{}),
	}
	close(b.inspected)
	b.deletions, err = b.table.All(ctx)
	return b, err
}

// Close waits for the inspections that are under way.
func (b *Board) Close() { <-b.whenInspected() }

func (b *Board) whenInspected() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.inspected
}

func (b *Board) all() []*deletion {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.deletions)
}

// Count is the number of notices.
func (b *Board) Count() int {
	clients := map[string]bool{}
	for _, d := range b.all() {
		if !clients[d.Client] && d.stands() {
			clients[d.Client] = true
		}
	}
	return len(clients)
}

// List gives a notice for each client, which covers every command that had ended before the call.
func (b *Board) List(ctx context.Context) ([]control.Notice, error) {
	select {
	case <-b.whenInspected():
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	notices := []control.Notice{}
	var settled []*deletion
	for _, d := range b.all() {
		if !d.stands() {
			settled = append(settled, d)
			continue
		}
		at := slices.IndexFunc(notices, func(notice control.Notice) bool { return notice.Client == d.Client })
		if at < 0 {
			at = len(notices)
			notices = append(notices, control.Notice{Client: d.Client})
		}
		d.addTo(&notices[at])
	}
	return notices, b.remove(ctx, settled...)
}

// stands is false once the files are back, by whatever way, or are too old to be put back.
func (d *deletion) stands() bool {
	isAnyGone := slices.ContainsFunc(d.Files, isGone) || slices.ContainsFunc(d.NotKept, isGone)
	return isAnyGone && time.Since(d.EndedAt) < undo.MaxAge
}

func (d *deletion) addTo(notice *control.Notice) {
	command := d.DeletingCommand
	files := stillGone(d.Files)
	command.Files = files[:min(len(files), listedFiles)]
	command.Unlisted = len(files) - len(command.Files)
	command.NotKept = stillGone(d.NotKept)
	notice.ID = d.ID
	notice.Count += len(files) + len(command.NotKept)
	notice.Commands = append(notice.Commands, command)
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func stillGone(paths []string) []string {
	gone := []string{}
	for _, path := range paths {
		if isGone(path) {
			gone = append(gone, path)
		}
	}
	return gone
}

func (b *Board) add(ctx context.Context, d *deletion) error {
	err := b.DB.WriteEventually(ctx, b.table.Put(d.ID, d))
	b.mu.Lock()
	b.deletions = append(b.deletions, d)
	oldest := slices.Clone(b.deletions[:max(len(b.deletions)-maxDeletions, 0)])
	b.mu.Unlock()
	b.OnChange()
	return errors.Join(err, b.remove(ctx, oldest...))
}

func (b *Board) remove(ctx context.Context, deletions ...*deletion) error {
	if len(deletions) == 0 {
		return nil
	}
	var ids []string
	for _, d := range deletions {
		ids = append(ids, d.ID)
	}
	b.mu.Lock()
	b.deletions = slices.DeleteFunc(b.deletions, func(d *deletion) bool { return slices.Contains(deletions, d) })
	b.mu.Unlock()
	b.OnChange()
	return b.DB.WriteEventually(ctx, b.table.Delete(ids...))
}
