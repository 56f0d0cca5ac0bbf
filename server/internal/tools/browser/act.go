package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/desktop/keys"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/browser"
)

const (
	maxFields = 100
	maxText   = 1 << 20
)

// OnElement is the arguments that name an element.
type OnElement struct {
	browser.Target
	InSession
}

type clickArgs struct {
	OnElement
	Button string `json:"button,omitempty" enum:"left,right,middle"`
	Clicks int    `json:"clicks,omitempty" min:"1" max:"3"`
}

type field struct {
	browser.Target
	Text string `json:"text"`
}

type fillArgs struct {
	OnElement
	Text   string  `json:"text,omitempty" desc:"Replaces what is there. A checkbox takes true or false, a select an option."`
	Fields []field `json:"fields,omitempty" desc:"Several at once, in order."`
	Submit bool    `json:"submit,omitempty" desc:"Then press Enter in the last text field."`
}

type selectArgs struct {
	OnElement
	Value  string   `json:"value,omitempty" desc:"The option's text or value."`
	Values []string `json:"values,omitempty" desc:"For a list that takes several."`
}

type keyArgs struct {
	Keys string `json:"keys" desc:"Such as enter, escape or ctrl+a."`
	OnElement
}

type dialogArgs struct {
	Accept bool   `json:"accept"`
	Text   string `json:"text,omitempty" desc:"The answer to a prompt."`
	InSession
}

type evaluateArgs struct {
	Script string `json:"script" desc:"JavaScript: an expression, statements or a function. It may use await."`
	InSession
}

func (ts toolset) actingTools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: "browser_click",
			Risk: control.Destructive,
			Core: true,
			Description: "Clicks an element of the browser's page once it is ready, and replies with what changed: + " +
				"is new, ~ differs, - has gone.",
			Keywords: "web page site press button link tap",
			Uses: "click, press, hit, tap, follow a button, link or checkbox on the web page or site; submit, " +
				"sign in, add to cart, next, accept cookies",
		}, ts.planClick),
		tool.New(tool.Spec{
			Name: "browser_fill",
			Risk: control.Destructive,
			Core: true,
			Description: "Fills a field of the browser's page, or with fields a whole form, and replies with what " +
				"changed.",
			Keywords: "web page site type text input form field login checkbox",
			Uses: "fill in, fill out, complete a web form; enter, type, put my name, email, address, username " +
				"or password into a field, input or search box on the site; log in, sign up",
		}, ts.planFill),
		tool.New(tool.Spec{
			Name: "browser_select",
			Risk: control.Destructive,
			Description: "Chooses options in a select, or in a drop-down list that the page has built itself. It " +
				"replies with what changed.",
			Keywords: "web page site choose option dropdown combobox",
			Uses: "choose, pick, select an option, country, size or month from a dropdown, list or menu on " +
				"the web page or form",
		}, ts.planSelect),
		tool.New(tool.Spec{
			Name: "browser_press_key",
			Risk: control.Destructive,
			Description: "Presses a key or combination in the page, on the given element or else wherever the focus " +
				"is. It replies with what changed.",
			Keywords: "web page site keyboard shortcut enter escape scroll",
			Uses: "press, hit Enter, Escape, Tab, an arrow key or a keyboard shortcut on the web page, site " +
				"or in the browser",
		}, ts.planKey),
		tool.New(tool.Spec{
			Name: "browser_hover",
			Risk: control.Destructive,
			Description: "Moves the mouse over an element of the page. Choose it for menus and tips that open on " +
				"hover; it replies with what changed.",
			Keywords: "web page site mouse over tooltip menu",
			Uses: "hover, mouse over, point at, rest the cursor on an element of the web page or site to " +
				"reveal its tooltip or submenu",
		}, ts.planHover),
		tool.New(tool.Spec{
			Name: "browser_dialog",
			Risk: control.Destructive,
			Description: "Accepts or dismisses the alert, confirm or prompt that holds the page up. It replies with " +
				"what changed.",
			Keywords: "web page site alert confirm prompt accept dismiss",
			Uses: "the site or page shows an alert, confirmation, prompt or pop-up box asking are you sure; " +
				"accept, dismiss, answer OK or cancel",
		}, ts.planDialog),
		tool.New(tool.Spec{
			Name: "browser_evaluate",
			Risk: control.Destructive,
			Description: "Runs JavaScript in the page and gives its value as JSON, with what changed. Choose it only " +
				"where no other browser tool does the job.",
			Keywords: "web page site javascript execute run code dom",
			Uses: "run, execute, inject a JavaScript expression or snippet in the web page or its console; " +
				"DOM, document, window, localStorage, cookies value",
		}, ts.planEvaluate),
	}
}

