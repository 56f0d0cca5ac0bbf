package awake

import (
	"os"
	"os/exec"
	"strconv"
)

// request starts caffeinate, which also ends if this process does.
func request(string) (cancelRequest func()) {
	cmd := exec.Command("/usr/bin/caffeinate", "-i", "-w", strconv.Itoa(os.Getpid()))
	if err := cmd.Start(); err != nil {
		return nil
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
}
