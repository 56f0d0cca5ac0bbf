package desktop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"deskhand/desktop"
	"deskhand/desktop/outline"
	"deskhand/desktop/system"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

const (
	// firstChangeTimeout is how long an action's reply waits for anything to change.
	firstChangeTimeout = 700 * time.Millisecond
	// lastChangeTimeout is how long it then waits for the changes to end.
	lastChangeTimeout = 2 * time.Second
	maxValue          = 1 << 20
)

// OnControl is the arguments that name a control.
type OnControl struct {
	InWindow
	outline.Locator
}

type invokeArgs struct {
	OnControl
	Action string `json:"action,omitempty" enum:"invoke,select,expand,collapse,click" desc:"Default: invoke. click uses the real mouse."`
}

type valueArgs struct {
	OnControl
	Value string `json:"value"`
}

func (ts *toolset) actingTools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: "ui_invoke",
			Risk: control.Destructive,
			Core: true,
			Description: "Presses, toggles, selects or opens one control of a desktop window, by ref or by role and " +
				"name. It replies with what changed, new dialogs included.",
			Keywords: "click press button menu item toggle checkbox expand open control",
			Uses: "press, click, activate, toggle the OK, Save, Next or Cancel button, a menu item or " +
				"checkbox by its name or label in an app, installer, window or dialog",
		}, ts.planInvoking),
		tool.New(tool.Spec{
			Name: "ui_set_value",
			Risk: control.Destructive,
			Description: "Replaces the text of a desktop field, sets a slider to a number, or a checkbox to true or " +
				"false. It replies with what changed.",
			Keywords: "fill text field edit box slider check form",
			Uses: "set, change, fill, put a value or text into a field, box or input of a desktop app, window " +
				"or dialog; slider, volume; file name box",
		}, ts.planSetting),
		tool.New(tool.Spec{
			Name: "ui_select",
			Risk: control.Destructive,
			Description: "Selects the option named value in a desktop combo box, list, tree or set of tabs. It " +
				"replies with what changed.",
			Keywords: "choose pick option dropdown combo box list tab",
			Uses: "choose, pick, select an item, entry, option, font, printer or tab from a dropdown, combo " +
				"box or list in a desktop app, window, dialog or settings",
		}, ts.planSelecting),
	}
}

// controlAction is what a tool does to a control. Its verbs are followed by the control.
type controlAction struct {
	verb, past string
	notes      []string
	do         func(driver *desktop.Driver, root, element *system.Element) (desktop.Method, error)
}

func (ts *toolset) planInvoking(ctx context.Context, call tool.Call, args invokeArgs) (*tool.Plan, error) {
	action := cmp.Or(args.Action, "invoke")
	return ts.planOnControl(ctx, call, args.OnControl, controlAction{
		verb: control.Capital(action),
		past: control.Capital(strings.TrimSuffix(action, "e")) + "ed",
		do: func(driver *desktop.Driver, _, element *system.Element) (desktop.Method, error) {
			if action == "click" {
				return desktop.ByClick, driver.ClickOn(element)
			}
			return driver.Act(element, system.Action(action))
		},
	})
}

func (ts *toolset) planSetting(ctx context.Context, call tool.Call, args valueArgs) (*tool.Plan, error) {
	if len(args.Value) > maxValue || strings.Contains(args.Value, "\x00") {
		return nil, fault.Errorf(fault.InvalidArgument,
			"a value has at most %d MiB, and no NUL character", maxValue>>20)
	}
	return ts.planOnControl(ctx, call, args.OnControl, controlAction{
		verb:  "Set",
		past:  "Set",
		notes: []string{"To:\n" + args.Value},
		do: func(driver *desktop.Driver, _, element *system.Element) (desktop.Method, error) {
			return driver.SetValue(element, args.Value)
		},
	})
}

func (ts *toolset) planSelecting(ctx context.Context, call tool.Call, args valueArgs) (*tool.Plan, error) {
	return ts.planOnControl(ctx, call, args.OnControl, controlAction{
		verb: fmt.Sprintf("Select %.80q in", args.Value),
		past: fmt.Sprintf("Selected %.80q in", args.Value),
		do: func(driver *desktop.Driver, root, element *system.Element) (desktop.Method, error) {
			return driver.Choose(root, element, args.Value)
		},
	})
}

