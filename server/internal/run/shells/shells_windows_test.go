package shells

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/internal/host/process/proc"
)

func TestPowerShell7IsPreferredAnd51GetsAHint(t *testing.T) {
	place := Place{Dir: t.TempDir(), Env: proc.NewEnv([]string{"PATH=" + t.TempDir(), "ProgramFiles=" + t.TempDir()})}
	old, err := place.Script("", "a && b")
	if err != nil || old.Command.Path != proc.SystemProgram(`WindowsPowerShell\v1.0\powershell.exe`) ||
		!strings.Contains(old.Hint, "5.1 has no &&") {
		t.Errorf("got %+v, %v", old, err)
	}
	pwsh := filepath.Join(place.Env.Get("PATH"), "pwsh.exe")
	if err := os.WriteFile(pwsh, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if current, err := place.Script("", "a && b"); err != nil || current.Command.Path != pwsh || current.Hint != "" {
		t.Errorf("got %+v, %v", current, err)
	}
}
