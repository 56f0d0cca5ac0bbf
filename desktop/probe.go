package desktop

import (
	"context"
	"errors"
	"strings"

	"deskhand/server/fault"
)

// Finding is the state of one thing that the desktop tools need.
type Finding struct {
	// Name is "display", "input" or "accessibility".
	Name string
	// Problem is empty if there is none. Fix may be empty too.
	Problem, Fix string
}

// Probe checks what the desktop tools need. It sends no input.
func Probe(ctx context.Context) []Finding {
	sys, err := openSystem()
	if err != nil {
		return []Finding{finding("display", err)}
	}
	defer sys.Close()
	err = sys.Ready()
	if err == nil {
		_, err = sys.Displays()
	}
	findings := []Finding{finding("display", err), finding("input", sys.CanSend())}
	if HasControls {
		findings = append(findings, finding("accessibility", sys.CanRead(ctx)))
	}
	return findings
}

// toUser rewords a hint, which speaks to an agent.
func toUser(hint string) string {
	if rest, ok := strings.CutPrefix(hint, "Ask the user to "); ok {
		return strings.ToUpper(rest[:1]) + strings.ReplaceAll(rest[1:], " their ", " your ")
	}
	return hint
}

func finding(name string, err error) Finding {
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		return Finding{Name: name, Problem: failure.Message, Fix: toUser(failure.Hint)}
	}
	if err != nil {
		return Finding{Name: name, Problem: err.Error()}
	}
	return Finding{Name: name}
}
