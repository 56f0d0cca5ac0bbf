package cli

import (
	"context"
	"errors"
	"os"
	"time"

	"deskhand/server"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/offline"
)

const launchTimeout = 45 * time.Second

// ensureRunning launches the app if none is running, and waits for its port.
// It does not start a server that the user has stopped.
func (c *cli) ensureRunning(ctx context.Context, client *control.Client) error {
	if _, err := client.Status(ctx); !errors.Is(err, control.ErrNotRunning) {
		return err
	}
	// Try the state here first, since a detached app has nowhere to print why it cannot start.
	trial, err := server.New(ctx, c.home, server.Options{Private: true})
	if err == nil {
		err = trial.Close()
	}
	if _, statusErr := client.Status(ctx); statusErr == nil {
		return nil // another launch got there first
	}
	if err != nil {
		return err
	}
	program, err := appProgram()
	if err != nil {
		return err
	}
	exited, err := offline.Launch(program, nil, append(desktopEnv(), os.Environ()...))
	if err != nil {
		return err
	}
	return awaitLaunch(ctx, client, exited, offline.LogDir(c.home))
}

func awaitLaunch(ctx context.Context, client *control.Client, exited <-chan error, logDir string) error {
	deadline := time.After(launchTimeout)
	for {
		if isAnswering(ctx, client) {
			return nil
		}
		select {
		case err := <-exited:
			if isAnswering(ctx, client) {
				return nil
			}
			return fault.Errorf(fault.Unavailable, "Deskhand ended as it started (%v)", err).
				WithHint("Run `deskhand` in a terminal to see why, or look in %s.", logDir)
		case <-deadline:
			return fault.Errorf(fault.Timeout, "Deskhand was launched, but does not answer").
				WithHint("Look in %s.", logDir)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// isAnswering has a short timeout of its own, so that one connection that nobody serves does
// not use up the whole wait.
func isAnswering(ctx context.Context, client *control.Client) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := client.Status(ctx)
	return err == nil
}
