// Package confine runs a program that may reach only what it was given.
//
// On Linux the program gets namespaces of its own (user, mount, process,
// network, IPC), a root that holds only its runtime and its folders, and a
// Landlock domain over the same. So it sees no other file or Unix socket, no
// other process to signal or read, and no network.
package confine

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/host/process/proc"
)

// Limits is what a confined program may reach, beside its runtime and a /tmp of its own.
type Limits struct {
	// Read and Write are absolute paths of folders or files, which must exist.
	Read, Write []string
	// Hide are folders that look empty even if they lie in one of those. What
	// Read and Write name inside them still shows.
	Hide []string
	// Ports are TCP ports of this computer's loopback.
	Ports []uint16
	// Network shares this computer's whole network, loopback included.
	Network bool
}

// Argument starts this program as the helper that confines another: see Main.
const Argument = "--deskhand-confine"

// planVariable is the helper's only environment variable. The command's own
// environment is inside it, so that an LD_PRELOAD there cannot act before the confinement is in place.
const planVariable = "DESKHAND_CONFINE"

// plan is what the helper is to do. Without a command, it only tests that confinement works.
type plan struct {
	Command proc.Command
	Limits  Limits
	// Runtime is read like Limits.Read, but need not exist.
	Runtime []string
	// Inside is set once the namespaces are there.
	Inside bool
}

// helperCommand starts a helper that carries out the plan.
func (p plan) helperCommand() (proc.Command, error) {
	program, err := os.Executable()
	if err != nil {
		return proc.Command{}, err
	}
	text, err := json.Marshal(p)
	return proc.Command{
		Path: program,
		Args: []string{program, Argument},
		Dir:  "/",
		Env:  []string{planVariable + "=" + string(text)},
	}, err
}

// Wrap returns a command that runs the given one within limits, with the same
// standard streams. Give it an environment from Env. If its Dir is outside the
// limits, it starts in /tmp. The error says why nothing can be confined here.
func Wrap(command proc.Command, limits Limits) (proc.Command, error) {
	if err := Check(limits); err != nil {
		return proc.Command{}, err
	}
	command.Env = proc.NewEnv([]string{"HOME=/tmp", "TMPDIR=/tmp"}).With(command.Env).List()
	return plan{Command: command, Limits: limits, Runtime: runtimeOf(command)}.helperCommand()
}

// Check says why this computer cannot hold a program to such limits, if it cannot.
func Check(limits Limits) error {
	if err := supported(limits); err != nil {
		return fault.Errorf(fault.Unavailable, "a program cannot be confined here: %v", err)
	}
	return nil
}

// Env is the part of an environment that holds no secret and leads to no other program.
func Env(env proc.Env) proc.Env {
	harmless := []string{"PATH", "LANG", "LANGUAGE", "TZ", "PATHEXT", "SYSTEMROOT", "COMSPEC"}
	return proc.NewEnv(slices.DeleteFunc(env.List(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return !slices.Contains(harmless, name) && !strings.HasPrefix(name, "LC_")
	}))
}
