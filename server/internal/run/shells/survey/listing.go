package survey

import (
	"bufio"
	"bytes"
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/shells/known"
)

// missesFiles matches the complaints after which a listing is still all that the command would reach.
var missesFiles = regexp.MustCompile(`^(?:.*(?:No such file|Permission denied|os error [235]\)).*\n)*$`)

// listing has a program print the files that it would reach, and judges them.
func (j *judge) listing(ctx context.Context, s step, named []string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	arguments := s.Listing.Arguments
	if s.Listing.OverPaths {
		arguments = slices.Concat(arguments, named)
	}
	lister := exec.CommandContext(ctx, s.program, arguments...)
	lister.Dir = s.at.path
	lister.Env = j.env.With([]string{"LC_MESSAGES=C", "LANGUAGE=C"}).List()
	var complaints bytes.Buffer
	lister.Stderr = &complaints
	proc.WithoutConsole(lister)
	output, err := lister.StdoutPipe()
	if err != nil || lister.Start() != nil {
		return errUnknown
	}
	doubt := j.reachAll(ctx, s.at, bufio.NewReader(output), s.Listing.Use)
	if doubt != nil {
		cancel()
	}
	_ = lister.Wait() // it fails for a path that is missing, too
	switch {
	case doubt != nil:
		return doubt
	case !lister.ProcessState.Exited() || ctx.Err() != nil:
		return errTooMany
	case !missesFiles.Match(complaints.Bytes()):
		return errUnknown
	}
	return nil
}

// reachAll judges paths from a folder, each of which ends with a NUL.
func (j *judge) reachAll(ctx context.Context, at folder, names *bufio.Reader, use known.Use) error {
	folders := map[string]string{}
	for {
		name, err := names.ReadString(0)
		if err != nil {
			return nil //nolint:nilerr // the list has ended
		}
		dir, leaf := filepath.Split(strings.TrimSuffix(name, "\x00"))
		if use != known.Listed { // it may be a link that is followed
			dir, leaf = dir+leaf, ""
		}
		resolved, ok := folders[dir]
		if !ok {
			resolved, ok = at.resolve(dir)
			folders[dir] = resolved
		}
		if !ok {
			return errUnknown
		}
		if err := j.reach(ctx, filepath.Join(resolved, leaf), use); err != nil {
			return err
		}
	}
}
