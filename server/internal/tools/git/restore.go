package git

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
)

// The most that one call restores.
const (
	maxRestored      = 500
	maxRestoredBytes = 256 << 20
)

type restoreArgs struct {
	InRepository
	Paths  []string `json:"paths" desc:"Files or folders, without wildcards."`
	Source string   `json:"source,omitempty" desc:"A commit to take them from, such as HEAD. Default: the index."`
}

var restoreTool = declare(tool.Spec{
	Name: "git_restore_file",
	Risk: control.Write,
	Description: "Makes files of the work tree as they are in the index or in a commit, and leaves the index alone. " +
		"undo_operation brings back what it replaced.",
	Keywords: "revert discard checkout changes old version",
	Uses: "discard, throw away, drop my local, uncommitted changes to this file; reset, revert it to the last " +
		"commit, committed version or HEAD; check out again",
}, func(ctx context.Context, r repo, args restoreArgs) (*tool.Plan, error) {
	names, err := r.names(args.Paths...)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fault.Errorf(fault.InvalidArgument, "paths is empty")
	}
	sides, err := r.sides(ctx, diffArgs{Base: args.Source})
	if err != nil {
		return nil, err
	}
	sides = append(sides, "--no-renames", "--ignore-submodules")
	changes, err := r.Changes(ctx, sides, git.Literal(names))
	if err == nil {
		err = r.checkRestorable(ctx, names, changes)
	}
	if err != nil {
		return nil, err
	}
	set, err := r.restore(ctx, changes)
	if err != nil {
		return nil, err
	}
	shown, err := r.compare(ctx, append(sides, "-R"), names, DiffOptions{})
	var lines []string
	for _, change := range set.Changes() {
		if r.call.Readable(change.Path) {
			lines = append(lines, change.Line())
		}
	}
	what := fmt.Sprintf("%s in %s from %s",
		tool.Counted(len(changes), "file", "files"), r.Root, cmp.Or(args.Source, "the index"))
	return &tool.Plan{
		Summary: "Restore " + what,
		Preview: control.Preview{Diff: shown.text},
		Changes: set.Changes(),
		Run:     tool.Reply(&tool.Result{Summary: "Restored " + what, Text: []string{strings.Join(lines, "\n")}}),
	}, err
})

func (r repo) checkRestorable(ctx context.Context, names []string, changes []git.Change) error {
	if len(changes) > maxRestored {
		return fault.Errorf(fault.TooLarge, "%d files differ; the limit is %d", len(changes), maxRestored).
			WithHint("Restore a folder at a time.")
	}
	if i := slices.IndexFunc(changes, func(change git.Change) bool { return change.Status == "U" }); i >= 0 {
		return fault.Errorf(fault.Conflict, "%s is in conflict, so the index has no one version of it",
			r.shown(changes[i].Name)).WithHint("Give source, such as HEAD or MERGE_HEAD.")
	}
	for _, name := range names {
		changed := slices.ContainsFunc(changes, func(change git.Change) bool {
			return name == "." || strings.HasPrefix(change.Name+"/", name+"/")
		})
		if changed {
			continue
		}
		tracked, err := r.Tracks(ctx, git.Literal([]string{name})...)
		if err != nil {
			return err
		}
		if !tracked {
			return fault.Errorf(fault.NotFound, "git does not know %s", r.shown(name))
		}
	}
	return nil
}

// restore plans to give each file the old side of its change.
func (r repo) restore(ctx context.Context, changes []git.Change) (*fschange.Set, error) {
	filters, err := r.FiltersOf(ctx, namesOf(changes))
	if err == nil && len(filters) > 0 {
		err = r.call.Require("Run the filters of "+r.Root+", to restore files",
			r.runEffect(strings.Join(describe(filters), "\n")))
	}
	if err != nil {
		return nil, err
	}
	set := new(fschange.Set)
	total := 0
	for _, change := range changes {
		path, err := r.call.Path(r.Path(change.Name), tool.WriteEntry)
		if err != nil {
			return nil, err
		}
		if !fspath.Same(path, r.Path(change.Name)) {
			return nil, fault.Errorf(fault.Conflict, "a folder of %s has become a link, which leads to %s",
				r.shown(change.Name), path)
		}
		var content []byte
		if change.OldMode != git.ModeAbsent {
			if content, err = r.contentOf(ctx, change, len(filters) > 0); err != nil {
				return nil, err
			}
		}
		total += len(content)
		if total > maxRestoredBytes {
			return nil, fault.Errorf(fault.TooLarge, "the files have over %d MiB", maxRestoredBytes>>20).
				WithHint("Restore fewer at a time.")
		}
		if err := put(ctx, set, path, change.OldMode, content); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func (r repo) contentOf(ctx context.Context, change git.Change, filters bool) ([]byte, error) {
	if change.OldMode == git.ModeLink {
		return r.Read(ctx, "cat-file", "blob", change.OldBlob)
	}
	return r.Checkout(ctx, change.OldBlob, change.Name, filters)
}

func put(ctx context.Context, set *fschange.Set, path, mode string, content []byte) error {
	before, err := set.Observe(path)
	if err != nil {
		return err
	}
	if entries, _ := os.ReadDir(path); before.Kind == fschange.Dir && len(entries) > 0 {
		return fault.Errorf(fault.Conflict, "%s has become a folder, which is not empty", path).
			WithHint("Move or delete it first.")
	}
	// On Windows git keeps a link as a file that holds its target, unless it may make links.
	link := mode == git.ModeLink && (runtime.GOOS != "windows" || before.Kind == fschange.Link)
	if before.Kind != fschange.Absent && (mode == git.ModeAbsent || link || before.Kind != fschange.File) {
		if err := set.Delete(ctx, path, false); err != nil {
			return err
		}
		before = fschange.State{}
	}
	switch {
	case mode == git.ModeAbsent:
		return nil
	case link:
		return set.Add(fschange.Change{Path: path, After: fschange.State{Kind: fschange.Link, Target: string(content)}})
	}
	return set.Write(path, before, content, permissions(before, mode == git.ModeExecutable))
}

// permissions changes only whether a file can be run.
func permissions(before fschange.State, executable bool) fs.FileMode {
	mode := cmp.Or(before.Mode, 0o644)
	switch {
	case runtime.GOOS == "windows" || executable == (mode&0o100 != 0):
		return 0
	case executable:
		return mode | mode&0o444>>2
	}
	return mode &^ 0o111
}
