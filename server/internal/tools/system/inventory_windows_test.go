package system

import (
	"testing"

	"golang.org/x/sys/windows/registry"
)

// It only reads, since a test must not write to the user's registry.
func TestInstalledSoftwareIsWhatTheRegistryNames(t *testing.T) {
	all, err := installed(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, program := range all {
		if program.Name == "" {
			t.Errorf("got %+v", program)
		}
	}
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Services`, registry.READ)
	if err != nil {
		t.Fatal(err)
	}
	defer key.Close()
	// A service's key has a DisplayName, as a program's has.
	if found, ok := readProgram(key, "EventLog", 0); !ok || found.Name == "" {
		t.Errorf("got %+v, %t", found, ok)
	}
	if found, ok := readProgram(key, "no such key", 0); ok {
		t.Errorf("got %+v", found)
	}
}
