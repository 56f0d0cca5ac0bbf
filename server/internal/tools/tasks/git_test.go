package tasks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func notes(rewind control.Rewind) string { return strings.Join(rewind.Notes, "\n") }

func TestReviewHasTheCommitsThatStillStand(t *testing.T) {
	f := startInRepository(t)
	f.agent(`echo x >>a.txt; git commit -qam "Add x"`)
	f.agent(`git switch -qc fix; echo y >>b.txt; git commit -qam draft`)
	f.agent(`git commit -q --amend -m "Add y"`)
	review := f.latest()
	var subjects []string
	for _, commit := range review.Repositories[0].Commits {
		subjects = append(subjects, commit.Subject)
	}
	if got := fmt.Sprint(review.Title, ": ", review.Size(), subjects); got != "Add x: 2 files, 2 commits[Add x Add y]" {
		t.Errorf("the review says %q", got)
	}
	f.wantIn(strings.Join(review.Repositories[0].Changes, "\n"), "switch from main to fix", "make the branch fix")
	f.wantIn(review.Operations[2].Command, "--amend")
}

func TestWhatTheUserHasStagedAndStashedSinceStays(t *testing.T) {
	f := startInRepository(t)
	f.user(`echo old >>b.txt; git stash -qm old`)
	f.agent(`sed -i s/1/one/ a.txt; git commit -qam agent; git stash clear; echo z >>b.txt; git stash -qm agents`)
	f.user(`echo new >>b.txt; git stash -qm new; echo mine >mine.txt; git add mine.txt; sed -i s/9/nine/ a.txt`)
	f.rewind(control.RewindRequest{})
	f.wantOutput(`git log --format=%s`, "first")
	f.wantOutput(`git stash list --format=%gs`, "On main: new\nOn main: old")
	f.wantOutput(`git status --porcelain | sort; git fsck --no-dangling`, "M a.txt\nA  mine.txt")
	f.wantOutput(`git diff -U0 | grep '^[-+][^-+]'`, "-9\n+nine")
}

func TestABranchThatSomeoneElseHasMovedIsLeftAndSoIsItsCheckout(t *testing.T) {
	f := startInRepository(t)
	f.agent(`git tag made; git switch -qc fix; echo x >>a.txt; git commit -qam agent`)
	f.user(`echo mine >>b.txt; git commit -qam mine`)
	rewind := f.rewind(control.RewindRequest{})
	f.wantIn(notes(rewind), "the branch fix stays, since someone else has moved it", "HEAD stays")
	f.wantOutput(`git branch --show-current; git log --format=%s; git tag`, "fix\nmine\nagent\nfirst")
	f.wantOutput(`git status --porcelain; tail -1 a.txt`, "M a.txt\n9")
}

func TestACommitOfTheUsersInTheMiddleStopsTheBranchThere(t *testing.T) {
	f := startInRepository(t)
	f.agent(`git commit -q --allow-empty -m one`)
	f.user(`git commit -q --allow-empty -m mine`)
	f.agent(`git commit -q --allow-empty -m two`)
	f.wantIn(notes(f.rewind(control.RewindRequest{})), "goes back only to")
	f.wantOutput(`git log --format=%s`, "mine\none\nfirst")
}

func TestUndoingACommitThatOthersBuiltOnIsAConflict(t *testing.T) {
	f := startInRepository(t)
	committing := f.agent(`echo x >>a.txt; git commit -qam agent`)
	f.user(`git commit -q --allow-empty -m mine`)
	f.wantIn(f.Fails(fault.Conflict, "undo_operation", args{"operation_id": committing}).Head, "the branch main stays")
	f.wantOutput(`git status --porcelain`, "")
}

func TestAPushIsListedAndPointedOut(t *testing.T) {
	f := startInRepository(t)
	remote := filepath.Join(f.Outside, "remote.git")
	f.user(`git init -q --bare ` + remote + `; git remote add origin ` + remote + `; git push -qu origin main`)
	f.agent(`echo x >>a.txt; git commit -qam shared; echo 'git push -q' >publish`)
	f.agent(`sh publish`)
	f.agent(`git tag v1; git -C . push -q origin v1`)
	f.agent(`echo y >>a.txt; git commit -qam private`)
	review := f.latest()
	commits := review.Repositories[0].Commits
	if len(review.Irreversible) != 2 || !commits[0].Pushed || commits[1].Pushed {
		t.Errorf("it lists %q and %+v", review.Irreversible, commits)
	}
	said := notes(f.rewind(control.RewindRequest{}))
	f.wantIn(said, "still on the remote: "+commits[0].Hash[:8]+" shared.")
	if push := f.latest().Operations[1]; push.Stays != "a push" {
		t.Errorf("the timeline has %+v", push)
	}
	f.wantOutput(`git log --format=%s; git log -1 --format=%s origin/main`, "first\nshared")
}

