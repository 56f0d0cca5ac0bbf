package command

import (
	"fmt"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/run/shells"
)

// exactly is the effect of running a command outside, as a stored workflow or a grant of its text names it.
func exactly(t typed) tool.Effect {
	granted := &tool.Command{Text: t.run.Text, Context: t.runner + t.run.Program, Parts: t.run.Parts}
	if len(t.given) > 0 || t.Stdin != "" { // hashed, because a grant is stored and these may be secret
		granted.Context += " " + fschange.Hash(fmt.Appendf(nil, "%q %q", t.given, t.Stdin))
		granted.Parts = nil
	}
	return tool.Effect{Kind: tool.RunCommand, Target: t.place.Dir, Folder: true, Command: granted}
}

// planOutside gives the effects of a command that runs in no sandbox.
func planOutside(_ tool.Call, d *draft, t typed) error {
	d.plan.Effects = []tool.Effect{exactly(t)}
	if shells.RunsProjectCode(t.run.Text) {
		d.note("It runs the project's own code or scripts, which the agent can edit.")
	}
	return nil
}
