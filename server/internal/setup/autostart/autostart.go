// Package autostart registers Deskhand to start when its user logs in.
package autostart

import (
	"fmt"
	"os"
	"strings"
	"unicode"

	"deskhand/server/fault"
)

// Set registers this program, with its state in home, or takes it out. What is
// registered is `autostart run`, which starts the app again after a crash.
func Set(on bool, home string) error {
	if !on {
		return unregister()
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	command := []string{program, "autostart", "run"}
	if os.Getenv("DESKHAND_HOME") != "" {
		command = append(command, "--home", home)
	}
	if line := strings.Join(command, " "); strings.ContainsFunc(line, unicode.IsControl) {
		return fault.Errorf(fault.InvalidArgument, "a login entry cannot hold the control character in %q", line)
	}
	if err := register(command); err != nil {
		return fmt.Errorf("cannot register to start at login: %w", err)
	}
	return nil
}
