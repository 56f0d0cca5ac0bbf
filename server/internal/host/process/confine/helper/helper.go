// Package helper is the two processes that stand between a confined program and whoever started it.
//
// The starter stays outside, and exits as the program does. It makes or joins the namespaces, and starts the
// warden: process 1 inside, which builds the root, runs the program and stays until all of its processes have gone.
//
// Every command pays for two starts of Deskhand, so they run from this package's init, before most other packages
// have had theirs. Keep its imports few: net alone would put it behind two hundred of them.
package helper

import (
	"encoding/json"
	"os"
	"strings"
)

// Argument starts this program as a helper. The confined program's own arguments follow it.
const Argument = "--deskhand-confine"

const (
	planVariable = "DESKHAND_CONFINE"
	// envPrefix disarms the program's variables, so that an LD_PRELOAD cannot act on a helper.
	envPrefix = "CONFINED_"
)

// Plan is what the helpers are to do.
type Plan struct {
	// Program is empty for a trial, which only builds the root.
	Program  string
	Dir      string
	Terminal bool

	// Door is the socket of the namespaces to join. Their owner gives the View for the Ticket.
	Door, Ticket string

	// Without a Door the namespaces are new, and these apply.
	View View
	// Ports of the loopback inside lead to the same ports outside.
	Ports         []uint16
	SharesNetwork bool

	// IsWarden is set once the namespaces are there.
	IsWarden bool
}

// Access is what a program may do with a Place. If a path has two, the later constant wins.
type Access int

// The kinds of access.
const (
	// Way is a folder that shows which names it holds, as those that lead to other places do, and nothing else.
	Way Access = iota
	// Scratch is an empty folder in memory.
	Scratch
	// Link is a symbolic link to Source.
	Link
	Read
	// Device can be read and written, and its mode cannot be changed.
	Device
	Write
	// Copy is a read-only file that holds Content.
	Copy
	// Hidden is there, and cannot be opened. Places inside it still show.
	Hidden
)

// Place is a path that a program sees, or is kept from seeing.
type Place struct {
	// Path holds no link. Nor does Source, which is what shows there if that is something else.
	Path    string
	Source  string `json:",omitempty"`
	Access  Access
	Content []byte `json:",omitempty"`
	// Optional leaves the place out if it is missing.
	Optional bool `json:",omitempty"`
	// IsPrivate marks a folder whose own entries stand in for the user's, as a private /tmp does.
	IsPrivate bool `json:",omitempty"`
	// PinnedIn is a folder above it. Nothing between the two can be renamed, which would shake off its protection.
	PinnedIn string `json:",omitempty"`
}

// View is all the files that a program sees.
type View struct {
	Places []Place
	// ShowsWalls makes what is left out unreadable, where it would otherwise be missing.
	ShowsWalls bool
}

// Env is a helper's environment, which carries the plan and the program's own.
func (p Plan) Env(programs []string) ([]string, error) {
	text, err := json.Marshal(p)
	env := []string{planVariable + "=" + string(text), "GOMAXPROCS=2", "GOGC=off", "GOMEMLIMIT=64MiB"}
	for _, entry := range programs {
		env = append(env, envPrefix+entry)
	}
	return env, err
}

// programEnv is the environment that Env was given.
func programEnv() (env []string) {
	for _, entry := range os.Environ() {
		if own, found := strings.CutPrefix(entry, envPrefix); found {
			env = append(env, own)
		}
	}
	return env
}
