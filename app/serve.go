package app

import (
	"context"
	"errors"
	"os"

	"deskhand/server"
)

func serverOptions(flags server.Flags) server.Options {
	return server.Options{Flags: flags, Version: release, LogEcho: os.Stderr, OwnsProcess: true}
}

// runServer runs the server without a GUI.
func runServer(ctx context.Context, home string, flags server.Flags) error {
	return serve(ctx, home, serverOptions(flags))
}

func serve(ctx context.Context, home string, options server.Options) error {
	running, err := server.New(ctx, home, options)
	if err != nil {
		return err
	}
	err = running.Start(ctx)
	if err == nil {
		err = supervise(ctx, running)
	}
	return errors.Join(err, running.Close())
}

// supervise waits until the server should end. After a hang, or for a restore, it starts the
// program again.
func supervise(ctx context.Context, running *server.Server) error {
	select {
	case <-ctx.Done():
	case <-running.Quitting():
	case <-running.Relaunching():
		if hasKeeper {
			os.Exit(exitCrashed) // the keeper starts it again
		}
		return relaunch()
	}
	return nil
}
