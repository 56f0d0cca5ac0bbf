// Package folder finds, makes and locks the folder that holds a user's state.
// Other packages call that folder the home.
package folder

import (
	"os"
	"path/filepath"
	"runtime"

	"deskhand/server/internal/host/fs/fspath"
)

// Default returns the folder of this user's state: DESKHAND_HOME, else the
// platform's usual place.
func Default() (string, error) {
	home := os.Getenv("DESKHAND_HOME")
	switch {
	case home != "":
	case runtime.GOOS == "windows" && os.Getenv("LOCALAPPDATA") != "":
		home = filepath.Join(os.Getenv("LOCALAPPDATA"), "Deskhand")
	case runtime.GOOS == "windows":
		home = "~/AppData/Local/Deskhand"
	case runtime.GOOS == "darwin":
		home = "~/Library/Application Support/Deskhand"
	default:
		// Not XDG_STATE_HOME: clients start the bridge without such variables,
		// and it must find the same Deskhand.
		home = "~/.local/state/deskhand"
	}
	return fspath.ResolveTyped(home)
}

// LogDir is where the logs and crash reports of a home are.
func LogDir(home string) string { return filepath.Join(home, "logs") }

// TunnelLogDir is where the log of the tunnel's client is.
func TunnelLogDir(home string) string { return filepath.Join(LogDir(home), "tunnel") }
