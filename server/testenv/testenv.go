// Package testenv tells tests what the machine offers, and holds the checks that all of them use.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Need returns the path of a program that the test cannot do without.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return path
}

// Missing skips the test, or fails it in CI, where everything is installed.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing; `make test` installs it", what)
}

// WithOwnTrash keeps what a package's tests throw away out of the user's trash.
func WithOwnTrash(run func() int) int {
	data, err := os.MkdirTemp("", "deskhand-data")
	if err != nil {
		return 1
	}
	if err := os.Setenv("XDG_DATA_HOME", data); err != nil {
		return 1
	}
	defer os.RemoveAll(data)
	return run()
}
