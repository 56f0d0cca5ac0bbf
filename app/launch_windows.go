package app

import (
	"os"
	"path/filepath"

	"deskhand/server/offline"
)

// appProgram prefers the build that has no console.
func appProgram() (string, error) {
	program, err := os.Executable()
	windowed := filepath.Join(filepath.Dir(program), "deskhandw.exe")
	if _, statErr := os.Stat(windowed); statErr == nil {
		return windowed, nil
	}
	return program, err
}

func desktopEnv() []string { return nil }

// startAnew launches a successor, which waits for this process's lock.
func startAnew() error {
	program, err := os.Executable()
	if err == nil {
		_, err = offline.Launch(program, os.Args[1:], os.Environ())
	}
	if err == nil {
		os.Exit(1)
	}
	return err
}
