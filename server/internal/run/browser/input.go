package browser

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"

	"deskhand/desktop/keys"
	"deskhand/desktop/system"
	"deskhand/server/fault"
)

// readyTimeout is how long an action waits for its element to be visible, still and uncovered.
const readyTimeout = 5 * time.Second

// point is in the tab's window. The offsets are those of its frame.
type point struct{ x, y, offsetX, offsetY float64 }

// clickPoint waits until an element can be pressed, and says where.
func (e Element) clickPoint(ctx context.Context, enabled bool) (at point, err error) {
	var obstacle string
	ready := system.Await(ctx, readyTimeout, func() bool {
		var a answer
		a, err = e.frame.step(ctx, "aim", query{Ref: e.Ref, Enabled: enabled})
		at = point{x: a.X, y: a.Y}
		for f := e.frame; f.parent != nil && err == nil && a.Obstacle == ""; f = f.parent {
			a, err = f.parent.step(ctx, "throughFrame", query{Ref: f.owner, X: a.X, Y: a.Y})
		}
		at = point{x: a.X, y: a.Y, offsetX: a.X - at.x, offsetY: a.Y - at.y}
		obstacle = a.Obstacle
		return err != nil || obstacle == ""
	})
	if ready {
		return at, e.explainEarlyDialog(err)
	}
	return at, fault.Errorf(fault.Conflict, "the %s is %s, so nothing was sent", e.Label, obstacle).
		WithHint("Look with browser_snapshot or browser_screenshot.")
}

// explainEarlyDialog words the error of a dialog that opened before the input was sent. Otherwise the
// dialog would be taken for the input's result.
func (e Element) explainEarlyDialog(err error) error {
	if !errors.Is(err, errDialog) {
		return err
	}
	return fault.Errorf(fault.Conflict, "the page opened a dialog before the %s had its input: %.500q",
		e.Label, cmp.Or(e.frame.tab.State().Dialog, &Dialog{}).Message).
		WithHint("Answer it with browser_dialog, and try again.")
}

func (t *Tab) mouse(ctx context.Context, event input.DispatchMouseEventParams) error {
	_, err := call(ctx, t, t.wire, input.DispatchMouseEvent, event)
	return err
}

// Hover moves the mouse over the element.
func (e Element) Hover(ctx context.Context) error {
	_, err := e.hover(ctx, false)
	return err
}

func (e Element) hover(ctx context.Context, enabled bool) (at point, err error) {
	// The browser learns where a frame of another process lies only after it is drawn.
	reached := system.Await(ctx, readyTimeout, func() bool {
		var a answer
		at, err = e.clickPoint(ctx, enabled)
		if err == nil {
			err = e.frame.tab.mouse(ctx, input.DispatchMouseEventParams{Type: "mouseMoved", X: at.x, Y: at.y})
		}
		if err == nil {
			a, err = e.frame.step(ctx, "hovered", query{Ref: e.Ref})
		}
		return err != nil || a.Holds
	})
	if reached {
		return at, err
	}
	return at, fault.Errorf(fault.Conflict, "the mouse does not reach the %s, so nothing was clicked", e.Label).
		WithHint("Look with browser_screenshot.")
}

// Click clicks the element with "left", "right" or "middle".
func (e Element) Click(ctx context.Context, button string, clicks int) error {
	at, err := e.hover(ctx, true)
	err = e.explainEarlyDialog(err)
	for click := 1; click <= clicks && err == nil; click++ {
		event := input.DispatchMouseEventParams{
			Type:       "mousePressed",
			X:          at.x,
			Y:          at.y,
			Button:     input.MouseButton(button),
			ClickCount: int64(click),
		}
		err = e.frame.tab.mouse(ctx, event)
		if err == nil {
			event.Type = "mouseReleased"
			err = e.frame.tab.mouse(ctx, event)
		}
	}
	return err
}

