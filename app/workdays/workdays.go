// Package workdays plays two days of a coding agent's work against the built program,
// and counts the pop-ups. A test holds the counts to their targets, and the benchmark prints them.
package workdays

import (
	"context"
	"errors"
	"fmt"
)

// Sandbox is the setting of that name.
type Sandbox string

// The two settings.
const (
	SandboxOn  Sandbox = "on"
	SandboxOff Sandbox = "off"
)

// Day is what one day has cost the user.
type Day struct {
	// PopUps has a line for each, in their order.
	PopUps []string
	AtMost int
}

// Play works in an empty folder. It needs git, npm, python3 and a browser.
// Deskhand is in auto mode and restarts between the days. Its user answers Always allow.
func Play(ctx context.Context, program, folder string, sandbox Sandbox) ([]Day, error) {
	registry, err := serveRegistry()
	if err != nil {
		return nil, err
	}
	defer registry.Close()
	user, err := newUser(ctx, folder, registry.URL)
	if err != nil {
		return nil, err
	}
	var days []Day
	for i, work := range assignments {
		app, err := user.startDeskhand(ctx, program, sandbox)
		if err != nil {
			return nil, err
		}
		agent := &agent{deskhand: app, sandbox: sandbox}
		agent.do(ctx, work, user)
		if err := errors.Join(agent.err, app.quit()); err != nil {
			return nil, fmt.Errorf("on day %d, after the pop-ups %q: %w", i+1, app.popUps, err)
		}
		day := Day{PopUps: app.popUps, AtMost: work.popUpsWithSandbox}
		if sandbox == SandboxOff {
			day.AtMost = work.popUpsWithout + agent.inlineScripts
		}
		days = append(days, day)
	}
	return days, nil
}
