package desktop

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"strings"

	"deskhand/desktop"
	"deskhand/desktop/system"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

type windowData struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	App       string `json:"app"`
	PID       int    `json:"pid,omitempty"`
	Bounds    box    `json:"bounds"`
	Active    bool   `json:"active,omitempty"`
	Minimized bool   `json:"minimized,omitempty"`
	Elevated  bool   `json:"elevated,omitempty"`
}

func dataOf(window system.Window) windowData {
	return windowData{
		ID:        idOf(window),
		Title:     tool.Cut(window.Title, 500),
		App:       window.App.Name(),
		PID:       window.App.PID,
		Bounds:    boxOf(window.Bounds),
		Active:    window.Active,
		Minimized: window.Hidden,
		Elevated:  window.Elevated,
	}
}

type listArgs struct {
	Offset int `json:"offset,omitempty" min:"0"`
	Limit  int `json:"limit,omitempty" min:"1" max:"500" desc:"Default 50."`
}

type manageArgs struct {
	InWindow
	Action string `json:"action" enum:"focus,move,resize,minimize,maximize,restore,close"`
	X      *int   `json:"x,omitempty" min:"-32000" max:"32000" desc:"For move and resize: screen pixels, with the frame. What is left out stays."`
	Y      *int   `json:"y,omitempty" min:"-32000" max:"32000"`
	Width  int    `json:"width,omitempty" min:"1" max:"32000"`
	Height int    `json:"height,omitempty" min:"1" max:"32000"`
}

// place fills in what is left out. That waits for the run: a batch may move the
// window first, and Windows keeps a minimized one far off the screen.
func (a manageArgs) place(now image.Rectangle) image.Rectangle {
	return box{
		*cmp.Or(a.X, &now.Min.X), *cmp.Or(a.Y, &now.Min.Y), cmp.Or(a.Width, now.Dx()), cmp.Or(a.Height, now.Dy()),
	}.rectangle()
}

func (a manageArgs) wanted() string {
	var given []string
	add := func(name string, value *int, isGiven bool) {
		if isGiven {
			given = append(given, fmt.Sprint(name, " ", *value))
		}
	}
	add("x", a.X, a.X != nil)
	add("y", a.Y, a.Y != nil)
	add("width", &a.Width, a.Width != 0)
	add("height", &a.Height, a.Height != 0)
	return "To " + strings.Join(given, ", ") + " (in pixels)"
}

func (ts *toolset) windowTools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: "ui_list_windows",
			Risk: control.Read,
			Description: "Lists the desktop's open windows, the topmost first, with their ids, titles, apps and " +
				"places. Choose it to find the window for another desktop tool.",
			Keywords: "open apps programs titles desktop active",
			Uses: "which windows, apps or programs do I have open on my desktop or taskbar; their titles, " +
				"which is active, focused or in front",
		}, ts.planListing),
		tool.New(tool.Spec{
			Name: "ui_manage_window",
			Risk: control.Destructive,
			Description: "Focuses, moves, resizes, minimizes, maximizes, restores or closes a desktop window. " +
				"Closing asks the app, which may first ask about unsaved work.",
			Keywords: "activate switch bring front raise quit arrange size position",
			Uses: "bring a window to the front, switch to, focus, raise it; minimise, maximise, hide, close, " +
				"move, resize, arrange; make it bigger, smaller, full screen, side by side, on the other monitor",
		}, ts.planManaging),
	}
}

func (ts *toolset) planListing(_ context.Context, _ tool.Call, args listArgs) (*tool.Plan, error) {
	windows, err := ts.desktop.Windows()
	if err != nil {
		return nil, err
	}
	var items []windowData
	for _, window := range windows.Listed() {
		items = append(items, dataOf(window))
	}
	page := tool.PageOf(items, args.Offset, cmp.Or(args.Limit, 50))
	return &tool.Plan{
		Summary: "List the open windows",
		Effects: []tool.Effect{seeTitles},
		Run: tool.Reply(&tool.Result{
			Summary: fmt.Sprintf("Listed %d of %d windows", len(page.Items), len(items)),
			Data:    page,
		}),
	}, nil
}

func (ts *toolset) planManaging(_ context.Context, call tool.Call, args manageArgs) (*tool.Plan, error) {
	change := system.WindowChange(args.Action)
	if args.Action == "move" || args.Action == "resize" {
		change = system.Place
		if args.X == nil && args.Y == nil && args.Width == 0 && args.Height == 0 {
			return nil, fault.Errorf(fault.InvalidArgument, "%s needs any of x, y, width and height", args.Action)
		}
	}
	window, err := ts.windowToDrive(call, args.Window, "")
	if err != nil {
		return nil, err
	}
	plan := planInput(control.Capital(args.Action)+" a window of "+window.App.Name(), window, "")
	// Arranging a terminal gives it no input.
	plan.Effects[0].Kind = tool.SendInput
	switch change {
	case system.Close:
		plan.Effects[0] = inputEffect(window)
	case system.Place:
		plan.Preview.Notes = append(plan.Preview.Notes, args.wanted())
	}
	plan.Run = func(ctx context.Context, _ string) (result *tool.Result, err error) {
		err = ts.desktop.Drive(ctx, call.Client().Name, window, func(driver *desktop.Driver) error {
			result, err = ts.manage(driver, window, change, args.place)
			return err
		})
		return result, err
	}
	return plan, nil
}

func (ts *toolset) manage(
	driver *desktop.Driver,
	window system.Window,
	change system.WindowChange,
	place func(image.Rectangle) image.Rectangle,
) (*tool.Result, error) {
	before, err := ts.desktop.Windows()
	if err != nil {
		return nil, err
	}
	now, open, err := driver.Manage(change, place)
	if err != nil {
		return nil, err
	}
	if !open {
		return &tool.Result{Summary: "The window " + idOf(window) + " has closed"}, nil
	}
	result := &tool.Result{Summary: "The window is now " + line(now), Data: dataOf(now)}
	switch {
	case change == system.Close:
		after, _ := ts.desktop.Windows() // then no new one is named
		result.Summary = ""
		result.Text = windowChanges(before, after, window)
		result.Errors = []*fault.Error{
			fault.Errorf(fault.Conflict, "%s was asked to close the window, but it is still open", window.App.Name()).
				WithHint("It may be asking about unsaved work: look with ui_snapshot."),
		}
	case change == system.Minimize && !now.Hidden, change == system.Place && now.Bounds != place(now.Bounds):
		result.Warnings = []string{"The app or the window manager did not do quite what was asked."}
	}
	return result, nil
}
