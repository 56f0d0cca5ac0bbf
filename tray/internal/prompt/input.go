//go:build !headless

package prompt

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/tray/internal/look"
)

// Disarm turns the choices off until the prompt has been left alone for
// armDelay. Call it when the window gains the focus.
func (w *Window) Disarm() {
	if w.question == nil {
		return
	}
	w.attempt++
	attempt := w.attempt
	w.setArmed(false)
	w.later(func() {
		if attempt == w.attempt && w.question != nil {
			w.setArmed(true)
		}
	})
}

func (w *Window) setArmed(armed bool) {
	w.armed = armed
	for _, button := range w.choices {
		button.pressedArmed = false
		if armed {
			button.Enable()
			continue
		}
		// Or the next stray Space would find it focused and armed.
		if surface := w.window.Canvas(); surface.Focused() == button {
			surface.Unfocus()
		}
		button.Disable()
	}
}

// choose takes a guarded choice. An early try starts the delay again, so a
// held key or a run of clicks never gets through.
func (w *Window) choose(choice Choice) {
	armed := w.armed
	w.Disarm()
	if armed {
		choice.Choose(w.input())
	}
}

func (w *Window) dismiss() {
	if w.question != nil {
		w.Disarm()
		w.question.Dismiss.Choose(w.input())
	}
}

func (w *Window) input() Input { return Input{Option: w.option.Checked, Field: w.field.Text} }

func (c Choice) shortcut() fyne.Shortcut {
	return &desktop.CustomShortcut{KeyName: c.Key, Modifier: fyne.KeyModifierAlt}
}

func (c Choice) keys() string { return "Alt+" + strings.ToUpper(string(c.Key)) }

// guarded are the choices that have a shortcut, and wait to be armed.
func (q *Question) guarded() []Choice {
	if q.DismissAll.Label == "" {
		return q.Choices
	}
	return append(slices.Clip(q.Choices), q.DismissAll)
}

// keyDown gets no repeats, so a held Escape dismisses one question only.
func (w *Window) keyDown(key *fyne.KeyEvent) {
	switch {
	case key.Name == fyne.KeyEscape:
		w.dismiss()
	case !w.armed:
		w.Disarm()
	}
}

// typedKey takes a key that no widget wants. Unless it scrolls or starts a
// shortcut, somebody is typing for another window.
func (w *Window) typedKey(key *fyne.KeyEvent) {
	switch key.Name {
	case desktop.KeyAltLeft, desktop.KeyAltRight, desktop.KeyShiftLeft, desktop.KeyShiftRight:
	default:
		if w.question != nil && !w.view.ScrollKey(key.Name) {
			w.Disarm()
		}
	}
}

func (w *Window) typedShortcut(shortcut fyne.Shortcut) {
	if w.question == nil {
		return
	}
	for i, choice := range w.question.guarded() {
		shown := i < len(w.question.Choices) || w.all.Visible()
		if shown && choice.shortcut().ShortcutName() == shortcut.ShortcutName() {
			w.choose(choice)
			return
		}
	}
}

// Fyne gives a key to the focused widget alone, so each of these passes on
// what the window must see.

type button struct {
	widget.Button
	prompt       *Window
	guarded      bool
	pressedArmed bool
}

func newButton(prompt *Window, choice Choice, guarded bool) *button {
	b := &button{prompt: prompt, guarded: guarded}
	b.Text, b.Icon, b.OnTapped = choice.Label, choice.Icon, prompt.dismiss
	if guarded {
		b.OnTapped = func() { prompt.choose(choice) }
	}
	b.ExtendBaseWidget(b)
	return b
}

func (b *button) withHint(keys string) fyne.CanvasObject {
	hint := look.NewText(keys, look.Style{Colour: look.Muted, Size: theme.SizeNameCaptionText})
	return look.Column(3, b, container.NewCenter(hint))
}

func (b *button) MinSize() fyne.Size {
	return b.Button.MinSize().AddWidthHeight(18, 2).Max(fyne.NewSize(104, 0))
}

func (b *button) MouseDown(*desktop.MouseEvent) { b.pressedArmed = b.prompt.armed }
func (b *button) MouseUp(*desktop.MouseEvent)   {}

// Tapped counts a click only if it began, as well as ended, while armed.
func (b *button) Tapped(click *fyne.PointEvent) {
	if b.guarded && !b.pressedArmed {
		b.prompt.Disarm()
		return
	}
	b.Button.Tapped(click)
}

func presses(key *fyne.KeyEvent) bool {
	return key.Name == fyne.KeySpace || key.Name == fyne.KeyReturn || key.Name == fyne.KeyEnter
}

func (b *button) KeyDown(key *fyne.KeyEvent) {
	if presses(key) {
		b.OnTapped()
	} else {
		b.prompt.keyDown(key)
	}
}

func (b *button) KeyUp(*fyne.KeyEvent)        {}
func (b *button) TypedKey(key *fyne.KeyEvent) { b.prompt.typedKey(key) }

type check struct {
	widget.Check
	prompt *Window
}

func newCheck(prompt *Window) *check {
	c := &check{prompt: prompt}
	c.ExtendBaseWidget(c)
	return c
}

func (c *check) KeyDown(key *fyne.KeyEvent)  { c.prompt.keyDown(key) }
func (c *check) KeyUp(*fyne.KeyEvent)        {}
func (c *check) TypedKey(key *fyne.KeyEvent) { c.prompt.typedKey(key) }

type field struct {
	widget.Entry
	prompt *Window
}

// The field goes with the dismissal, so Enter in it dismisses.
func newField(prompt *Window) *field {
	f := &field{prompt: prompt}
	f.Wrapping = fyne.TextWrap(fyne.TextTruncateClip)
	f.Scroll = container.ScrollHorizontalOnly
	f.OnSubmitted = func(string) { prompt.dismiss() }
	f.OnChanged = func(string) { prompt.Disarm() }
	f.ExtendBaseWidget(f)
	return f
}

func (f *field) KeyDown(key *fyne.KeyEvent) {
	f.Entry.KeyDown(key)
	f.prompt.keyDown(key)
}

func (f *field) TypedShortcut(shortcut fyne.Shortcut) {
	f.Entry.TypedShortcut(shortcut)
	f.prompt.typedShortcut(shortcut)
}
