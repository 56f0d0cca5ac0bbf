package tool

import (
	"cmp"
	"fmt"

	"deskhand/server/control"
)

// EffectKind names a row of the table below. Grants and workflows store these names.
type EffectKind string

// KindRow is all that Deskhand knows of a kind of effect.
type KindRow struct {
	Rule
	Target TargetType
	// Verb is for a workflow's list of effects: "see", as in "see the screen".
	Verb string
	// Grant completes "The client may …" before the target. Without it, the
	// user can allow the effect only once.
	Grant string
	// GrantBelow replaces Grant where the grant covers all of a folder.
	GrantBelow string
	// AlsoGrants are the kinds that a grant of this one covers too.
	AlsoGrants []EffectKind
	// OnlyChangesFiles says that the plan's file changes are all that it does,
	// so that the disk shows after a crash whether it ran.
	OnlyChangesFiles bool
	// OnlyWhenRun marks a read that a command makes, and so a dry run does not.
	OnlyWhenRun bool
	// Stays names the effect in a task's list of what no rewind takes back, if it belongs there.
	Stays string
}

// TargetType says what an effect's Target is.
type TargetType int

// The types of target.
const (
	// Words are for the user, and no path. Effect.Thing says what they stand for.
	Words TargetType = iota
	// File is a path that is read or changed. The policy takes a stricter rule
	// than the row's if it lies outside the workspaces, or is sensitive.
	File
	// WorkingFolder is the path of the folder that something runs in.
	WorkingFolder
	// FolderOrWords is File if Effect.Folder is set, and otherwise Words.
	FolderOrWords
)

