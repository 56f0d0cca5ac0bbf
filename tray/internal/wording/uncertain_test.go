//go:build !headless

package wording

import (
	"maps"
	"testing"

	"fyne.io/fyne/v2/test"

	"deskhand/server/control"
	"deskhand/tray/internal/prompt"
)

func TestEachButtonGivesItsResolution(t *testing.T) {
	test.NewTempApp(t)
	for _, canUndo := range []bool{false, true} {
		want := map[string]control.Resolution{"It happened": control.Happened, "It did not happen": control.DidNotOccur}
		if canUndo {
			want["Undo it"] = control.UndoIt
		}
		var label string
		got := map[string]control.Resolution{}
		question := UncertainQuestion(control.Uncertain{CanUndo: canUndo}, func(resolution control.Resolution) {
			got[label] = resolution
		}, func() {})
		for _, choice := range append(question.Choices, question.Dismiss) {
			label = choice.Label
			choice.Choose(prompt.Input{})
		}
		if !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
