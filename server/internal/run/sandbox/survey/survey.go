// Package survey knows, from moment to moment, which files in some folders a sandbox must guard.
package survey

import "deskhand/server/internal/core/sensitive"

// Rules is all that decides what is found.
type Rules struct {
	// Workspaces are what anchored deny rules start from.
	Workspaces []string
	// Denied are the user's deny_paths, and Own is Deskhand's own files.
	Denied, Own []string
	Names       sensitive.Names
}

// Kinds says what is special about a path.
type Kinds uint

// The kinds. A path may have several.
const (
	Secret Kinds = 1 << iota
	// Denied is closed whatever the client has been granted.
	Denied
	// Credentials is a tool's settings that hold some, and can be shown without them.
	Credentials
	// Socket is one that a process outside may listen on.
	Socket
	// Linked is a file with hard links elsewhere, or a part of a rebuildable folder that holds some.
	Linked
	// AutoRun is run or obeyed by other programs.
	AutoRun
	// GitFolder holds a repository, and the next three lie in one.
	GitFolder
	Hooks
	GitConfig
	// GitPointer names a git folder that lies elsewhere.
	GitPointer
)

// Has reports whether it is any of some kinds.
func (k Kinds) Has(kinds Kinds) bool { return k&kinds != 0 }

// Finding is a path that needs guarding.
type Finding struct {
	Path  string
	Kinds Kinds
	// Root is the surveyed folder that it lies in.
	Root string
}