func TestADeletedRepositoryComesBackWithItsSubmoduleAndWorktree(t *testing.T) {
	f := start(t)
	f.user(`git init -q -b main lib; cd lib; echo l >l; git add .; git commit -qm lib; cd ..
		git init -q -b main app; cd app; git -c protocol.file.allow=always submodule -q add ../lib
		git commit -qm app; git gc -q; git worktree add -q ../linked; echo dirty >lib/l`)
	before := f.state()
	f.agent(`cd linked; git commit -q --allow-empty -m linked; cd ../app/lib; git commit -qam inner`)
	middle := f.state()
	deleting := f.OK("run_shell", args{"command": "rm -rf app linked"})
	if len(deleting.Warnings) > 0 {
		t.Errorf("it warns of %q", deleting.Warnings)
	}
	f.OK("undo_operation", args{"operation_id": deleting.Field("operation_id")})
	f.wantState(middle)
	f.OK("rewind_task", nil)
	f.wantState(before)
}

func TestARepositoryThatWasPackedAndMovedGoesBack(t *testing.T) {
	f := start(t)
	f.user(`git init -q -b main app; cd app; git commit -q --allow-empty -m first`)
	before := f.state()
	f.agent(`cd app; git commit -q --allow-empty -m second; git gc -q --prune=now`)
	f.agent(`mv app moved`)
	after := f.state()
	rewind := f.OK("rewind_task", nil)
	f.wantState(before)
	f.OK("undo_operation", args{"operation_id": rewind.Field("operation_id")})
	f.wantState(after)
}

