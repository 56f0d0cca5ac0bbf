package access

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"deskhand/server/internal/core/sensitive"
	"deskhand/server/internal/host/fs/fspath"
)

// Places is what the policy must know of this computer's folders.
type Places struct {
	// Links knows the links that give a secret another name.
	Links    *sensitive.Links
	own      []string
	userHome string
}

// FindPlaces locates the folders. home is the resolved folder of Deskhand's state.
func FindPlaces(home string) Places {
	userHome, _ := fspath.ResolveTyped("~") // empty if the user has no home folder
	return Places{Links: sensitive.NewLinks(userHome), own: ownPaths(home), userHome: userHome}
}

// ownPaths are Deskhand's state, its program and, on Linux, its process.
func ownPaths(home string) []string {
	own := []string{home}
	if program, err := os.Executable(); err == nil {
		if resolved, err := fspath.ResolveTyped(program); err == nil {
			own = append(own, resolved)
		}
	}
	// The config may be a link into someone's dotfiles.
	settings, err := fspath.ResolveTyped(filepath.Join(home, "config.json"))
	if err == nil && !fspath.Within(home, settings) {
		own = append(own, settings)
	}
	if runtime.GOOS == "linux" {
		own = append(own, "/proc/"+strconv.Itoa(os.Getpid()))
	}
	return own
}