// Fill replaces a field's text, sets a checkbox to "true" or "false", or chooses an option.
func (e Element) Fill(ctx context.Context, text string) error {
	t := e.frame.tab
	if e.Password {
		t.session.rememberPasswords(text)
	}
	if _, err := e.clickPoint(ctx, true); err != nil {
		return err
	}
	a, err := e.frame.step(ctx, "fill", query{Ref: e.Ref, Text: text})
	switch {
	case err != nil && (e.Role == "textbox" || e.Role == "spinbutton"): // the step only gave it the focus
		err = e.explainEarlyDialog(err)
	case err != nil:
	case a.Next == "click":
		err = e.toggle(ctx, text)
	case a.Next == "open":
		err = e.pick(ctx, text)
	case a.Next == "type" && text == "":
		err = t.Press(ctx, keys.Chord{"delete"})
	case a.Next == "type":
		_, err = call(ctx, t, t.wire, input.InsertText, input.InsertTextParams{Text: text})
	}
	return err
}

// toggle clicks a checkbox, and sees that the page let it change.
func (e Element) toggle(ctx context.Context, text string) error {
	if err := e.Click(ctx, "left", 1); err != nil {
		return err
	}
	changed := system.Await(ctx, appearTimeout, func() bool {
		a, err := e.frame.step(ctx, "fill", query{Ref: e.Ref, Text: text})
		return err != nil || a.Next == "" // the click may well have replaced it, or opened a dialog
	})
	if changed {
		return nil
	}
	return fault.Errorf(fault.Conflict, "the %s was clicked, but the page did not let it change", e.Label)
}

// Choose selects options by their text or value.
func (e Element) Choose(ctx context.Context, values []string) error {
	if _, err := e.clickPoint(ctx, true); err != nil {
		return err
	}
	a, err := e.frame.step(ctx, "choose", query{Ref: e.Ref, Values: values})
	for _, value := range values {
		if err == nil && a.Next == "open" {
			err = e.pick(ctx, value)
		}
	}
	return err
}

// pick chooses an option of a list that the page draws itself, and so is no <select>.
func (e Element) pick(ctx context.Context, name string) error {
	t, wanted := e.frame.tab, Target{Role: "option", Name: name}
	_, shown, err := t.Matches(ctx, wanted)
	if err == nil && shown == 0 {
		err = e.Click(ctx, "left", 1)
	}
	if err != nil {
		return err
	}
	option, err := t.Find(ctx, wanted)
	if err != nil {
		return err
	}
	if option.frame.id != e.frame.id {
		return fault.Errorf(fault.NoMatch, "the %s has no option %.80q", e.Label, name)
	}
	return option.Click(ctx, "left", 1)
}

// Focus gives the element the keyboard.
func (e Element) Focus(ctx context.Context) error {
	_, err := e.frame.step(ctx, "focus", query{Ref: e.Ref})
	return e.explainEarlyDialog(err)
}

// Upload gives files to a file input, or to the chooser that a click on the element opens.
func (e Element) Upload(ctx context.Context, paths []string) error {
	t := e.frame.tab
	wire := e.frame.wire()
	params := dom.SetFileInputFilesParams{Files: paths}
	var err error
	if e.Role == "file" {
		params.ObjectID, err = e.frame.handle(ctx, e.Ref)
	} else {
		t.session.update(func() { t.chooser = nil })
		var opened *chooser
		if err = e.Click(ctx, "left", 1); err != nil {
			return err
		}
		appeared := t.session.await(ctx, appearTimeout, func() bool {
			opened = t.chooser
			return opened != nil
		})
		if !appeared || opened.wire != wire {
			return fault.Errorf(fault.NoMatch, "the %s was clicked, but opened no file chooser", e.Label).
				WithHint(`Try the selector input[type=file].`)
		}
		params.BackendNodeID = opened.input
	}
	if err == nil {
		_, err = call(ctx, t, wire, dom.SetFileInputFiles, params)
	}
	return err
}
