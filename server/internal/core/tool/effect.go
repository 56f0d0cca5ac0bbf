package tool

import "deskhand/server/control"

// Clipboard is the target of effects on it.
const Clipboard = "the clipboard"

// Effect is one thing that a plan does.
type Effect struct {
	Kind EffectKind
	// Target is a resolved path if the kind's row says so, and otherwise words
	// for the user: "the app /usr/bin/gedit". Grants store it.
	Target string
	// Thing is what a Target that is no path stands for, so that deny rules and
	// tokens can bound it.
	Thing Thing
	// Folder says that a path is a folder, so that a grant can cover just it.
	Folder bool
	// HardLinked says that a file is changed in place, under all of its names.
	HardLinked bool
	Command    *Command
}

// OnFile reports whether the effect reads or changes what is at the path in Target.
func (e Effect) OnFile() bool {
	target := e.Kind.Row().Target
	return target == File || target == FolderOrWords && e.Folder
}

// NamesPath reports whether Target is a path.
func (e Effect) NamesPath() bool { return e.OnFile() || e.Kind.Row().Target == WorkingFolder }

// Changes reports whether the effect does more than read.
func (e Effect) Changes() bool { return e.Kind.Row().Permission != control.Read }

// Command is what an effect runs.
type Command struct {
	// Text is the command as the user sees it.
	Text string
	// Context is all else that decides what runs (shell, environment, input),
	// in any stable form. A grant of the exact text is bound to it.
	Context string
	// Class, if set, names what runs where Text depends on how things stand. An
	// approval given beforehand covers the class, in that folder.
	Class string
	// Start is the folder that the client named, if a leading cd has made another
	// the effect's target. The exact text is bound to it.
	Start string
	// Scripts is a hash of the script files that Text runs. An Allow and a grant
	// hold only while it stays the same.
	Scripts string
	// Parts are the simple commands in Text that need a grant. Without any, only
	// the exact text can be granted.
	Parts []CommandPart
}

// CommandPart is one program with its arguments.
type CommandPart struct {
	Executable string   // resolved
	Words      []string // from the program's name on
	// Prefix is how many of the words a grant would fix: 2 for "go test ./...".
	Prefix int
	// Script is a hash of Executable, if that is a script which the agent can edit.
	Script string
}
