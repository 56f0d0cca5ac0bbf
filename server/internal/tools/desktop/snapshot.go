package desktop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/desktop/outline"
	"deskhand/desktop/system"
	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
)

type snapshotArgs struct {
	Window string `json:"window,omitempty" desc:"An id such as w123, or part of a title. Without it, all are listed and the active one is shown."`
	Query  string `json:"query,omitempty" desc:"Only controls whose role, name, state or value holds these words."`
	Ref    string `json:"ref,omitempty" desc:"Only this control, with its whole value."`
}

type snapshotData struct {
	Window  string `json:"window,omitempty"`
	App     string `json:"app,omitempty"`
	Matches *int   `json:"matches,omitempty"`
}

func (ts *toolset) readingTools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: "ui_snapshot",
			Risk: control.Read,
			Core: true,
			Description: "Outlines a desktop window's controls: role, name, ref, state and value. Start here to work " +
				"in an app, then pass a ref to ui_invoke.",
			Keywords: "accessibility tree controls elements inspect read app buttons",
			Uses: "which buttons, menus, fields, options or controls are in this app, window or dialog; read " +
				"what it says or shows; inspect its interface, accessibility tree",
		}, ts.planSnapshot),
		tool.New(tool.Spec{
			Name: "ui_wait_for_element",
			Risk: control.Read,
			Description: "Waits until a desktop control appears, is enabled or has gone, and gives its ref. Choose " +
				"it after an action whose result takes a while.",
			Keywords: "appear disappear dialog loading until control",
			Uses: "wait until a dialog, button or message appears, shows up, is enabled or disappears in the " +
				"app, installer or window; progress bar",
		}, ts.planWaiting),
	}
}

func (ts *toolset) read(ctx context.Context, call tool.Call, window system.Window) (outline.Outline, error) {
	root, err := ts.desktop.Read(ctx, window)
	return outline.Outline{Window: window.ID, Root: root, Refs: &ts.memoryOf(call).refs}, err
}

func (ts *toolset) planSnapshot(_ context.Context, call tool.Call, args snapshotArgs) (*tool.Plan, error) {
	if args.Window == "" && args.Ref == "" {
		return ts.planOverview(call, args)
	}
	window, err := ts.window(call, args.Window, args.Ref)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, _ string) (*tool.Result, error) {
		return ts.snapshot(ctx, call, window, args)
	}
	return planRead("Read the controls of "+window.App.Name(), window, run), nil
}

// planOverview lists the windows, and shows the active one or else the topmost.
func (ts *toolset) planOverview(call tool.Call, args snapshotArgs) (*tool.Plan, error) {
	windows, err := ts.desktop.Windows()
	if err == nil {
		err = call.Observe(seeTitles)
	}
	if err != nil {
		return nil, err
	}
	listed := windows.Listed()
	front := slices.Concat(named(listed, ""),
		listed.Where(func(window system.Window) bool { return !window.Hidden && !window.Shell }))
	list := strings.Join(lines(listed), "\n")
	listOnly := &tool.Result{Summary: fmt.Sprintf("Listed %d windows", len(listed)), Text: []string{list}}
	if len(front) == 0 {
		return &tool.Plan{Summary: "List the open windows", Run: tool.Reply(listOnly)}, nil
	}
	window, err := ts.window(call, idOf(front[0]), "")
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, _ string) (*tool.Result, error) {
		result, err := ts.snapshot(ctx, call, window, args)
		if err != nil {
			failure := tool.Explain(err)
			listOnly.Warnings = []string{
				strings.TrimSpace(fmt.Sprintf("%s is not shown: %s. %s",
					idOf(window), failure.Message, failure.Hint)),
			}
			return listOnly, nil
		}
		result.Text = append([]string{list}, result.Text...)
		return result, nil
	}
	return planRead("List the open windows, and read the controls of "+window.App.Name(), window, run), nil
}

func (ts *toolset) snapshot(
	ctx context.Context,
	call tool.Call,
	window system.Window,
	args snapshotArgs,
) (*tool.Result, error) {
	o, err := ts.read(ctx, call, window)
	if err != nil {
		return nil, err
	}
	from := o.Root
	if args.Ref != "" {
		if from, err = o.Find(outline.Locator{Ref: args.Ref}); err != nil {
			return nil, err
		}
	}
	data := snapshotData{Window: idOf(window), App: window.App.Name()}
	result := &tool.Result{Summary: "Read the controls of " + idOf(window), Data: &data}
	if args.Query == "" {
		result.Text = []string{o.Text(from)}
	} else {
		text, matches := o.Search(from, args.Query)
		result.Text = []string{text}
		data.Matches = &matches
	}
	if o.Partial() {
		result.Warnings = []string{
			"Controls marked … hold more than was read. Scrolling shows other rows of a long list.",
		}
	}
	return result, nil
}
