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
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

type waitArgs struct {
	Window string `json:"window,omitempty" desc:"An id, or part of a title; it need not be open yet. Default: any window of the active app."`
	outline.Locator
	State   string `json:"state,omitempty" enum:"present,enabled,gone" desc:"Default: present."`
	WaitSec int    `json:"wait_sec,omitempty" min:"1" max:"40" desc:"Default 10."`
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
