package tool

// EffectKind is a row of the policy table.
type EffectKind string

// The kinds of effect. The policy sorts those on paths further, by where the
// path lies and what it is. Grants store these names.
const (
	// Inspect reads system figures, the client's own records, or an approved
	// read-only upstream tool.
	Inspect EffectKind = "inspect"
	// ReadPath comes from Call.Path and from a plan's changes.
	ReadPath EffectKind = "read"
	// ReadSecret reads a secret that is not a file, such as environment values.
	ReadSecret EffectKind = "read_secret"
	// See looks at a screen, an app or the clipboard, or visits an origin.
	See EffectKind = "see"

	// ChangePath and DeletePath come from a plan's changes.
	ChangePath EffectKind = "change"
	DeletePath EffectKind = "delete"
	// Manage stages, branches, commits or keeps notes in the Folder that is its
	// target, or cancels the client's own job.
	Manage         EffectKind = "manage"
	WriteClipboard EffectKind = "write_clipboard"

	// UndoCommand restores, in the folder that is its target, what changed
	// while a command ran.
	UndoCommand EffectKind = "undo_command"
	// Irreversible cannot be undone, as killing a process cannot.
	Irreversible EffectKind = "irreversible"
	// RunCommand has a Command.
	RunCommand EffectKind = "run"
	// SendInput drives the app or origin that is its target.
	SendInput EffectKind = "input"
	// CallUpstream runs the upstream tool that is its target, unless that only reads.
	CallUpstream EffectKind = "call"
	// TerminalInput types into a terminal, a shell or a job.
	TerminalInput EffectKind = "terminal_input"

	// Extend adds an upstream or a rule, starts a coding agent, or settles an
	// uncertain operation. It asks in every mode.
	Extend EffectKind = "extend"
	// Own touches Deskhand's state, windows, ports or processes. It is denied.
	Own EffectKind = "own"
)

// Clipboard is the target of effects on it.
const Clipboard = "the clipboard"

// Effect is one thing that a plan does.
type Effect struct {
	Kind EffectKind
	// Target is a resolved path, or names the thing: an app, a process, a job.
	// For RunCommand it is the resolved folder.
	Target string
	// Folder says that a path is a folder, so that a grant can cover just it.
	Folder bool
	// HardLinked says that a file is changed in place, under all of its names.
	HardLinked bool
	Command    *Command
}

// Command is what a RunCommand effect runs.
type Command struct {
	// Text is the command as the user sees it.
	Text string
	// Context is all else that decides what runs (shell, environment, input),
	// in any stable form. A grant of the exact text is bound to it.
	Context string
	// Class, if set, names what runs where Text depends on how things stand. An
	// approval given beforehand covers the class, in that folder.
	Class string
	// Parts are the simple commands in Text. Without any, only the exact text
	// can be granted.
	Parts []CommandPart
}

// CommandPart is one program with its arguments.
type CommandPart struct {
	Executable string   // resolved
	Words      []string // from the program's name on
	// Prefix is how many of the words a grant would fix: 2 for "go test ./...".
	Prefix int
}
