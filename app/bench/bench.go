package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// peersProtocol is the newest version that both sides speak.
const peersProtocol = "2025-11-25"

// bench holds what the measures share.
type bench struct {
	binary  string
	cache   string // lasts from run to run
	scratch string // in cache, since the temporary folder may be memory, where flushing is free
	stops   []func()
	// protocol is the version that clients ask for. Empty is the newest.
	protocol string
}

func newBench(ctx context.Context, binary string) (*bench, error) {
	userCache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	b := &bench{binary: binary, cache: filepath.Join(userCache, "deskhand-bench")}
	if err := os.MkdirAll(b.cache, 0o700); err != nil {
		return nil, err
	}
	if binary == "" {
		// Windows needs the suffix, and others do not mind
		if b.binary, err = b.build(ctx, "deskhand.exe", "deskhand"); err != nil {
			return nil, err
		}
	}
	b.scratch, err = os.MkdirTemp(b.cache, "run")
	return b, err
}

// build gives the path of a program that it has built into the cache.
func (b *bench) build(ctx context.Context, name string, args ...string) (string, error) {
	path := filepath.Join(b.cache, name)
	_, err := output(exec.CommandContext(ctx, "go", append([]string{"build", "-o", path}, args...)...))
	return path, err
}

// newFolder makes an empty one that lasts to the end of the run.
func (b *bench) newFolder() (string, error) { return os.MkdirTemp(b.scratch, "") }

// stopAfter stops what was started, except the first kept things.
func (b *bench) stopAfter(kept int) {
	for _, stop := range slices.Backward(b.stops[kept:]) {
		stop()
	}
	b.stops = b.stops[:kept]
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", cmd, err, exit.Stderr)
	}
	return string(out), err
}

func outputJSON[T any](cmd *exec.Cmd, into *T) error {
	out, err := output(cmd)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(out), into)
}

// npmInstall installs a package at a pinned version, once, and gives the path
// of a script in it.
func (b *bench) npmInstall(ctx context.Context, name, version, script string) (string, error) {
	prefix := filepath.Join(b.cache, filepath.Base(name)+"-"+version)
	entry := filepath.Join(prefix, "node_modules", name, script)
	if _, err := os.Stat(entry); err == nil {
		return entry, nil
	}
	fmt.Fprintf(os.Stderr, "installing %s@%s with npm into %s\n", name, version, prefix)
	_, err := output(exec.CommandContext(ctx, "npm", "install", "--prefix", prefix, "--ignore-scripts", "--no-audit",
		"--no-fund", name+"@"+version))
	return entry, err
}
