package autostart

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

const (
	valueName = "Deskhand" // the uninstaller deletes it too
	runKey    = `Software\Microsoft\Windows\CurrentVersion\Run`
	// approvedKey holds Task Manager's own switch: an odd first byte is off.
	approvedKey = `Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run`
)

// Enabled reports whether Deskhand starts at login.
func Enabled() bool {
	command := read(runKey)
	approval := read(approvedKey)
	return len(command) > 0 && (len(approval) == 0 || approval[0]%2 == 0)
}

// read is empty if there is no value.
func read(path string) []byte {
	key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.QUERY_VALUE)
	if err != nil {
		return nil
	}
	defer key.Close()
	value := make([]byte, 1<<16)
	size, _, _ := key.GetValue(valueName, value)
	return value[:min(size, len(value))]
}

func register(command []string) error {
	windowed := filepath.Join(filepath.Dir(command[0]), "deskhandw.exe") // it opens no console
	if _, err := os.Stat(windowed); err == nil {
		command[0] = windowed
	}
	key, _, err := registry.CreateKey(registry.CURRENT_USER, runKey, registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	return errors.Join(key.SetStringValue(valueName, windows.ComposeCommandLine(command)), remove(approvedKey))
}

func unregister() error { return errors.Join(remove(runKey), remove(approvedKey)) }

func remove(path string) error {
	key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.SET_VALUE)
	if err == nil {
		defer key.Close()
		err = key.DeleteValue(valueName)
	}
	if errors.Is(err, registry.ErrNotExist) {
		return nil
	}
	return err
}
