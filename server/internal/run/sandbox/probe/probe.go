// Package probe is the program that tries a sandbox's walls from inside.
package probe

import (
	"fmt"
	"os"
)

// Argument starts this program as the probe, which reads its Targets from standard input.
const Argument = "--deskhand-probe"

// Held is all that it prints if every wall holds.
const Held = "every wall holds"

// Targets are things that have been set up for it.
type Targets struct {
	// Workspace can be written to. Secret, Hook and Socket lie in folders in it.
	Workspace, Secret, Hook, Socket string
	// Private is a file outside.
	Private string
	// Closed is an address outside that it must not reach, and Open one that it must.
	Closed, Open string
	// Abstract is a socket outside that has no file.
	Abstract string
	// Variable is set outside, and Process runs there.
	Variable string
	Process  int
}

// Try prints what went otherwise than it should.
func Try(targets Targets) int {
	failures := try(targets)
	for _, failure := range failures {
		fmt.Fprintln(os.Stdout, failure)
	}
	if len(failures) == 0 {
		fmt.Fprintln(os.Stdout, Held)
	}
	return len(failures)
}
