package tool

import (
	"slices"

	"deskhand/server/control"
	"deskhand/server/internal/host/fs/fspath"
)

// Client is who calls, as its token and the config leave it.
type Client struct {
	Name string
	// User marks the person at the tray or the terminal, who needs no pop-up
	// and may act on every client's operations.
	User        bool
	Permissions []control.Permission
	Mode        control.Mode
	// Profile is the token's, or else the server's. Both must allow a tool.
	Profile, ServerProfile string
	Workspaces             []control.Workspace // resolved
	// Bounds are the folders that the token names, if it does. The client may
	// touch nothing outside them.
	Bounds []string
	// Things are the names that the token lists for a kind of thing. The client
	// may touch no other of that kind. A kind without names is not bounded.
	Things map[ThingKind][]string
}

// MayTouch reports whether a thing is within the token's bounds.
func (c Client) MayTouch(thing Thing) bool {
	names := c.Things[thing.Kind]
	return len(names) == 0 || slices.Contains(names, thing.Name)
}

// Owner is the client whose records this one may see, or "" for everyone's.
func (c Client) Owner() string {
	if c.User {
		return ""
	}
	return c.Name
}

// WorkspaceOf returns the innermost workspace that holds path, if any does.
func WorkspaceOf(workspaces []control.Workspace, path string) control.Workspace {
	var innermost control.Workspace
	for _, workspace := range workspaces {
		if len(workspace.Path) > len(innermost.Path) && fspath.Within(workspace.Path, path) {
			innermost = workspace
		}
	}
	return innermost
}

// Use is what a tool means to do with a path.
type Use int

// The uses. Those named Entry do not follow a final link.
const (
	// Read shows a file's content, or lists or searches a folder.
	Read Use = iota
	// ReadEntry shows facts about the entry itself.
	ReadEntry
	// Edit reads a file in order to change it.
	Edit
	// Write creates or replaces the path without showing what was there.
	Write
	// WriteEntry replaces the entry itself, or puts one there.
	WriteEntry
	// TakeEntry moves or deletes the entry itself, which must be there.
	TakeEntry
	// Locate only needs the path to be there, as a command's folder does.
	Locate
)

// ChangesEntry reports whether the use may move, replace or delete the entry itself.
func (u Use) ChangesEntry() bool { return u == WriteEntry || u == TakeEntry }

// Call is a tool's handle on the gate. It is safe for concurrent use.
type Call interface {
	Client() Client

	// Subcall is the start of a call that this one makes in turn, now or later:
	// it has the same client and limits.
	Subcall() Subcall

	// Path resolves a path as the client typed it and puts its use under
	// policy; every path in a tool's arguments goes through it. If the use is
	// denied, so is the call. If it needs asking, planning goes on, and the
	// gate holds back what the tool learns, errors too, until the user agrees.
	// Open the result with fspath.Open.
	Path(typed string, use Use) (string, error)

	// Listable reports whether a walk may name a resolved path that it found
	// below one given to Path. The walk skips and counts the rest.
	Listable(path string) bool

	// Readable is Listable for showing a file's content, which it looks into.
	Readable(path string) bool

	// Reserve waits for memory, which the call holds until it ends.
	Reserve(bytes int64) error

	// Observe is Path for what is not a file, such as an app's window: it puts
	// looking at it under policy, and the gate holds back what the tool learns.
	Observe(effect Effect) error

	// Require is for an effect that planning itself must have, as starting a
	// language server is. Return its error as it is: the gate then asks the
	// user, with this summary and these notes, and plans again.
	Require(summary string, effect Effect, notes ...string) error

	// Pinned says whether the user has been asked about this call, and gives
	// the Pin of the plan that they were shown.
	Pinned() (pin string, asked bool)

	// WouldAsk lets a plan save work that only its pop-up needs.
	WouldAsk(effect Effect) bool
	// WouldDeny reports whether an effect would be denied. Unlike Observe, it does not deny the call.
	WouldDeny(effect Effect) bool

	// IsApproved reports whether the user has allowed an effect beforehand, with a workflow or a rule.
	IsApproved(effect Effect) bool

	// Progress tells a client that listens what is going on.
	Progress(message string)
}
