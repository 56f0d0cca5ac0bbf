package reversal

import (
	"maps"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/journal"
)

// leaveRule tells which changes undo leaves alone.
type leaveRule struct {
	displaced map[string]bool // the paths at which something has to come back
	chosen    bool
}

func newLeaveRule(changes []fschange.Change, chosen bool) leaveRule {
	s := leaveRule{displaced: map[string]bool{}, chosen: chosen}
	for _, change := range changes {
		if change.Before.Kind != fschange.Absent {
			s.displaced[change.Path] = true
		}
	}
	return s
}

var whyLeft = map[fschange.Doubt]string{
	fschange.Late:     "perhaps changed by you, after the command had stopped",
	fschange.Anothers: "perhaps the work of another task's command",
	fschange.Older:    "older than the command, and perhaps the only copy",
	fschange.Remnant:  "perhaps all that is left of a deleted file that has no copy",
	fschange.Holder:   "holding something that is left, such as .git or an older file",
}

func (s leaveRule) leaves(change fschange.Change) bool {
	switch change.Doubt {
	case fschange.Late, fschange.Anothers:
		return !s.chosen
	case fschange.Older, fschange.Remnant, fschange.Holder:
		return !s.displaced[change.Path]
	default:
		return false
	}
}

// withoutLeft returns the changes that undo takes back, and says why it leaves the others.
func withoutLeft(changes []fschange.Change) (taken []fschange.Change, notes []string) {
	s := newLeaveRule(changes, true) // a late one is held later, together with the rest of its file's changes
	left := map[fschange.Doubt][]string{}
	for _, change := range changes {
		if s.leaves(change) {
			left[change.Doubt] = append(left[change.Doubt], change.Path)
		} else {
			taken = append(taken, change)
		}
	}
	for _, doubt := range slices.Sorted(maps.Keys(left)) {
		notes = append(notes, "Left alone, as "+whyLeft[doubt]+": "+fschange.List(slices.Compact(left[doubt]))+".")
	}
	return taken, notes
}

// liveDatabases finds the SQLite files that changed with their logs, and those logs.
func liveDatabases(changes []fschange.Change) map[string]bool {
	files := map[string]bool{}
	for _, change := range changes {
		for _, suffix := range []string{"-wal", "-shm", "-journal"} {
			if database, isLog := strings.CutSuffix(change.Path, suffix); isLog {
				files[change.Path], files[database] = true, true
			}
		}
	}
	return files
}

// Foresee says what undoing each change of a step will do, if nothing has changed since.
// With chosen, someone picks them, so the late ones count too.
func Foresee(step journal.Step, chosen bool) []control.ChangedFile {
	changes := step.FileChanges()
	s := newLeaveRule(changes, chosen)
	files := make([]control.ChangedFile, 0, len(changes))
	for _, change := range changes {
		file := wordUndo(change.Inverse())
		file.Path = change.Path
		file.Change = change.Line()
		file.Late = change.IsUnsure()
		switch {
		case s.leaves(change):
			file.Undo, file.UndoLine = control.UndoLeaves, "leave "+change.Path+" ("+whyLeft[change.Doubt]+")"
		case !change.Restorable():
			file.Undo, file.UndoLine = control.UndoLeaves, "leave "+change.Path+" (Deskhand has no copy)"
		case change.Doubt == fschange.Older && file.Undo == control.UndoDeletes:
			file.Undo, file.UndoLine = control.UndoLeaves, "rename "+change.Path+" ("+whyLeft[change.Doubt]+")"
		}
		files = append(files, file)
	}
	for _, change := range step.Git {
		file := repositoryRow(PathOfRepository(change), "")
		if change.Late && !chosen {
			file = leave(file, unsure)
		}
		file.Late, file.Details = change.Late, change.Lines()
		files = append(files, file)
	}
	return files
}

// wordUndo words one change that an undo makes.
func wordUndo(back fschange.Change) control.ChangedFile {
	file := control.ChangedFile{
		Undo:   control.UndoRestores,
		Folder: back.Before.Kind == fschange.Dir || back.After.Kind == fschange.Dir,
	}
	if back.From != "" {
		file.Undo = control.UndoMovesBack
	} else if back.Removes() {
		file.Undo = control.UndoDeletes
	}
	_, paths, _ := strings.Cut(back.Line(), " ")
	file.UndoLine = string(file.Undo) + " " + paths
	return file
}
