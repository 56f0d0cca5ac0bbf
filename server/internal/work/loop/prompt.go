package loop

import "strings"

// The sandboxes and approval policies, as Codex names them.
const (
	ReadOnly       = "read-only"
	WorkspaceWrite = "workspace-write"
	FullAccess     = "danger-full-access"

	OnRequest = "on-request"
	Never     = "never"
)

// Bounds tells the user what holds a coding agent back.
func Bounds(sandbox string) string {
	const ungated = " Deskhand neither sees nor asks about what it does."
	switch sandbox {
	case FullAccess:
		return "The agent runs with NO sandbox (" + sandbox + "): it can do all that you can." + ungated
	case ReadOnly:
		return "The agent is bounded only by its own sandbox (" + sandbox +
			"): it runs commands, and can read all your files, secrets too." + ungated
	}
	return "The agent is bounded only by its own sandbox (" + sandbox +
		"): it runs commands, changes the project, and can read all your files, secrets too." + ungated
}

// mendingItem is the task when no item is open and the goal is still not met.
const mendingItem = "Mend what the last verification and review found"

const rules = `Work on this one item, and stop when it is done.
Your own account counts for nothing: the item is judged by the files that you change and by the verification commands.
Do not edit the goal file, and do not weaken, skip or remove tests.
Do not commit, push, deploy or read secrets unless the item says so.`

// prompt is the current turn's, and the part of it that comes from the goal file.
// It stands alone, since a thread may be lost.
func (r *run) prompt() (asked, whole string) {
	item := mendingItem
	if at := r.lastTurn().Item; at >= 0 {
		item = r.Work.Goal.Items[at].fullText()
	}
	var text strings.Builder
	for _, section := range [][2]string{
		{"Background", r.Work.Goal.Context},
		{"Your item", item},
		{"Verification commands", strings.Join(r.Work.Commands, "\n")},
		{"What was last found", r.Work.Feedback},
		{"Rules", rules},
	} {
		if section[1] != "" {
			text.WriteString("== " + section[0] + " ==\n" + section[1] + "\n\n")
		}
	}
	return r.Work.Goal.Context + "\n" + item, strings.TrimSpace(text.String())
}
