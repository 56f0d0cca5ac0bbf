package connect

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/host/process/proc"
)

// Machine is where the user's apps are.
type Machine struct {
	OS  string // as runtime.GOOS
	Env proc.Env
}

// folder is the one that a variable names, or else the usual one.
func (m Machine) folder(variable string, usual ...string) string {
	return cmp.Or(m.Env.Get(variable), filepath.Join(usual...))
}

func (m Machine) home() string {
	if m.OS == "windows" {
		return m.folder("USERPROFILE", "~")
	}
	return m.folder("HOME", "~")
}

func (m Machine) settings() string {
	switch m.OS {
	case "windows":
		return m.folder("APPDATA", m.home(), "AppData", "Roaming")
	case "darwin":
		return filepath.Join(m.home(), "Library", "Application Support")
	}
	return m.folder("XDG_CONFIG_HOME", m.home(), ".config")
}

// The build from the Microsoft Store sees its own copy of the roaming folder.
func (m Machine) claudeDesktop() string {
	if m.OS == "windows" {
		packages := filepath.Join(m.folder("LOCALAPPDATA", m.home(), "AppData", "Local"), "Packages")
		entries, _ := os.ReadDir(packages) // without it there is no such build
		for _, entry := range entries {
			folder := filepath.Join(packages, entry.Name(), "LocalCache", "Roaming", "Claude")
			if strings.HasPrefix(entry.Name(), "Claude_") && exists(folder) {
				return folder
			}
		}
	}
	return filepath.Join(m.settings(), "Claude")
}

func (m Machine) zed() string {
	switch m.OS {
	case "windows":
		return filepath.Join(m.settings(), "Zed")
	case "darwin":
		return filepath.Join(m.home(), ".config", "zed")
	}
	return filepath.Join(m.settings(), "zed")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// MachineWith is this computer, with those of the caller's variables that say where apps keep their configs.
func MachineWith(env []string) Machine {
	relevant := slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(control.AppVariables, name)
	})
	return Machine{OS: runtime.GOOS, Env: proc.UserEnv().With(relevant)}
}