// planInput plans input to the page and to the frames of some of its elements.
func (v visit) planInput(
	summary, done string,
	elements []browser.Element,
	action func(context.Context) error,
) *tool.Plan {
	plan := &tool.Plan{Summary: summary + " in " + v.site(), Effects: []tool.Effect{v.input(v.Origin)}}
	for _, element := range elements {
		plan.Effects = append(plan.Effects, v.input(element.Origin()))
		plan.Pin += element.String()
		if element.Origin() != v.Origin {
			plan.Preview.Notes = append(plan.Preview.Notes,
				fmt.Sprintf("The %s is in a frame of %s.", element.Label, element.Origin()))
		}
	}
	plan.Run = v.run(func(ctx context.Context) (*tool.Result, error) {
		outcome, err := v.tab.Do(ctx, func() error { return action(ctx) })
		return v.report(done, outcome), err
	})
	return plan
}

// onElement plans what is done to one element.
func (ts toolset) onElement(
	ctx context.Context,
	call tool.Call,
	on OnElement,
	verb, past string,
	action func(context.Context, browser.Element) error,
) (*tool.Plan, error) {
	return ts.onPage(ctx, call, on.InSession, func(v visit) (*tool.Plan, error) {
		element, err := v.tab.Find(ctx, on.Target)
		if err != nil {
			return nil, err
		}
		what := " the " + element.Label
		act := func(ctx context.Context) error { return action(ctx, element) }
		return v.planInput(verb+what, past+what, []browser.Element{element}, act), nil
	})
}

func (ts toolset) planClick(ctx context.Context, call tool.Call, args clickArgs) (*tool.Plan, error) {
	click := func(ctx context.Context, element browser.Element) error {
		return element.Click(ctx, cmp.Or(args.Button, "left"), max(args.Clicks, 1))
	}
	plan, err := ts.onElement(ctx, call, args.OnElement, "Click", "Clicked", click)
	if err == nil && args.Button == "middle" { // which pastes, on Linux
		plan.Effects = append(plan.Effects, tool.Effect{Kind: tool.See, Target: tool.Clipboard})
	}
	return plan, err
}

func (ts toolset) planHover(ctx context.Context, call tool.Call, args OnElement) (*tool.Plan, error) {
	hover := func(ctx context.Context, element browser.Element) error { return element.Hover(ctx) }
	return ts.onElement(ctx, call, args, "Hover over", "Hovered over", hover)
}

func (ts toolset) planSelect(ctx context.Context, call tool.Call, args selectArgs) (*tool.Plan, error) {
	if len(args.Values) == 0 {
		args.Values = []string{args.Value}
	}
	what := fmt.Sprintf(" %.80q in", strings.Join(args.Values, ", "))
	choose := func(ctx context.Context, element browser.Element) error {
		return element.Choose(ctx, args.Values)
	}
	return ts.onElement(ctx, call, args.OnElement, "Choose"+what, "Chose"+what, choose)
}

func (ts toolset) planFill(ctx context.Context, call tool.Call, args fillArgs) (*tool.Plan, error) {
	fields := args.Fields
	if len(fields) == 0 || args.Target != (browser.Target{}) {
		fields = append([]field{{args.Target, args.Text}}, fields...)
	}
	if len(fields) > maxFields || slices.ContainsFunc(fields, func(f field) bool { return len(f.Text) > maxText }) {
		return nil, fault.Errorf(fault.TooLarge, "one call fills at most %d fields, with %d MiB each",
			maxFields, maxText>>20)
	}
	return ts.onPage(ctx, call, args.InSession, func(v visit) (*tool.Plan, error) {
		elements := make([]browser.Element, len(fields))
		notes := make([]string, len(fields))
		for i, f := range fields {
			var err error
			if elements[i], err = v.tab.Find(ctx, f.Target); err != nil {
				return nil, err
			}
			notes[i] = elements[i].Label + ": " + f.Text
			if elements[i].Password {
				notes[i] = elements[i].Label + ": a password"
			}
		}
		what := " " + tool.Counted(len(fields), "field", "fields")
		summary, done := "Fill"+what, "Filled"+what
		if args.Submit {
			summary, done = summary+" and press Enter", done+" and pressed Enter"
		}
		plan := v.planInput(summary, done, elements, func(ctx context.Context) error {
			return v.fill(ctx, fields, elements, args.Submit)
		})
		plan.Preview.Notes = append(plan.Preview.Notes, notes...)
		return plan, nil
	})
}

