package desktop

import (
	"os"
	"slices"
	"strings"
	"sync"

	"deskhand/desktop/system"
	"deskhand/server/fault"
)

// PanelTitle is the title of the web panel's page, by which the desktop tools
// know a window that shows it.
const PanelTitle = "Deskhand panel"

// Windows is a list of windows, the topmost first.
type Windows []system.Window

// Where keeps those that match.
func (all Windows) Where(matches func(system.Window) bool) Windows {
	return slices.DeleteFunc(slices.Clone(all), func(window system.Window) bool { return !matches(window) })
}

// ByID finds the window with an id.
func (all Windows) ByID(id uint64) (system.Window, bool) {
	if i := slices.IndexFunc(all, func(window system.Window) bool { return window.ID == id }); i >= 0 {
		return all[i], true
	}
	return system.Window{}, false
}

// Listed are those that a client is told of.
func (all Windows) Listed() Windows {
	return all.Where(func(window system.Window) bool {
		return !window.Popup && !IsOwn(window) && (window.Title != "" || !window.Shell)
	})
}

func (all Windows) popupsOf(window system.Window) Windows {
	return all.Where(func(other system.Window) bool {
		return other.Popup && other.ID != window.ID && other.App.PID == window.App.PID
	})
}

var ownProgram = sync.OnceValue(func() string {
	path, _ := os.Executable() // without it, the pid and the name still identify our windows
	return path
})

// IsOwn reports whether a window is one in which the user gives Deskhand
// orders: that of any Deskhand, of its tray, or a browser's that shows its panel.
func IsOwn(window system.Window) bool {
	name := strings.ToLower(window.App.Name())
	isThisProgram := window.App.PID == os.Getpid() ||
		window.App.Executable != "" && window.App.Executable == ownProgram()
	isDeskhand := isThisProgram || name == "deskhand" || name == "deskhandw"
	return isDeskhand || window.DrawsTray || strings.Contains(window.Title, PanelTitle)
}

// isOwnPrompt finds a question of Deskhand's, or its menu.
func isOwnPrompt(window system.Window) bool {
	return IsOwn(window) && !window.Hidden && !window.DrawsTray &&
		(window.Popup || strings.HasPrefix(window.Title, "Deskhand: "))
}

// blocked says why real input would be dropped, which Windows does silently.
func (all Windows) blocked() error {
	front := all.Where(func(window system.Window) bool { return window.Active && window.Elevated })
	if len(front) > 0 {
		return fault.Errorf(fault.Unavailable,
			"%s runs as administrator and has the focus, so Windows drops all input from Deskhand",
			front[0].App.Name()).
			WithHint("Ask the user to switch to another window.")
	}
	return nil
}

var errOwn = fault.Errorf(fault.Denied, "that is a window of Deskhand's own, which no tool may read or drive")

// checkReachable says why a window's controls can be neither read nor driven.
func checkReachable(window system.Window) error {
	switch {
	case IsOwn(window):
		return errOwn
	case window.Elevated:
		return fault.Errorf(fault.Unavailable,
			"%s runs as administrator, so Windows lets Deskhand neither read nor drive it", window.App.Name()).
			WithHint("Ask the user to do this step, or to start the program without elevation.")
	}
	return nil
}