// The table. To add a kind of effect, add its row here and to docs/approvals.md.
var (
	// Inspect reads system figures, the client's own records, or an approved read-only upstream tool.
	Inspect = kind("inspect", KindRow{
		Rule: Rule{control.Read, Harmless, "reads system figures"},
		Verb: "look at",
	})
	// ReadPath comes from Call.Path and from a plan's changes.
	ReadPath = kind("read", KindRow{
		Rule:       Rule{control.Read, Harmless, "reads a workspace"},
		Target:     File,
		Verb:       "read",
		Grant:      "read",
		GrantBelow: "read files in",
	})
	// ReadSecret reads a secret that is not a file, such as environment values.
	ReadSecret = kind("read_secret", KindRow{
		Rule:  Rule{control.Read, PrivateRead, "reads something that may hold secrets"},
		Verb:  "read",
		Grant: "read",
	})
	// See looks at a screen, an app or the clipboard, or visits an origin.
	See = kind("see", KindRow{
		Rule:  Rule{control.Read, PrivateRead, "sees your screen, an app or a site"},
		Verb:  "see",
		Grant: "see",
	})
	// ChangePath comes from a plan's changes.
	ChangePath = kind("change", KindRow{
		Rule:       changesWorkspace,
		Target:     File,
		Verb:       "change",
		Grant:      "read and change",
		GrantBelow: "read and change files in",
		AlsoGrants: []EffectKind{ReadPath, Manage},
	})
	// DeletePath comes from a plan's changes.
	DeletePath = kind("delete", KindRow{
		Rule:       Rule{control.Destructive, RiskyChange, "deletes files"},
		Target:     File,
		Verb:       "delete",
		Grant:      "delete",
		GrantBelow: "delete files in",
	})
	// DeleteInGit drops a stash, or commits that no other ref leads to. Its target is the work tree.
	DeleteInGit = kind("delete_git", KindRow{
		Rule:   Rule{control.Destructive, RiskyChange, "drops a stash, or commits that no other branch has"},
		Target: WorkingFolder,
		Verb:   "drop commits or stashes in",
		Grant:  "drop commits and stashes in",
	})
	// Manage stages, branches, commits or keeps notes in a folder, or cancels the client's own job.
	Manage = kind("manage", KindRow{
		Rule:       changesWorkspace,
		Target:     FolderOrWords,
		Verb:       "manage",
		Grant:      "manage",
		GrantBelow: "stage, branch, commit and keep notes in",
	})
	// WriteClipboard has the target Clipboard.
	WriteClipboard = kind("write_clipboard", KindRow{
		Rule:  Rule{control.Write, RiskyChange, "writes to your clipboard"},
		Verb:  "write to",
		Grant: "write to",
		Stays: "a write to the clipboard",
	})
	// UndoCommand restores what changed while a command ran.
	UndoCommand = kind("undo_command", KindRow{
		Rule: Rule{
			control.Destructive, RiskyChange,
			"restores files that changed while a command ran, perhaps by your own hand",
		},
		Target:           WorkingFolder,
		Verb:             "undo what a command did to",
		Grant:            "undo what commands did to",
		GrantBelow:       "undo what commands did to files in",
		OnlyChangesFiles: true,
	})
	// UndoGit moves a repository's refs, index or stash back.
	UndoGit = kind("undo_git", KindRow{
		Rule:             Rule{control.Destructive, RiskyChange, "moves Git's branches, index or stash back"},
		Target:           WorkingFolder,
		Verb:             "take back what was done in Git in",
		Grant:            "take back what was done in Git in",
		OnlyChangesFiles: true,
	})
	// Irreversible cannot be undone, as killing a process cannot.
	Irreversible = kind("irreversible", KindRow{
		Rule:  Rule{control.Destructive, RiskyChange, "does something that cannot be undone"},
		Verb:  "change for good",
		Stays: "a change that cannot be undone",
	})
	// RunCommand has a Command, by which it is granted.
	RunCommand = kind("run", KindRow{
		Rule:   Rule{control.Destructive, RiskyChange, "runs a command with your full rights"},
		Target: WorkingFolder,
		Verb:   "run",
		Grant:  "run",
	})
	// RunSandboxed has a Command, which runs within the walls of the policy.
	RunSandboxed = kind("run_sandboxed", KindRow{
		Rule:   Rule{control.Destructive, UndoableChange, "runs a command in the sandbox"},
		Target: WorkingFolder,
		Verb:   "run in the sandbox",
	})
	// RunLanguageServer starts one in the sandbox, where the workspace is read-only to it.
	RunLanguageServer = kind("run_language_server", KindRow{
		Rule:   Rule{control.Destructive, UndoableChange, "runs a language server in the sandbox"},
		Target: WorkingFolder,
		Verb:   "run a sandboxed language server in",
		Grant:  "run sandboxed language servers in",
	})
	// SeeSandboxed takes the place of See, in auto mode, for a page of the client's own sandbox.
	SeeSandboxed = kind("see_sandboxed", KindRow{
		Rule: Rule{control.Read, Harmless, "sees a page that its own sandbox serves"},
		Verb: "see the sandboxed",
	})
	// InputSandboxed likewise takes the place of SendInput.
	InputSandboxed = kind("input_sandboxed", KindRow{
		Rule:  Rule{control.Destructive, UndoableChange, "sends input to a page that its own sandbox serves"},
		Verb:  "send input to the sandboxed",
		Stays: "input to an app or a page",
	})
	// WriteWithoutUndo lets sandboxed commands write where a checkpoint cannot keep everything.
	WriteWithoutUndo = kind("write_without_undo", KindRow{
		Rule:   Rule{control.Write, RiskyChange, "lets a command make changes that cannot all be undone"},
		Target: WorkingFolder,
		Verb:   "write without a full undo in",
		Grant:  "have sandboxed commands write without a full undo in",
	})
	// ReadCommitted lets sandboxed commands see the secrets that its target lists, which Git would show them anyway.
	ReadCommitted = kind("read_committed", KindRow{
		Rule:  Rule{control.Read, PrivateRead, "lets a command read secrets that are committed to a repository"},
		Verb:  "read",
		Grant: "have sandboxed commands read",

		OnlyWhenRun: true,
	})
	// Connect lets a sandboxed command reach a host.
	Connect = kind("connect", KindRow{
		Rule:  Rule{control.Read, PrivateRead, "connects to a host, and can send it whatever the command can read"},
		Verb:  "connect to",
		Grant: "have sandboxed commands connect to",

		OnlyWhenRun: true,
	})
	// PutBack restores what a sandbox has taken out of a file that runs by itself.
	PutBack = kind("put_back", KindRow{
		Rule: Rule{
			control.Destructive, RiskyChange,
			"puts back what a command wrote into a file that other programs run or obey by themselves",
		},
		Verb:             "put back",
		OnlyChangesFiles: true,
	})
	// RunUnderstood runs a command that only reads. Its reads are effects of their own.
	RunUnderstood = kind("run_understood", KindRow{
		Rule:   Rule{control.Destructive, UndoableChange, "runs a command that only reads"},
		Target: WorkingFolder,
		Verb:   "run",
	})
	// NameSecrets lets understood commands list the secrets of the workspace that is its target.
	NameSecrets = kind("name_secrets", KindRow{
		Rule:   Rule{control.Read, PrivateRead, "shows the names and sizes of secret files, but not what they hold"},
		Target: WorkingFolder,
		Verb:   "list the names of secret files in",
		Grant:  "have commands list the names of secret files in",

		OnlyWhenRun: true,
	})
	// SendInput drives an app or an origin.
	SendInput = kind("input", KindRow{
		Rule:       Rule{control.Destructive, RiskyChange, "sends input to another program"},
		Verb:       "send input to",
		Grant:      "see and send input to",
		AlsoGrants: []EffectKind{See},
		Stays:      "input to an app or a page",
	})
	// CallUpstream runs an upstream tool that does more than read.
	CallUpstream = kind("call", KindRow{
		Rule: Rule{
			control.Destructive, RiskyChange,
			"calls a tool of another server, which may change whatever that server can",
		},
		Verb:  "call",
		Grant: "call",
		Stays: "a write through another server",
	})
	// TerminalInput types into a terminal, a shell or a job.
	TerminalInput = kind("terminal_input", KindRow{
		Rule:  Rule{control.Destructive, RiskyChange, "sends input to a program that may run whatever it is given"},
		Verb:  "type into",
		Stays: "input to a terminal or a job",
	})
	// Extend adds an upstream or a rule, starts a coding agent, or settles an uncertain operation.
	Extend = kind("extend", KindRow{
		Rule: Rule{control.Destructive, UsersDecision, "makes a decision that is always yours"},
		Verb: "have the user decide on",
	})
	// Own touches Deskhand's state, windows, ports or processes.
	Own = kind("own", KindRow{
		Rule: Rule{control.Destructive, Forbidden, "is Deskhand's own, which no tool may touch"},
		Verb: "touch",
	})
)

var changesWorkspace = Rule{control.Write, UndoableChange, "changes a workspace"}

var kinds = map[EffectKind]KindRow{}

// kind adds a row to the table. It panics at one that is incomplete, or whose name is taken.
func kind(name EffectKind, row KindRow) EffectKind {
	if _, taken := kinds[name]; taken || row.Permission == "" || row.Why == "" || row.Verb == "" {
		panic("tool: the kind " + name + " needs a name of its own, a rule and a verb")
	}
	row.GrantBelow = cmp.Or(row.GrantBelow, row.Grant)
	kinds[name] = row
	return name
}

// Row gives the kind's row. A name that is not in the table is Forbidden.
func (k EffectKind) Row() KindRow {
	if row, known := kinds[k]; known {
		return row
	}
	why := fmt.Sprintf("would have an effect of the unknown kind %q", k)
	return KindRow{Rule: Rule{control.Destructive, Forbidden, why}}
}
