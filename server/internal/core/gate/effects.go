package gate

import (
	"path/filepath"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
)

// effectsOf derives effects from changes. A move or a copy reads every source
// and writes every destination.
func effectsOf(changes []fschange.Change) []tool.Effect {
	var effects []tool.Effect
	add := func(kind tool.EffectKind, path string, folder bool, under []string) {
		effects = append(effects, tool.Effect{Kind: kind, Target: path, Folder: folder})
		for _, name := range under {
			effects = append(effects, tool.Effect{Kind: kind, Target: filepath.Join(path, name)})
		}
	}
	refilled := map[string]bool{}
	for _, change := range changes {
		refilled[fspath.Key(change.Path)] = !change.Removes()
	}
	// A folder that moves have emptied holds nothing to lose.
	left := map[string]bool{}
	for _, change := range changes {
		for dir := filepath.Dir(change.From); change.From != "" && !left[dir]; dir = filepath.Dir(dir) {
			left[dir] = true
		}
	}
	isEmptiedByMove := func(change fschange.Change) bool {
		return change.Before.Kind == fschange.Dir && left[change.Path]
	}
	for _, change := range changes {
		kind := tool.ChangePath
		if change.Trash || change.Removes() && !refilled[fspath.Key(change.Path)] && !isEmptiedByMove(change) {
			kind = tool.DeletePath
		}
		add(kind, change.Path, change.After.Kind == fschange.Dir, change.Under)
		if change.Before.Kind == fschange.File && change.After.Kind == fschange.File {
			effects[len(effects)-1].HardLinked = fspath.LinkCount(change.Path) > 1
		}
		if change.From != "" {
			add(tool.ReadPath, change.From, change.After.Kind == fschange.Dir, change.Under)
			add(tool.ChangePath, change.From, false, change.Under)
		}
		if change.CopyOf != "" {
			add(tool.ReadPath, change.CopyOf, false, nil)
		}
	}
	return effects
}

// requireWorkspaces refuses to make a workspace's folder anew. It may lie on a
// drive that is not connected, and the work would go where nobody looks for it.
func requireWorkspaces(workspaces []control.Workspace, changes []fschange.Change) error {
	for _, change := range changes {
		for _, workspace := range workspaces {
			if change.MakesPlainFolder() && fspath.Same(change.Path, workspace.Path) {
				return fault.Errorf(fault.Unavailable, "the folder of the workspace %s is gone", workspace.Path).
					WithHint("It may have been moved, or its drive may not be connected. Ask the user.")
			}
		}
	}
	return nil
}
