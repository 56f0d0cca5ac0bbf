package desktop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"deskhand/desktop/outline"
	"deskhand/desktop/system"
	"deskhand/server/control"
	"deskhand/server/fault"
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

type waitArgs struct {
	Window string `json:"window,omitempty" desc:"An id, or part of a title; it need not be open yet. Default: any window of the active app."`
	outline.Locator
	State   string `json:"state,omitempty" enum:"present,enabled,gone" desc:"Default: present."`
	WaitSec int    `json:"wait_sec,omitempty" min:"1" max:"40" desc:"Default 10."`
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

func (ts *toolset) planWaiting(ctx context.Context, call tool.Call, args waitArgs) (*tool.Plan, error) {
	if err := args.Check(); err != nil {
		return nil, err
	}
	began := time.Now()
	timeout := time.Duration(cmp.Or(args.WaitSec, 10)) * time.Second
	state := cmp.Or(args.State, "present")
	// Which app is to be seen is known only once its window is there.
	if _, asked := call.Pinned(); !asked && args.Window != "" && args.Ref == "" && state != "gone" {
		system.Await(ctx, timeout, func() bool {
			windows, err := ts.desktop.Windows()
			return err != nil || len(named(windows, args.Window)) > 0 ||
				slices.ContainsFunc(windows, func(w system.Window) bool { return idOf(w) == args.Window })
		})
	}
	window, err := ts.window(call, args.Window, args.Ref)
	_, knownRef := ts.memoryOf(call).refs.Lookup(args.Ref)
	if state == "gone" && fault.CodeOf(err) == fault.NotFound && (knownRef || args.Ref == "" && args.Window != "") {
		return &tool.Plan{
			Summary: "Look for a window",
			Run:     tool.Reply(&tool.Result{Summary: "There is no such window"}),
		}, nil
	}
	if err != nil {
		return nil, err
	}
	timeout -= time.Since(began)
	run := func(ctx context.Context, _ string) (*tool.Result, error) {
		var result *tool.Result
		var err error
		found := system.Await(ctx, timeout, func() bool {
			result, err = ts.lookFor(ctx, call, window, args, state)
			return result != nil
		})
		if !found {
			return nil, cmp.Or(err,
				error(fault.Errorf(fault.Timeout, "the %s is still not %s", args.Locator, state).
					WithHint("Look with ui_snapshot, or wait again.")))
		}
		return result, nil
	}
	summary := fmt.Sprintf("Wait until the %s is %s in %s", args.Locator, state, window.App.Name())
	return planRead(summary, window, run), nil
}

// lookFor gives no result if the control is not yet in the state.
func (ts *toolset) lookFor(
	ctx context.Context,
	call tool.Call,
	first system.Window,
	args waitArgs,
	state string,
) (_ *tool.Result, unread error) {
	windows, err := ts.desktop.Windows()
	if err != nil {
		return nil, err
	}
	searched := windows.Listed().Where(func(window system.Window) bool {
		return window.ID == first.ID || args.Window+args.Ref == "" && sameApp(window, first) && !window.Hidden
	})
	for _, window := range searched {
		o, err := ts.read(ctx, call, window)
		unread = cmp.Or(unread, err)
		if err != nil {
			continue
		}
		var found []string
		for _, element := range o.Matches(args.Locator) {
			if state != "enabled" || !element.State.Has(system.Disabled) {
				found = append(found, o.Line(element))
			}
		}
		if len(found) > 0 && state == "gone" {
			return nil, nil
		}
		if len(found) > 0 {
			return &tool.Result{
				Summary: fmt.Sprintf("The %s is %s", args.Locator, state),
				Data:    snapshotData{Window: idOf(window), App: window.App.Name()},
				Text:    []string{strings.Join(found, "\n")},
			}, nil
		}
	}
	if state == "gone" && unread == nil {
		return &tool.Result{Summary: fmt.Sprintf("The %s is gone", args.Locator)}, nil
	}
	return nil, unread
}
