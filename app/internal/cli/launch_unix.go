//go:build unix

package cli

import (
	"os"
	"slices"
	"strconv"
	"strings"
)

func appProgram() (string, error) { return os.Executable() }

// desktopEnv finds the display in the parent's environment. MCP clients strip
// it from the bridge's, and without it the app could show no pop-up.
func desktopEnv() []string {
	wanted := []string{
		"DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_CURRENT_DESKTOP",
		"XDG_SESSION_TYPE", "LANG",
	}
	parent, _ := os.ReadFile("/proc/" + strconv.Itoa(os.Getppid()) + "/environ") // macOS has none, and needs none
	return slices.DeleteFunc(strings.Split(string(parent), "\x00"), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(wanted, name)
	})
}
