package cli

import (
	"os"
	"path/filepath"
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
