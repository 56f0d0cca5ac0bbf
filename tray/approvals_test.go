//go:build !headless

package tray

import (
	"testing"

	"fyne.io/fyne/v2/test"
	"github.com/google/go-cmp/cmp"

	"deskhand/server/control"
	"deskhand/tray/internal/prompt"
)

func TestEachButtonGivesItsAnswer(t *testing.T) {
	test.NewTempApp(t)
	answersOf := func(request control.Approval) map[string]control.Answer {
		var last control.Answer
		question := approvalQuestion(request, func(answer control.Answer) { last = answer })
		answers := map[string]control.Answer{}
		for _, choice := range append(question.Choices, question.Dismiss) {
			choice.Choose(prompt.Input{Option: question.Option != "", Field: "why"})
			answers[choice.Label] = last
		}
		return answers
	}
	deny := control.Answer{Choice: control.Deny, Reason: "why"}
	diff := cmp.Diff(map[string]control.Answer{
		"Deny":  deny,
		"Allow": {Choice: control.AllowOnce},
	}, answersOf(control.Approval{}))
	if diff != "" {
		t.Errorf("with no grant to offer: %s", diff)
	}
	want := map[string]control.Answer{
		"Deny":              deny,
		"Allow once":        {Choice: control.AllowOnce, AddWorkspace: true},
		"Allow for an hour": {Choice: control.AllowHour, AddWorkspace: true},
		"Always allow":      {Choice: control.AllowAlways, AddWorkspace: true},
	}
	if diff := cmp.Diff(want, answersOf(control.Approval{Grants: []string{"a grant"}, Workspace: "/p"})); diff != "" {
		t.Error(diff)
	}
}
