//go:build !headless

package pages

import (
	"reflect"

	"fyne.io/fyne/v2"

	"deskhand/tray/internal/look"
)

// onChange calls show only for a value that differs from the last. A needless redraw would
// replace a button while the user clicks it.
func onChange[T any](show func(T)) func(T) {
	var last *T
	return func(value T) {
		if last == nil || !reflect.DeepEqual(*last, value) {
			last = &value
			show(value)
		}
	}
}

// inOrder returns a function that runs the functions in turn.
func inOrder(functions ...func()) func() {
	return func() {
		for _, f := range functions {
			f()
		}
	}
}

// drawInto keeps slot filled with what draw makes of a value.
func drawInto[T any](slot *fyne.Container, draw func(T) fyne.CanvasObject) func(T) {
	return onChange(func(value T) { look.Fill(slot, draw(value)) })
}
