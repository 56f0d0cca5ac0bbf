package tunnel

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"deskhand/server/internal/core/config"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/worker"
)

// versionTimeout allows for a virus scanner's first look at a program.
const versionTimeout = 30 * time.Second

// clientVersion returns the tag that a client reports, which must be want if that is set.
// A runtime says "0.0.12 git sha: …", and the full client "0.0.12+SHA (git sha: …)".
func clientVersion(ctx context.Context, path, want string) (string, error) {
	output, err := askVersion(ctx, path)
	if err != nil {
		return "", err
	}
	word, _, _ := strings.Cut(output, " ")
	number, _, _ := strings.Cut(word, "+")
	tag := "v" + number
	switch {
	case !config.TunnelVersion.MatchString(tag):
		return "", fmt.Errorf("%s is not a tunnel client: asked for its version, it says %.80q",
			filepath.Base(path), output)
	case want != "" && tag != want:
		return "", fmt.Errorf("the tunnel client reports the version %s, not %s", tag, want)
	default:
		return tag, nil
	}
}

func askVersion(ctx context.Context, path string) (string, error) {
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	stderr := new(transcript)
	helper, err := worker.Tether(proc.Command{
		Path: path,
		Args: []string{path, "--version"},
		Env:  proc.OwnEnv().List(),
	}, stderr)
	if err != nil {
		return "", err
	}
	defer helper.Output.Close()
	context.AfterFunc(ctx, func() { _ = helper.Input.Close() })
	output, _ := io.ReadAll(io.LimitReader(helper.Output, 4<<10)) // a failure shows as no version
	cancel()
	<-helper.Gone // Windows does not move a program that runs
	if len(output) == 0 {
		return "", fmt.Errorf("%s did not report its version: %s", filepath.Base(path), stderr.lastProblem())
	}
	return strings.TrimSpace(string(output)), nil
}
