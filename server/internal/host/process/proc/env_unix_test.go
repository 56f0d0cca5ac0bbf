//go:build unix

package proc

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/testenv"
)

func TestStartedWithABarePathChildrenGetTheLoginEnvironment(t *testing.T) {
	bash := testenv.Need(t, "bash")
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", "/usr/bin:/bin")
	profile := "echo Welcome; read answer\ncase $- in *i*) export PATH=$HOME/bin:$PATH NOTE='two\nlines';; esac\n"
	if err := os.WriteFile(filepath.Join(home, ".bash_profile"), []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	env := merge(OwnEnv(), NewEnv(askShell(bash)))
	if !strings.HasPrefix(env.Get("PATH"), home+"/bin:") || env.Get("NOTE") != "two\nlines" {
		t.Errorf("PATH = %q, NOTE = %q", env.Get("PATH"), env.Get("NOTE"))
	}
	if got := merge(OwnEnv(), NewEnv(askShell("/no/such/shell"))).Get("PATH"); got != "/usr/bin:/bin" {
		t.Errorf("with a broken shell PATH = %q", got)
	}
}