func (ts *toolset) planOnControl(
	ctx context.Context,
	call tool.Call,
	on OnControl,
	what controlAction,
) (*tool.Plan, error) {
	if err := on.Check(); err != nil {
		return nil, err
	}
	window, err := ts.windowToDrive(call, on.Window, on.Ref)
	if err != nil {
		return nil, err
	}
	planned, err := ts.read(ctx, call, window)
	if err != nil {
		return nil, err
	}
	shown, err := planned.Find(on.Locator)
	if err != nil {
		return nil, err
	}
	object := fmt.Sprintf(" the %s in %s", outline.Label(shown), window.App.Name())
	plan := planInput(what.verb+object, window, shown.Key+outline.Label(shown), what.notes...)
	plan.Run = func(ctx context.Context, _ string) (*tool.Result, error) {
		data := inputData{Window: idOf(window), App: window.App.Name()}
		result := &tool.Result{Summary: what.past + object, Data: &data}
		return result, ts.desktop.Drive(ctx, call.Client().Name, window, func(driver *desktop.Driver) error {
			// Earlier calls of a batch have run since the plan.
			before, err := ts.look(ctx, call, window)
			if err != nil {
				return err
			}
			element := before.outline.Same(shown)
			if element == nil {
				return fault.Errorf(fault.StaleFile, "the %s has gone since the call was planned",
					outline.Label(shown)).
					WithHint("Look again with ui_snapshot.")
			}
			if data.Method, err = what.do(driver, before.outline.Root, element); err != nil {
				return err
			}
			if data.Method == desktop.Unneeded {
				result.Summary = "Nothing was done to" + object + ", which is so already"
				return nil
			}
			result.Warnings = afterInput(ctx, driver)
			if result.Warnings == nil {
				result.Text, data.ActiveWindow = ts.awaitChanges(ctx, call, window, before)
			}
			return nil
		})
	}
	return plan, nil
}

// view is the desktop, and one window's controls, at a moment.
type view struct {
	windows desktop.Windows
	outline outline.Outline
}

func (ts *toolset) look(ctx context.Context, call tool.Call, window system.Window) (v view, err error) {
	if v.windows, err = ts.desktop.Windows(); err != nil {
		return v, err
	}
	now, open := v.windows.ByID(window.ID)
	if !open {
		return v, fault.Errorf(fault.NotFound, "the window %s has closed", idOf(window))
	}
	v.outline, err = ts.read(ctx, call, now)
	return v, err
}

// awaitChanges waits for an app to come to rest, and says what has changed. A
// new window of the same app is outlined whole.
func (ts *toolset) awaitChanges(
	ctx context.Context,
	call tool.Call,
	window system.Window,
	before view,
) (text []string, active string) {
	began := time.Now()
	for {
		after, err := ts.look(ctx, call, window)
		if err != nil { // the failed read may have been slow, so its list of windows is old
			after.windows, _ = ts.desktop.Windows()
		}
		changes := windowChanges(before.windows, after.windows, window)
		if err == nil {
			changes = append(changes, after.outline.Changes(before.outline.Root)...)
		}
		latest := []string{strings.Join(changes, "\n")}
		dialogs := opened(before.windows, after.windows).Where(func(other system.Window) bool {
			return sameApp(other, window)
		})
		for _, dialog := range dialogs {
			if o, err := ts.read(ctx, call, dialog); err == nil {
				latest = append(latest, o.Text(o.Root))
			}
		}
		waited := time.Since(began)
		atRest := slices.Equal(latest, text) && (len(changes) > 0 || waited > firstChangeTimeout)
		text = latest
		active = otherActive(after.windows, window)
		done := atRest || waited > lastChangeTimeout
		if !done {
			done = system.Pause(ctx, reactionTime) != nil // the call was cancelled
		}
		if done {
			if len(changes) == 0 {
				text = []string{"Nothing has changed yet."}
			}
			return text, active
		}
	}
}