func TestANewWorktreeGoesAndARemovedOneComesBack(t *testing.T) {
	f := start(t)
	f.user(`git init -q -b main app; cd app; echo a >a; git add .; git commit -qm app; git worktree add -q ../old`)
	before := f.state() + f.user(`git -C app worktree list`)
	f.agent(`cd app; git worktree add -q ../new; git worktree remove ../old; git branch -qD old`)
	f.agent(`cd new; echo b >>a; git commit -qam new`)
	f.OK("rewind_task", nil)
	if after := f.state() + f.user(`git -C app worktree list`); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestAnotherAgentsWorktreeIsNotPartOfACommand(t *testing.T) {
	f := startInRepository(t)
	other := filepath.Join(f.Outside, "other")
	f.user(`git worktree add -q ` + other)
	// The command stands in for the other agent, which commits while it runs.
	f.agent(`git commit -q --allow-empty -m ours; git -C ` + other + ` commit -q --allow-empty -m theirs`)
	f.OK("rewind_task", nil)
	f.wantOutput(`git log --format=%s; git log --format=%s other`, "first\ntheirs\nfirst")
}

func TestARepositoryThatBeginsAboveTheWorkspaceIsCovered(t *testing.T) {
	top := startInRepository(t)
	top.Write("sub/c.txt", "c\n")
	before := top.state()
	f := fixture{servertest.Start(t, servertest.Options{Mode: control.ModeTrust, Workspace: top.Path("sub")}), t}
	f.agent(`git add .; git commit -qm below`)
	f.OK("rewind_task", nil)
	top.wantState(before)
}

func TestANewRepositoryStaysOnceSomeoneHasWorkedInIt(t *testing.T) {
	f := start(t)
	f.agent(`git init -q -b main app; cd app; echo a >a; git add .; git commit -qm agent`)
	f.user(`cd app; git commit -q --allow-empty -m mine`)
	f.wantIn(f.Fails(fault.Conflict, "rewind_task", nil).Head, "someone else has worked in it")
	f.wantOutput(`cd app; git fsck --no-dangling; git status --porcelain; git log --format=%s`, "mine\nagent")
}

func TestTheBranchThatTheUserHasSwitchedToKeepsItsFilesAndIndex(t *testing.T) {
	f := startInRepository(t)
	f.agent(`echo new >new.txt; git add .; git commit -qm agent`)
	f.user(`git switch -qc keep`)
	f.wantIn(f.OK("rewind_task", nil).Head, "someone else has since switched", f.Path("new.txt"))
	f.OK("task_changes", nil)
	f.Call("rewind_task", nil)
	f.wantOutput(`git status --porcelain; git log --format=%s; git log --format=%s main`, "agent\nfirst\nfirst")
}

func TestNothingIsWrittenIntoARepositoryThatIsGone(t *testing.T) {
	f := startInRepository(t)
	f.user(`git switch -qc work; git commit -q --allow-empty -m work; git switch -q main`)
	before := f.state()
	first := f.OK("begin_task", args{"title": "Prune"}).Field("task_id")
	f.agent(`git branch -qD work; git reflog expire --expire=now --all; git gc -q --prune=now`)
	f.OK("begin_task", args{"title": "Delete"})
	f.agent(`rm -rf .git`)
	f.wantIn(f.Fails(fault.Conflict, "rewind_task", args{"task_id": first}).Head, "is gone")
	f.wantOutput(`ls -A`, "a.txt\nb.txt")

	f.user(`git init -q`)
	f.wantIn(f.Fails(fault.Conflict, "rewind_task", nil).Head, "Move that one away")
	f.user(`rm -r .git`)
	f.OK("rewind_task", nil)
	f.OK("rewind_task", args{"task_id": first})
	f.wantState(before)
}

func TestARestoredRepositoryIsNotHalfRemovedAgain(t *testing.T) {
	f := startInRepository(t)
	deleting := f.agent(`rm -rf .git`)
	f.rewind(control.RewindRequest{})
	f.user(`git commit -q --allow-empty -m mine`)
	_, err := f.Operator.RewindTask(t.Context(), f.latest().ID, control.RewindRequest{To: deleting})
	if fault.CodeOf(err) != fault.Conflict {
		t.Errorf("the rewind gave %v", err)
	}
	f.wantOutput(`git fsck --no-dangling; git log --format=%s`, "mine\nfirst")
}

func TestACopyOfARepositoryIsRemovedWholeOrNotAtAll(t *testing.T) {
	f := start(t)
	f.user(`git init -q -b main app; cd app; git commit -q --allow-empty -m first`)
	f.OK("copy_file", args{"source": "app", "destination": "copy"})
	f.OK("write_file", args{"path": "other", "content": "x"})
	f.user(`cd copy; git commit -q --allow-empty -m mine`)
	f.wantIn(f.OK("rewind_task", nil).Head, `"left":["`+f.Path("copy/.git")+`"]`)
	f.wantOutput(`cd copy; git fsck --no-dangling; git log --format=%s`, "mine\nfirst")
}

func TestARefIsNotPointedAtWhatGitHasPruned(t *testing.T) {
	f := startInRepository(t)
	f.user(`git switch -qc gone; git commit -q --allow-empty -m lost; git switch -q main`)
	f.agent(`git branch -qD gone; git tag v1`)
	f.user(`git reflog expire --expire=now --all; git gc -q --prune=now`)
	f.wantIn(notes(f.rewind(control.RewindRequest{})), "the branch gone stays, since Git has since pruned")
	f.wantOutput(`git fsck --no-dangling; git for-each-ref --format='%(refname)'`, "refs/heads/main")
}

func TestARewindWaitsForNoLockAndBreaksNone(t *testing.T) {
	f := startInRepository(t)
	f.agent(`echo x >>a.txt; git commit -qam agent`)
	after := f.state()
	f.Write(".git/index.lock", "")
	f.Fails(fault.Busy, "rewind_task", nil)
	testenv.Must(t, os.Remove(f.Path(".git/index.lock")))
	f.wantState(after)
}

func TestChosenFilesLeaveGitAloneUnlessItIsChosenToo(t *testing.T) {
	f := startInRepository(t)
	f.agent(`echo x >>a.txt; echo x >>b.txt; git commit -qam agent`)
	f.OK("rewind_task", args{"paths": []string{"a.txt"}})
	f.wantOutput(`git log --format=%s; git status --porcelain`, "agent\nfirst\n M a.txt")
	f.OK("rewind_task", args{"paths": []string{".git"}})
	f.wantOutput(`git log --format=%s; git status --porcelain`, "first\n M b.txt")
	if review := f.latest(); review.Size() != "1 file" {
		t.Errorf("the task still has %s", review.Size())
	}
}

func TestEveryFormatOfTheIndexIsRewoundRoundTheUsersStaging(t *testing.T) {
	for name, setUp := range map[string]string{
		"version 4": `git init -q -b main; git config index.version 4`,
		"SHA-256":   `git init -q -b main --object-format=sha256`,
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.user(setUp + `; mkdir dir; for name in a ab abc; do echo 1 >dir/$name; done
				git add .; git commit -qm first
				echo later >later; git add -N later; git update-index --skip-worktree dir/abc`)
			f.agent(`echo 2 >dir/a; git rm -q dir/ab; git add dir/a`)
			f.user(`echo mine >mine; git add mine`)
			f.rewind(control.RewindRequest{})
			f.wantOutput(`git ls-files -t; git status --porcelain`,
				"H dir/a\nH dir/ab\nS dir/abc\nH later\nH mine\n A later\nA  mine")
		})
	}
}

func TestAnAgentsRewindOfGitAsksAndKeepsToItsBounds(t *testing.T) {
	f := startInRepository(t)
	f.Write("a.txt", "changed\n")
	f.OK("git_stage", args{"paths": []string{"a.txt"}})
	f.OK("git_commit", args{"message": "agent"})
	_, err := f.Operator.SetMode(t.Context(), control.ModeAuto)
	f.must(err)
	f.Fails(fault.ApprovalPending, "rewind_task", nil)
	asked := f.Answer(control.AllowOnce)
	f.wantIn(fmt.Sprint(asked.Reasons, asked.Preview.Files, asked.UndoNote),
		"moves Git's branches", "in Git: move the branch main from", "This can be undone")
	testenv.WantNotIn(t, fmt.Sprint(asked.Reasons, asked.Preview.Files), "refs/heads", "by themselves")
	f.OK("rewind_task", nil)
	f.wantOutput(`git log --format=%s; git status --porcelain`, "first\n M a.txt")
}
