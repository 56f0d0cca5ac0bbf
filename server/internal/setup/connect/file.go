package connect

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/text/textfile"
	"deskhand/server/internal/state/store"
)

const (
	// Claude Code keeps its history in its config.
	maxConfigBytes = 64 << 20
	maxBackups     = 5
)

// configFile is an app's config as it was read.
type configFile struct {
	format format
	path   string // with its links followed
	state  fschange.State
	raw    []byte
	doc    *textfile.Document

	entry   entry
	present bool
}

func readConfig(typed string, f format) (_ *configFile, err error) {
	c := &configFile{format: f}
	c.path, err = fspath.ResolveTyped(typed)
	if err == nil {
		c.raw, c.state, err = fschange.Read(c.path, maxConfigBytes)
	}
	if kind := c.state.Kind; err == nil && kind != fschange.File && kind != fschange.Absent {
		err = errors.New("it is " + kind.Noun())
	}
	if err == nil {
		c.doc, err = textfile.Parse(c.raw, "")
	}
	if err == nil {
		c.entry, c.present, err = f.read(c.doc.Text)
	}
	if err != nil {
		return nil, fault.Errorf(fault.InvalidArgument, "%s cannot be read, so it was left alone: %s",
			typed, tool.Explain(err).Message).
			WithHint("Correct the file and try again.")
	}
	return c, nil
}

// encode is text in the file's own encoding and line endings.
func (c *configFile) encode(text string) ([]byte, error) {
	return c.doc.Apply([]textfile.Edit{{End: len(c.doc.Text), New: text}})
}

// with returns the file's bytes with an entry in them.
func (c *configFile) with(e entry) ([]byte, error) {
	text, err := c.format.put(c.doc.Text, e)
	if err != nil {
		return nil, err
	}
	if saved, _, err := c.format.read(text); err != nil || !saved.equal(e) {
		return nil, fault.Errorf(fault.Conflict,
			"%s is laid out in a way that Deskhand cannot edit, so it was left alone", c.path).
			WithHint("Remove its %s entry and try again, or add what --print shows by hand.", serverName)
	}
	return c.encode(text)
}

// without returns the file's bytes without the entry. If adding it is all that
// has happened since the last backup, those are the backup's.
func (c *configFile) without(backups string) ([]byte, error) {
	if kept := backupsIn(backups); len(kept) > 0 {
		if old, err := readConfig(kept[len(kept)-1], c.format); err == nil && !old.present {
			if again, err := old.with(c.entry); err == nil && string(again) == string(c.raw) {
				return old.raw, nil
			}
		}
	}
	text, err := c.format.remove(c.doc.Text)
	if err != nil {
		return nil, err
	}
	return c.encode(text)
}

// shared says that other users may read the file.
func (c *configFile) shared() bool { return runtime.GOOS != "windows" && c.state.Mode&0o077 != 0 }

// save replaces the file, unless its app has written it meanwhile. The backup
// goes among Deskhand's own state, where no tool reads the tokens in it.
func (c *configFile) save(ctx context.Context, content []byte, private bool, backups string) (backup string, _ error) {
	var set fschange.Set
	var mode os.FileMode
	if c.state.Kind == fschange.Absent || private && c.shared() {
		mode = 0o600
	}
	if c.state.Kind == fschange.File {
		if c.state.Mode&0o200 == 0 {
			return "", fault.Errorf(fault.Denied, "%s is read-only, so it was left alone", c.path).
				WithHint("Make it writable, or add what --print shows by hand.")
		}
		backup = filepath.Join(backups, time.Now().UTC().Format("20060102-150405.000000-")+filepath.Base(c.path))
		if err := set.Write(backup, fschange.State{}, c.raw, 0o600); err != nil {
			return "", err
		}
	}
	if err := set.Write(c.path, c.state, content, mode); err != nil {
		return "", err
	}
	_, err := fschange.Apply(ctx, set.Changes(), store.NewID("connect"), fschange.Unjournalled)
	if errors.Is(err, fschange.ErrChanged) {
		err = fault.Errorf(fault.StaleFile, "%s changed while it was being edited, so it was left alone", c.path).
			WithHint("Try again.")
	}
	for kept := backupsIn(backups); len(kept) > maxBackups; kept = kept[1:] {
		_ = os.Remove(kept[0]) // the next save tries again
	}
	return backup, err
}

// backupsIn lists them oldest first.
func backupsIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // there may be none yet
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
