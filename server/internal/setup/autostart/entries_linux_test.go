package autostart

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"deskhand/server/testenv"
)

// systemd checks that the program which it reads from the unit exists.
func TestSystemdFindsAProgramInAnAwkwardFolder(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "100%h $HOME é")
	unit := filepath.Join(dir, "deskhand.service")
	for path, content := range map[string]string{
		program: "#!/bin/sh\n",
		unit:    systemdUnit([]string{program, "autostart", "run"}),
	} {
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := exec.Command(testenv.Need(t, "systemd-analyze"), "verify", unit).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}
