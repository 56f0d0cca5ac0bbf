package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// OwnMounts reports whether the test runs in a mount namespace of its own. If
// not, it has just run the test again in one, with env added, and nothing is left to do.
func OwnMounts(t *testing.T, env ...string) bool {
	t.Helper()
	const inside = "DESKHAND_TEST_OWN_MOUNTS"
	if os.Getenv(inside) != "" {
		return true
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$") //nolint:gosec // this very test
	cmd.Env = append(append(os.Environ(), env...), inside+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWUSER,
		Unshareflags: syscall.CLONE_NEWNS,
		UidMappings:  []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings:  []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		Missing(t, "a user namespace")
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

// SmallDisk puts a file system of so many bytes on a folder, until the test ends. It needs OwnMounts.
func SmallDisk(t *testing.T, dir string, bytes int) {
	t.Helper()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("mode=700,size=", bytes)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := syscall.Unmount(dir, syscall.MNT_DETACH); err != nil {
			t.Error(err)
		}
	})
}
