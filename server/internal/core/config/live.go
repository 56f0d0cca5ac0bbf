package config

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/store"
)

const maxFileBytes = 4 << 20

// Live is the config as the file changes. A bad edit leaves the last good
// one in force.
type Live struct {
	path string

	mu       sync.Mutex
	flags    Overrides
	seen     fs.FileInfo
	current  *Config
	problem  error
	watchers []func()
}

// Open reads config.json in home, which need not have one.
func Open(home string, flags Overrides) (*Live, error) {
	l := &Live{path: filepath.Join(home, "config.json"), flags: flags}
	l.flags.Workspaces = nil
	for _, typed := range flags.Workspaces {
		path, err := fspath.ResolveTyped(typed)
		if err == nil {
			err = CheckFolder(path)
		}
		if err != nil {
			return nil, fault.Errorf(fault.BadConfig, "%v", err)
		}
		l.flags.Workspaces = append(l.flags.Workspaces, path)
	}
	if _, err := build(file{}, l.flags); err != nil {
		return nil, fault.Errorf(fault.BadConfig, "%v", err)
	}
	l.seen, _ = os.Stat(l.path)
	l.load()
	return l, l.problem
}

// OnChange adds something to call, on a goroutine of its own, after each change.
func (l *Live) OnChange(notify func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watchers = append(l.watchers, notify)
}

func (l *Live) notifyWatchers() {
	for _, notify := range l.watchers {
		go notify()
	}
}

// Current returns the settings in force. It looks at the file first, so that
// an edit holds from the very next call.
func (l *Live) Current() *Config {
	l.mu.Lock()
	defer l.mu.Unlock()
	info, err := os.Stat(l.path)
	// An editor that is saving leaves the file missing or empty for a moment.
	if err == nil && info.Size() > 0 && !unchanged(l.seen, info) {
		l.seen = info
		l.load()
		l.notifyWatchers()
	}
	return l.current
}

func unchanged(old, now fs.FileInfo) bool {
	return old != nil && old.ModTime().Equal(now.ModTime()) && old.Size() == now.Size() && os.SameFile(old, now)
}

// Problem says why the file is not in force, if it is not.
func (l *Live) Problem() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.problem
}

func (l *Live) load() {
	_, _, f, err := l.read()
	var loaded *Config
	if err == nil {
		loaded, err = build(f, l.flags)
	}
	l.problem = l.fileProblem(err)
	if err == nil {
		l.current = loaded
	}
}

// fileProblem words an error as a problem of the config file.
func (l *Live) fileProblem(err error) error {
	if err == nil {
		return nil
	}
	return fault.Errorf(fault.BadConfig, "%s: %v", l.path, err).WithHint("Correct the file.")
}

// read returns the file's content, and the change that would rewrite it.
func (l *Live) read() (content []byte, target fschange.Change, f file, err error) {
	target.Path, err = fspath.ResolveTyped(l.path)
	if err != nil {
		return nil, target, f, err
	}
	content, target.Before, err = fschange.Read(target.Path, maxFileBytes)
	if err != nil {
		return nil, target, f, err
	}
	if kind := target.Before.Kind; kind != fschange.File && kind != fschange.Absent {
		return nil, target, f, errors.New("it is " + kind.Noun())
	}
	f, err = parse(content)
	return content, target, f, err
}

// edit saves the operations that plan gives, and puts the file in force.
func (l *Live) edit(ctx context.Context, plan func(file) ([]patchOp, error)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	content, target, f, err := l.read()
	if err != nil {
		return l.fileProblem(err)
	}
	ops, err := plan(f)
	if err != nil {
		return err
	}
	if len(ops) > 0 {
		err = writePatched(ctx, target, content, ops)
	}
	l.seen, _ = os.Stat(l.path)
	l.load()
	l.notifyWatchers()
	return errors.Join(err, l.problem)
}

func writePatched(ctx context.Context, target fschange.Change, content []byte, ops []patchOp) error {
	content, err := applyPatch(content, ops)
	if err != nil {
		return err
	}
	var set fschange.Set
	if err := set.Write(target.Path, target.Before, content, 0o600); err != nil {
		return err
	}
	_, err = fschange.Apply(ctx, set.Changes(), store.NewID("config"), fschange.Unjournalled)
	return err
}

// SetMode saves the mode. It is the user's latest choice, so it also replaces
// the flag. A stricter mode holds even if it cannot be saved.
func (l *Live) SetMode(ctx context.Context, mode control.Mode) error {
	if err := CheckMode(mode); err != nil {
		return err
	}
	err := l.edit(ctx, func(file) ([]patchOp, error) {
		return []patchOp{{Op: "add", Path: "/mode", Value: mode}}, nil
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	changed := *l.current
	changed.Mode = mode
	switch {
	case err == nil:
		l.flags.Mode = ""
	case policy.Stricter(l.current.Mode, mode) == mode:
		l.flags.Mode = mode
		err = fault.Errorf(fault.BadConfig,
			"the mode is %s until Deskhand quits, but could not be saved: %v", mode, err)
	default:
		return err
	}
	l.current = &changed
	l.notifyWatchers()
	return err
}
