//go:build !headless

package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	fyneapp "fyne.io/fyne/v2/app"
	"fyne.io/systray"
	"github.com/go-gl/glfw/v3.3/glfw"

	"deskhand/server/control"
	"deskhand/tray"
	"deskhand/tray/hush"
)

func init() { hush.End() }

const probeArgument = "--probe-gui"

// guiProblem says why no window can be shown, or nil. Fyne ends the process
// when it finds that out, and a driver may crash, so a child tries first.
func guiProblem(ctx context.Context) error {
	if runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" {
		return errors.New("there is no display (DISPLAY is not set)")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	report, err := exec.CommandContext(ctx, self, probeArgument).Output()
	switch {
	case err == nil:
		return nil
	case strings.HasPrefix(string(report), errNoOpenGL.Error()):
		return fmt.Errorf("%w%s", errNoOpenGL, strings.TrimSpace(string(report))[len(errNoOpenGL.Error()):])
	case len(report) > 0:
		return errors.New(strings.TrimSpace(string(report)))
	}
	return fmt.Errorf("%w: a trial window crashed or hung (%w)", errNoOpenGL, err)
}

// runGUIHelper acts as guiProblem's child if args ask for that.
func runGUIHelper(args []string) (handled bool) {
	if len(args) != 1 || args[0] != probeArgument {
		return false
	}
	if err := openTrialWindow(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	return true
}

// openTrialWindow asks for what Fyne will ask for.
func openTrialWindow() (err error) {
	// The binding only logs a display that does not answer, and panics at the next call.
	defer func() {
		if recover() != nil {
			err = errors.New("the display cannot be opened")
		}
	}()
	if err := glfw.Init(); err != nil {
		return fmt.Errorf("the display cannot be opened (%w)", err)
	}
	glfw.WindowHint(glfw.Visible, glfw.False)
	glfw.WindowHint(glfw.ContextVersionMajor, 2)
	glfw.WindowHint(glfw.ContextVersionMinor, 1)
	defer glfw.Terminate()
	window, err := glfw.CreateWindow(16, 16, "", nil, nil)
	if err != nil {
		return fmt.Errorf("%w (%w)", errNoOpenGL, err)
	}
	if window == nil {
		return errNoOpenGL
	}
	return nil
}

// runGUI shows the tray until ctx ends or the user quits. It must run on the
// main goroutine.
func runGUI(ctx context.Context, connect func() (*control.Client, error)) error {
	// A plain `go build` does not embed FyneApp.toml.
	fyneapp.SetMetadata(fyne.AppMetadata{
		ID:         "app.deskhand",
		Name:       "Deskhand",
		Migrations: map[string]bool{"fyneDo": true},
	})
	// Fyne removes the icon only if one of its windows has the focus at Quit.
	defer systray.Quit()
	return tray.Run(ctx, fyneapp.NewWithID("app.deskhand"), connect)
}

// runIcon is runGUI for a desktop that can show an icon and no window.
func runIcon(ctx context.Context, connect func() (*control.Client, error)) error {
	client, err := connect()
	if err != nil {
		return err
	}
	return tray.RunWindowless(ctx, client)
}
