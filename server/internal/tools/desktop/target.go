package desktop

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"deskhand/desktop"
	"deskhand/desktop/apps"
	"deskhand/desktop/system"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

// What a grant to see can cover, beside one app.
var (
	seeScreen    = tool.Effect{Kind: tool.See, Target: "the screen"}
	seeTitles    = tool.Effect{Kind: tool.See, Target: "the titles of all windows"}
	seeClipboard = tool.Effect{Kind: tool.See, Target: "the clipboard"}
)

// InWindow is the argument that names a window.
type InWindow struct {
	Window string `json:"window,omitempty" desc:"An id such as w123, or part of a title. Default: the active window."`
}

func idOf(window system.Window) string { return "w" + strconv.FormatUint(window.ID, 10) }

func appTarget(identity string) string { return "the app " + identity }

// seeEffect is the effect of reading a window.
func seeEffect(window system.Window) tool.Effect {
	if desktop.IsOwn(window) {
		return tool.Effect{Kind: tool.Own, Target: "that window"}
	}
	return tool.Effect{
		Kind:   tool.See,
		Target: appTarget(apps.Identity(window.App)),
		Thing:  tool.Thing{Kind: tool.App, Name: window.App.Name()},
	}
}

// inputEffect is the effect of sending input to a window.
func inputEffect(window system.Window) tool.Effect {
	effect := seeEffect(window)
	if effect.Kind == tool.See {
		effect.Kind = tool.SendInput
		if window.Shell || apps.IsShell(window.App) {
			effect.Kind = tool.TerminalInput
		}
	}
	return effect
}

// window finds the window that a call is about, and puts seeing it under
// policy. After a pop-up it is the one that the user was shown.
func (ts *toolset) window(call tool.Call, name, ref string) (system.Window, error) {
	windows, err := ts.desktop.Windows()
	if err != nil {
		return system.Window{}, err
	}
	if pin, _ := call.Pinned(); pin != "" {
		name, _, _ = strings.Cut(pin, " ")
	} else if ref != "" {
		target, known := ts.memoryOf(call).refs.Lookup(ref)
		if !known {
			return system.Window{}, fault.Errorf(fault.NotFound, "there is no ref %.20q", ref).
				WithHint("Refs come from ui_snapshot, and last until Deskhand quits.")
		}
		name = idOf(system.Window{ID: target.Window})
	}
	window, err := choose(call, windows, name)
	if err != nil {
		return window, err
	}
	return window, call.Observe(seeEffect(window))
}

func choose(call tool.Call, windows desktop.Windows, name string) (system.Window, error) {
	digits, isID := strings.CutPrefix(name, "w")
	if id, err := strconv.ParseUint(digits, 10, 64); err == nil {
		if window, open := windows.ByID(id); open {
			return window, nil
		} else if isID {
			return window, fault.Errorf(fault.NotFound, "the window %s has closed", name).
				WithHint("ui_list_windows shows those that are open.")
		}
	}
	found := named(windows, name)
	switch {
	case len(found) == 1:
		return found[0], nil
	case name == "":
		return system.Window{}, fault.Errorf(fault.NotFound, "no window has the focus").
			WithHint("Give window; ui_list_windows shows them.")
	case len(found) > 1:
		for _, window := range found {
			if err := call.Observe(seeEffect(window)); err != nil {
				return window, err
			}
		}
		return system.Window{},
			fault.Errorf(fault.Ambiguous, "%d windows match %.80q: %s", len(found), name, candidates(found)).
				WithHint("Give the id of one.")
	}
	// Saying that no title matches also tells the client something about the titles.
	if err := call.Observe(seeTitles); err != nil {
		return system.Window{}, err
	}
	return system.Window{}, fault.Errorf(fault.NotFound, "no window matches %.80q; there are: %s",
		name, candidates(windows.Listed()))
}

// named lists the windows that a text fits best. The empty one is the active window.
func named(windows desktop.Windows, name string) desktop.Windows {
	if name == "" {
		return windows.Where(func(window system.Window) bool { return window.Active })
	}
	holds := func(window system.Window) bool {
		return strings.Contains(strings.ToLower(window.Title), strings.ToLower(name))
	}
	listed := windows.Listed()
	for _, found := range []desktop.Windows{
		listed.Where(func(window system.Window) bool { return strings.EqualFold(window.Title, name) }),
		listed.Where(holds),
		listed.Where(func(window system.Window) bool { return strings.EqualFold(window.App.Name(), name) }),
	} {
		if len(found) > 0 {
			return found
		}
	}
	own := windows.Where(holds) // Deskhand's own are not listed; finding one gets it refused by name
	return own[:min(len(own), 1)]
}

func line(window system.Window) string {
	text := fmt.Sprintf("%s %.200q (%s)", idOf(window), window.Title, control.Visible(window.App.Name()))
	if window.Active {
		text += " active"
	}
	if window.Hidden {
		text += " minimized"
	}
	return text
}

func lines(windows desktop.Windows) []string {
	var all []string
	for _, window := range windows {
		all = append(all, line(window))
	}
	return all
}

func candidates(windows desktop.Windows) string {
	const shown = 20
	if len(windows) == 0 {
		return "none"
	}
	all := lines(windows)
	if len(all) > shown {
		all = append(slices.Clip(all[:shown]), fmt.Sprintf("and %d more", len(all)-shown))
	}
	return strings.Join(all, "; ")
}

// windowNotes is what a pop-up says of a window.
func windowNotes(window system.Window) []string {
	notes := []string{"App: " + apps.Identity(window.App)}
	if window.Title != "" {
		notes = append(notes, "Window: "+window.Title)
	}
	return notes
}

// planRead plans a read of a window that the call has observed.
func planRead(summary string, window system.Window, run tool.Run) *tool.Plan {
	preview := control.Preview{Notes: windowNotes(window)}
	return &tool.Plan{Summary: summary, Preview: preview, Pin: idOf(window), Run: run}
}
