package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// OrdinaryUser runs a package's tests again, since root passes checks that users do not.
type OrdinaryUser struct {
	t    *testing.T
	home string
}

const nobody = 65534

// NewOrdinaryUser skips the test unless it runs as root.
func NewOrdinaryUser(t *testing.T) OrdinaryUser {
	t.Helper()
	if os.Getuid() != 0 {
		t.Skip("the other tests have just run as one")
	}
	home, err := os.MkdirTemp("/var/tmp", "user") //nolint:usetesting // users do not keep their projects in /tmp
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	Must(t, os.Chown(home, nobody, nobody))
	return OrdinaryUser{t: t, home: home}
}

// Copy puts a program where that user can run it.
func (u OrdinaryUser) Copy(program string) string {
	u.t.Helper()
	content, err := os.ReadFile(program)
	Must(u.t, err)
	path := filepath.Join(u.home, filepath.Base(program))
	Must(u.t, os.WriteFile(path, content, 0o755))
	return path
}

// RunTests runs those that match a pattern, and gives their verbose output.
func (u OrdinaryUser) RunTests(pattern string, env ...string) string {
	u.t.Helper()
	tests, err := os.Executable()
	Must(u.t, err)
	cmd := exec.Command(u.Copy(tests), "-test.v", "-test.timeout=10m", "-test.run="+pattern)
	cmd.Dir = u.home
	cmd.Env = append([]string{"TMPDIR=" + u.home, "HOME=" + u.home, "CI=" + os.Getenv("CI")}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := cmd.CombinedOutput()
	if err != nil {
		u.t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}
