//go:build !headless

package pages

import (
	"encoding/json"
	"testing"

	"deskhand/server/control"
)

const twoWrites = `"definition": {"name": "tidy", "steps": [
	{"name": "first", "tool": "write_file", "args": {"path": "a.txt", "content": "a"}},
	{"name": "second", "tool": "write_file", "args": {"path": "b.txt", "content": "b"}}]}`

func (u *user) callWith(tool, args string) bool {
	reply, err := u.link.Client.Call(u.link.Ctx, control.Call{Tool: tool, Args: json.RawMessage(args)})
	must(u.tb, err)
	return reply.OK
}

func TestWorkflowsAreSteeredFromTheWindow(t *testing.T) {
	u := newUser(t).trusting()
	u.window.open(automationPage)
	u.sees("None yet")
	u.callWith("workflow_start", `{"hold": true, `+twoWrites+`}`)
	u.sees("0 of 2 steps")
	u.press("Cancel")
	u.sees("It was cancelled")

	u.callWith("workflow_start", `{"hold": true, `+twoWrites+`}`)
	u.press("Go on")
	u.sees("2 of 2 steps")
	u.window.showSteps(get(u, (*control.Client).Workflows)[0].ID)
	u.sees("second  ·  write_file")
	if u.read("b.txt") != "b" {
		t.Fatal("the workflow did not run")
	}
	u.press("Roll back")
	u.sees("Its changes were taken back")
	if u.read("a.txt")+u.read("b.txt") != "" {
		t.Fatal("the files are still there")
	}
}

func TestRulesAreDeletedFromTheWindow(t *testing.T) {
	u := newUser(t).trusting()
	u.window.open(automationPage)
	added := make(chan bool, 1)
	go func() {
		added <- u.callWith("automation_create",
			`{"name": "nightly", "trigger": {"type": "schedule", "cron": "0 3 29 2 *"}, `+twoWrites+`}`)
	}()
	var waiting []control.Approval
	u.await("the user is asked", func() bool {
		waiting = get(u, (*control.Client).Approvals)
		return len(waiting) == 1
	})
	must(t, u.link.Client.Answer(u.link.Ctx, waiting[0].ID, control.Answer{Choice: control.AllowOnce}))
	if !<-added {
		t.Fatal("the rule was not added")
	}
	u.sees("runs “tidy” on the schedule 0 3 29 2 *")
	u.press("Delete")
	u.press("Delete the rule")
	u.await("the rule has gone", func() bool { return len(get(u, (*control.Client).Rules)) == 0 })
}
