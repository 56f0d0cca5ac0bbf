package tasks_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"deskhand/server/control"
)

// In a script, FILE, OTHER and BRANCH stand for names, and TEXT for what is new each time.
var scripts = []string{
	`echo TEXT >>FILE`, `mkdir -p d; echo TEXT >FILE`, `rm -f FILE`, `mv FILE OTHER`, `chmod +x FILE`, `rm -rf d`,
	`git add -A`, `git add FILE`, `git add -N .`, `git rm -q --cached FILE`, `git mv FILE OTHER`, `git status`,
	`git commit -qm TEXT`, `echo TEXT >>FILE; git add -A; git commit -qm TEXT`, `git commit -q --amend -m TEXT`,
	`git reset -q --hard HEAD~`, `git reset -q --hard`, `git reset -q --soft HEAD~`, `git clean -qfd`,
	`git switch -qc BRANCH`, `git switch -q BRANCH`, `git switch -q --detach`, `git branch BRANCH`,
	`git branch -qD BRANCH`, `git branch -m BRANCH`, `git tag -f v1`, `git tag -a -m TEXT v2`, `git tag -d v1 v2`,
	`git stash -q`, `echo TEXT >>FILE; git stash -qu`, `git stash pop -q`, `git stash drop -q`, `git stash clear`,
	`git merge -q --no-edit BRANCH`, `git merge --abort`, `git rebase -q BRANCH`, `git rebase --abort`,
	`git cherry-pick BRANCH`, `git revert --no-edit HEAD`, `git config user.note TEXT`,
	`git pack-refs --all`, `git reflog expire --expire=now --all; git gc -q --prune=now`,
	`cd ..; rm -rf repo`, `rm -rf .git`, `git init -q -b main`, `cd ..; mv repo moved`, `cd ..; mv moved repo`,
	`git clone -q . inner`, `rm -rf inner`,
}

// act makes one call, which may well fail where it lands. It gives its operation, or "".
func (f fixture) act(t *rapid.T, folder string, turn int) string {
	files := rapid.SampledFrom([]string{"a.txt", "b.txt", "c.txt", "d/e.txt", "d"})
	file, other := files.Draw(t, "file"), files.Draw(t, "other")
	branch := rapid.SampledFrom([]string{"main", "side", "side/x", "new"}).Draw(t, "branch")
	text := fmt.Sprint("turn", turn)
	repo := folder + "/repo"
	calls := map[string]args{
		"write_file":        {"path": repo + "/" + file, "content": text + "\n", "mode": "append"},
		"replace_exact":     {"path": repo + "/" + file, "old": "5", "new": "five"},
		"move_file":         {"source": repo + "/" + file, "destination": repo + "/" + other, "overwrite": true},
		"delete_file":       {"path": repo + "/" + file, "recursive": true},
		"git_stage":         {"path": repo, "paths": []string{"."}},
		"git_commit":        {"path": repo, "message": text, "all": true},
		"git_create_branch": {"path": repo, "name": branch, "switch": true},
	}
	if rapid.IntRange(0, 3).Draw(t, "by") == 0 {
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(calls))).Draw(t, "tool")
		return f.Call(name, calls[name]).Field("operation_id")
	}
	script := scripts[rapid.Uint64().Draw(t, "script")*2654435761%uint64(len(scripts))] // evenly, unlike a range
	script = strings.NewReplacer("FILE", file, "OTHER", other, "BRANCH", branch, "TEXT", text).Replace(script)
	t.Log(script)
	command := "mkdir -p repo; cd repo; " + script + "; rmdir ../repo 2>/dev/null"
	return f.Call("run_shell", args{"command": command, "cwd": folder, "shell": "sh"}).Field("operation_id")
}

const startingPoint = `
	git init -q -b main repo; cd repo
	seq 1 9 >a.txt; echo b >b.txt; git add .; git commit -qm first; git tag v1
	git switch -qc side; echo side >>a.txt; git commit -qam side; git switch -q main
	echo main >>a.txt; git commit -qam second
	echo stashed >>b.txt; git stash -q
	echo staged >c.txt; git add c.txt; echo unstaged >>c.txt; mkdir d; echo untracked >d/e.txt`

func TestAnySequenceIsRewoundToAnyPointExactly(t *testing.T) {
	top := start(t)
	var round int
	rapid.Check(t, func(t *rapid.T) {
		f := fixture{top.Fixture, t}
		round++
		folder := f.Path(fmt.Sprint("round", round))
		f.user("rm -rf round*; mkdir " + folder + "; cd " + folder + startingPoint)
		f.OK("begin_task", args{"title": folder})
		states := map[string]string{"": f.state()}
		points := []string{""}
		for turn := range rapid.IntRange(3, 14).Draw(t, "turns") {
			id := f.act(t, folder, turn)
			if turn > 1 && rapid.IntRange(0, 3).Draw(t, "rewinds") == 0 {
				to := rapid.SampledFrom(points).Draw(t, "to")
				rewind := f.rewind(control.RewindRequest{To: to})
				t.Logf("rewound to point %d: %+v", slices.Index(points, to), rewind)
				f.wantState(states[to])
				id = rewind.OperationID
			}
			if id != "" {
				points = append(points, id)
				states[id] = f.state()
			}
		}
		last := f.state()
		rewind := f.rewind(control.RewindRequest{})
		t.Logf("rewound to the start: %+v", rewind)
		f.wantState(states[""])
		if review := f.latest(); len(review.Files) > 0 || review.CommitCount > 0 {
			t.Fatalf("the rewound task still shows %+v and %+v", review.Files, review.Repositories)
		}
		if rewind.OperationID != "" {
			_, err := f.Operator.Undo(t.Context(), control.UndoRequest{OperationID: rewind.OperationID})
			f.must(err)
			f.wantState(last)
		}
	})
}
