//go:build unix

package app

import (
	"os"
	"syscall"
)

// relaunch replaces this process, which keeps its id for whoever supervises it.
func relaunch() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(program, os.Args, os.Environ())
}