func (v visit) fill(ctx context.Context, fields []field, elements []browser.Element, submit bool) error {
	last := elements[len(elements)-1]
	for i, element := range elements {
		err := element.Fill(ctx, fields[i].Text)
		if err != nil && (len(fields) > 1 || submit) {
			failure := *tool.Explain(v.tab.Explain(ctx, err))
			failure.Message = fmt.Sprintf("%d of %d fields were filled, and then: %s", i, len(fields), failure.Message)
			return &failure
		}
		if err != nil {
			return err
		}
		if element.Role == "textbox" {
			last = element
		}
	}
	if !submit {
		return nil
	}
	if err := last.Focus(ctx); err != nil {
		return err
	}
	return v.tab.Press(ctx, keys.Chord{keys.Enter})
}

func (ts toolset) planKey(ctx context.Context, call tool.Call, args keyArgs) (*tool.Plan, error) {
	chord, err := keys.Parse(args.Keys)
	if err != nil {
		return nil, fault.Errorf(fault.InvalidArgument, "%v", err)
	}
	named := args.Target != (browser.Target{})
	return ts.onPage(ctx, call, args.InSession, func(v visit) (*tool.Plan, error) {
		var element browser.Element
		if named {
			element, err = v.tab.Find(ctx, args.Target)
		} else {
			element, err = v.tab.Focused(ctx)
		}
		if err != nil {
			return nil, err
		}
		press := func(ctx context.Context) error {
			if named {
				if err := element.Focus(ctx); err != nil {
					return err
				}
			}
			return v.tab.Press(ctx, chord)
		}
		plan := v.planInput("Press "+chord.String(), "Pressed "+chord.String(), []browser.Element{element}, press)
		if browser.ReachesClipboard(chord) {
			plan.Effects = append(plan.Effects,
				tool.Effect{Kind: tool.See, Target: tool.Clipboard},
				tool.Effect{Kind: tool.WriteClipboard, Target: tool.Clipboard})
		}
		return plan, nil
	})
}

func (ts toolset) planDialog(ctx context.Context, call tool.Call, args dialogArgs) (*tool.Plan, error) {
	return ts.onPage(ctx, call, args.InSession, func(v visit) (*tool.Plan, error) {
		dialog := v.Dialog
		if dialog == nil {
			return nil, fault.Errorf(fault.NotFound, "the page has no dialog open")
		}
		verb := "Dismiss"
		if args.Accept {
			verb = "Accept"
		}
		return &tool.Plan{
			Summary: fmt.Sprintf("%s a dialog of %s", verb, v.site()),
			Effects: []tool.Effect{v.input(v.Origin)},
			Pin:     dialog.Message,
			Preview: control.Preview{
				Notes: []string{"It says: " + v.text(dialog.Message), "Answer: " + cmp.Or(args.Text, verb)},
			},
			Run: v.run(func(ctx context.Context) (*tool.Result, error) {
				outcome, err := v.tab.Answer(ctx, dialog, args.Accept, cmp.Or(args.Text, dialog.Default))
				return v.report(verb+"ed the "+dialog.Type, outcome), err
			}),
		}, nil
	})
}

func (ts toolset) planEvaluate(ctx context.Context, call tool.Call, args evaluateArgs) (*tool.Plan, error) {
	return ts.onPage(ctx, call, args.InSession, func(v visit) (*tool.Plan, error) {
		var value string
		plan := v.planInput("Run a script", "Ran the script", nil, func(ctx context.Context) (err error) {
			value, err = v.tab.Evaluate(ctx, args.Script)
			return err
		})
		plan.Preview.Notes = []string{"Script:\n" + args.Script}
		run := plan.Run
		plan.Run = func(ctx context.Context, operationID string) (*tool.Result, error) {
			result, err := run(ctx, operationID)
			if err == nil {
				result.Text = append([]string{v.session.Mask(value)}, result.Text...)
			}
			return result, err
		}
		return plan, nil
	})
}
