package app

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"deskhand/server"
	"deskhand/server/control"
	"deskhand/server/control/socket"
	"deskhand/server/fault"
)

func addServerFlags(cmd *cobra.Command, flags *server.Flags) {
	set := cmd.Flags()
	set.StringVar(&flags.Listen, "listen", "",
		"loopback address of the MCP port; port 0 picks a free one (default 127.0.0.1:8765)")
	set.StringVar(&flags.PanelListen, "panel-listen", "", "loopback address of the panel port (default 127.0.0.1:8766)")
	set.StringArrayVar(&flags.Workspaces, "workspace", nil, "open this `folder` to agents for this run (repeatable)")
	set.StringVar((*string)(&flags.Mode), "mode", "", "readonly, ask, auto or trust (default auto)")
	set.StringVar(&flags.Profile, "profile", "", "which tools are listed (default core)")
	set.StringVar(&flags.ApprovalWait, "approval-wait", "", "how long a call waits for your answer (default 40s)")
}

func (c *cli) serveCommand() *cobra.Command {
	var flags server.Flags
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the server without a GUI", Args: withUsage(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error { return c.serve(cmd.Context(), c.serverOptions(flags)) },
	}
	addServerFlags(cmd, &flags)
	return cmd
}

func (c *cli) serverOptions(flags server.Flags) server.Options {
	return server.Options{Flags: flags, Version: release, LogEcho: c.stderr, OwnsProcess: true}
}

func (c *cli) serve(ctx context.Context, options server.Options) error {
	running, err := server.New(ctx, c.home, options)
	if err != nil {
		return err
	}
	if err = running.Start(ctx); err == nil {
		err = supervise(ctx, running)
	}
	return errors.Join(err, running.Close())
}

// supervise waits for the server's end. After a hang or for a restore, the program starts anew.
func supervise(ctx context.Context, running *server.Server) error {
	select {
	case <-ctx.Done():
	case <-running.Quitting():
	case <-running.Relaunching():
		if kept {
			os.Exit(crashed) // the keeper does it
		}
		return startAnew()
	}
	return nil
}

// runApp runs the tray app, or as much of it as this desktop can show.
func (c *cli) runApp(ctx context.Context, flags server.Flags) (err error) {
	defer func() {
		if kept && err != nil { // the exit code of a taken port is also a panic's
			c.report(err)
			err = reported{errors.New(err.Error())}
		}
	}()
	first := socket.Client(c.home)
	if status, err := first.Status(ctx); err == nil {
		if !status.GUI && !status.Icon {
			return fault.Errorf(fault.StateLocked,
				"Deskhand is already running without a GUI (pid %d), and its state is locked", status.PID).
				WithHint("End it with `deskhand quit`.")
		}
		c.note("Deskhand is already running (pid %d); raising its window.", status.PID)
		return first.Show(ctx)
	}
	options := c.serverOptions(flags)
	problem := guiProblem(ctx)
	if problem == nil {
		return c.serveWithTray(ctx, options, runGUI)
	}
	options.NoGUIReason = problem.Error()
	if errors.Is(problem, errNoOpenGL) && runtime.GOOS != "darwin" { // there only the main thread may have an icon
		return c.serveWithTray(ctx, options, runIcon)
	}
	return c.serve(ctx, options)
}

var errNoOpenGL = errors.New("there is no OpenGL 2.1")

// face shows a server that it opens with connect.
type face func(ctx context.Context, connect func() (*control.Client, error)) error

func (c *cli) serveWithTray(ctx context.Context, options server.Options, run face) error {
	options.GUI = true
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	var serving sync.WaitGroup
	var serveErr error
	var lostRace atomic.Bool
	guiErr := run(ctx, func() (*control.Client, error) {
		running, err := server.New(ctx, c.home, options)
		if fault.CodeOf(err) == fault.StateLocked && socket.Client(c.home).Show(ctx) == nil {
			lostRace.Store(true) // to another start at the same moment
			quit()
			return nil, err
		}
		if err != nil {
			c.report(err)
			return nil, reported{err}
		}
		if err := running.Start(ctx); err != nil {
			c.report(err) // the tray shows it too, from health
		}
		serving.Go(func() {
			defer quit()
			serveErr = supervise(ctx, running)
			// If the port never opened, the exit code still says why.
			if failure := running.StartFailure(); serveErr == nil && failure != nil {
				serveErr = reported{failure}
			}
			serveErr = errors.Join(serveErr, running.Close())
		})
		return running.Client(), nil
	})
	quit()
	serving.Wait()
	if lostRace.Load() {
		return nil
	}
	return errors.Join(guiErr, serveErr)
}
