package reversal

import (
	"cmp"
	"path/filepath"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
)

var reasons = map[hold]struct {
	left  control.LeftBecause
	words string
}{
	otherCheckout: {control.LeftUnsure, "someone else has since switched or used its work tree"},
	anothers:      {control.LeftUnsure, "it changed while a command ran, but seems part of other work"},
	unsure:        {control.LeftUnsure, "it changed during a job or after a crash, so perhaps by you"},
	busy:          {control.LeftInUse, "git ignores it, and another program has gone on writing to it"},
	expired:       {control.LeftExpired, "its earlier content is no longer kept"},
	conflicting:   {control.LeftInConflict, "later work conflicts: same lines changed, or file moved or gone"},
}

// leave makes a row say that its path is left, and why.
func leave(file control.ChangedFile, why hold) control.ChangedFile {
	if reason, isLeft := reasons[why]; isLeft {
		file.Undo, file.Left, file.Why, file.Merged = control.UndoLeaves, reason.left, reason.words, false
		file.UndoLine = "leave " + file.Path + " (" + reason.words + ")"
	}
	return file
}

// describe words the places that change, or would. It leaves out what lies in git folders, where it can.
func (r *reverser) describe(all places) (files []control.ChangedFile) {
	isListed := map[string]bool{}
	for _, p := range all.withInner() {
		if p.changes && !p.isActive() {
			r.notePartial(p)
		}
		isPartOfRepository := p.wholeRepository != nil && p.wholeRepository != p
		if !p.changes || !p.whole().isChosen || isPartOfRepository {
			continue
		}
		for _, file := range p.describe() {
			if gitdir.IsInside(file.Path) || p.leaving.isGitsOwn() || p.arriving.isGitsOwn() {
				file = r.asRepository(p, file)
			}
			file.Repository = file.Repository || file.Folder && filepath.Base(file.Path) == ".git"
			key := file.Path + "\x00" + string(file.Left)
			if !file.Repository || !isListed[key] {
				files = append(files, file)
			}
			isListed[key] = true
		}
	}
	return files
}

func (r *reverser) notePartial(p *place) {
	for _, n := range []*node{p.leaving, p.arriving} {
		if n == nil {
			continue
		}
		for _, id := range n.operations {
			r.partial[id] = true
		}
	}
}

func (p *place) describe() (files []control.ChangedFile) {
	wanted := p.wanted()
	var changes []fschange.Change
	if p.disk.Kind != fschange.Absent && p.to == nil && (p.from != nil || wanted.state.Kind == fschange.Absent) {
		changes = append(changes, fschange.Change{Path: p.diskPath, Before: p.disk})
	}
	switch {
	case p.from != nil:
		changes = append(changes, fschange.Change{Path: p.path, From: p.from.diskPath, After: wanted.state})
	case wanted.state.Kind != fschange.Absent && p.to != nil:
		changes = append(changes, fschange.Change{Path: p.path, After: wanted.state})
	case wanted.state.Kind != fschange.Absent:
		changes = append(changes, fschange.Change{Path: p.path, Before: p.disk, After: wanted.state})
	}
	for _, back := range changes {
		file := wordUndo(back)
		if back.After.Kind != fschange.Absent && back.After.Kind != fschange.Dir { // it may replace a folder
			file.Folder, file.UndoLine = false, strings.TrimSuffix(file.UndoLine, string(filepath.Separator))
		}
		file.Path, file.Change = cmp.Or(back.From, back.Path), back.Inverse().Line()
		if wanted.isMerge && file.Undo == control.UndoRestores {
			file.Merged = true
			file.UndoLine += " (later edits to other lines stay)"
		}
		file = leave(file, p.whole().hold)
		file.OperationID = p.firstOperation()
		files = append(files, file)
	}
	return files
}

// firstOperation is the oldest that changed what is to be at the path, or else what is there.
func (p *place) firstOperation() string {
	for _, n := range []*node{p.arriving, p.leaving} {
		if n != nil && len(n.operations) > 0 {
			return n.operations[len(n.operations)-1]
		}
	}
	return ""
}

// asRepository makes a file in a git folder stand for its repository. One that conflicts is named itself.
func (r *reverser) asRepository(p *place, file control.ChangedFile) control.ChangedFile {
	if file.Left == control.LeftInConflict || file.Left == control.LeftExpired {
		return file
	}
	path := gitdir.FolderAbove(file.Path)
	operationID := file.OperationID
	var innermost string
	for _, kept := range r.kept {
		if kept.staysWhole() && fspath.Within(kept.dir, p.diskPath) && len(kept.dir) > len(innermost) {
			innermost = kept.dir
			path, operationID = filepath.Join(kept.root, ".git"), kept.operationID
		}
	}
	return leave(repositoryRow(path, operationID), p.whole().hold)
}

func repositoryRow(path, operationID string) control.ChangedFile {
	root := filepath.Dir(path)
	return control.ChangedFile{
		Path: path, Repository: true, OperationID: operationID, Change: "change Git's state in " + root,
		Undo: control.UndoRestores, UndoLine: "restore Git's state in " + root,
	}
}
