package checkpoint

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/undo"
)

// A snapshot's file is named by its workspace, then by its time.

func (k *Keeper) dir() string { return filepath.Join(k.home, "checkpoints") }

func namePrefix(root string) string { return fschange.Hash([]byte(fspath.Key(root)))[:16] + "-" }

func (k *Keeper) save(root string, s *snapshot) (string, error) {
	if err := os.MkdirAll(k.dir(), 0o700); err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s%020d", namePrefix(root), time.Now().UnixNano())
	file, err := os.OpenFile(filepath.Join(k.dir(), name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	if err := errors.Join(gob.NewEncoder(file).Encode(s), file.Close()); err != nil {
		return "", err
	}
	return name, nil
}

func (k *Keeper) load(name string) (*snapshot, error) {
	file, err := os.Open(filepath.Join(k.dir(), name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s := new(snapshot)
	return s, gob.NewDecoder(bufio.NewReader(file)).Decode(s)
}

// loadNewest spares the first command after a restart from reading every file.
func (k *Keeper) loadNewest(root string) (*snapshot, string) {
	entries, _ := os.ReadDir(k.dir()) // without any, every file is read
	for _, entry := range slices.Backward(entries) {
		if !strings.HasPrefix(entry.Name(), namePrefix(root)) {
			continue
		}
		if s, err := k.load(entry.Name()); err == nil {
			return s, entry.Name()
		}
	}
	return new(snapshot), ""
}

// Prune removes the snapshots that are neither in use nor a workspace's
// newest, and frees the memory of idle workspaces.
func (k *Keeper) Prune(inUse []Mark) {
	const idle = 10 * time.Minute
	inUse = withRepositories(inUse)
	k.mu.Lock()
	workspaces := slices.Collect(maps.Values(k.workspaces))
	k.mu.Unlock()
	for _, w := range workspaces {
		select {
		case w.turn <- struct{}{}:
			if time.Since(w.used) > idle {
				w.latest = nil
				w.summarized = nil
				w.stampList = nil
				w.saved = ""
				w.renewed = time.Time{}
			}
			inUse = append(inUse, Mark{Snapshot: w.saved})
			w.leave()
		default:
			return // it may be handing out any of them
		}
	}
	entries, _ := os.ReadDir(k.dir())
	for i, entry := range entries {
		owner, _, _ := strings.Cut(entry.Name(), "-")
		keepFor := time.Minute // its command may be about to start
		if i == len(entries)-1 || !strings.HasPrefix(entries[i+1].Name(), owner) {
			keepFor = undo.MaxAge
		}
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > keepFor &&
			!slices.ContainsFunc(inUse, func(m Mark) bool { return m.Snapshot == entry.Name() }) {
			_ = os.Remove(filepath.Join(k.dir(), entry.Name())) // the next Prune tries again
		}
	}
}
