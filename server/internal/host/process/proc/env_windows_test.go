package proc

import (
	"strings"
	"testing"
)

func TestStartedWithABarePathChildrenGetTheLoginEnvironment(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("PATHEXT", ".CPL")
	if found, _ := UserEnv().Find("cmd", ""); !strings.EqualFold(found, SystemProgram("cmd.exe")) {
		t.Errorf("cmd is %q", found)
	}
}

func TestNoCommandGetsAConsoleWindow(t *testing.T) {
	const createNoWindow = 0x08000000
	if attributes(Command{}).CreationFlags&createNoWindow == 0 {
		t.Error("a console would flash")
	}
}
