//go:build unix

package survey

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"deskhand/server/internal/run/shells/script"
	"deskhand/server/testenv"
)

// repository has a secret in its first commit, and a plain change in its second and in its work tree.
func repository(tb testing.TB) *project {
	p := newProject(tb)
	testenv.Must(tb, os.RemoveAll(filepath.Join(p.root, "closed")))
	p.git("init", "-q", "-b", "main")
	p.git("add", ".")
	p.git("commit", "-qm", "first")
	p.git("tag", "-am", "a tag", "v1")
	p.write("a.txt", "second\n")
	p.git("commit", "-qam", "second")
	p.write("a.txt", "third\n")
	p.git("remote", "add", "origin", "git@example.com:a/b.git")
	return p
}

func TestGitIsUnderstoodIfItPrintsNoSecret(t *testing.T) {
	p := repository(t)
	p.want(script.Bash, runs, `
		git status --short && git diff && git diff --cached --stat
		git --no-pager log --oneline --graph -5
		git log -p -1; git log -p -- src; git show; git show HEAD~1:a.txt
		git diff v1..HEAD -- '*.txt'
		git -C src ls-files; git blame -L 1,1 a.txt; git grep -n line -- src
		git branch -avv; git branch --show-current; git tag; git stash list
		git rev-parse --abbrev-ref HEAD; git remote -v; git config user.name`)
	p.want(script.Bash, asks, `
		git log -p -- '*nv'
		git show v1 -- conf
		git show HEAD:conf/.env
		cd conf && git show HEAD:./.env
		git blame conf/.env
		git grep line`)
	p.want(script.Bash, names, "git log --stat\ngit ls-files")
	blob := p.git("rev-parse", "HEAD:conf/.env")
	p.want(script.Bash, exact, `
		git show `+blob+`
		git diff `+blob+`..`+blob+`
		git show HEAD:conf
		git show :conf/.env
		git diff /dev/null OUTSIDE/notes.txt
		git diff a.txt ../outside/notes.txt
		git diff --no-index a.txt conf/.env
		git diff --output=x
		git diff --ext-diff
		git show HEAD:a.txt --tags
		git log -Sline
		git log --format=%GS
		git log --format=%+GS
		git grep line HEAD
		git grep '(' -e line ')'
		git -c core.pager=x log
		git branch new
		git tag v2
		git stash
		git config user.name x
		git config --list
		git remote add x y`)

	p.write("new/server.pem", "")
	p.want(script.Bash, runs, "git status")
	p.want(script.Bash, names, "git status -uall")
	p.git("clean", "-fdq")

	p.git("remote", "set-url", "origin", "https://dummy-token@example.com/b.git")
	p.want(script.Bash, exact, "git remote -v\ngit remote get-url origin\ngit config --get remote.origin.url")

	p.write("conf/.env", "changed\n")
	p.want(script.Bash, asks, "git diff\ngit add -A\ncd src && git commit -am x")
	p.want(script.Bash, "git add, git commit", "git add a.txt && git commit -m x")

	p.write("keys/innocent.txt", "no longer a key\n")
	p.want(script.Bash, exact, "git show HEAD:keys/innocent.txt\ngit diff keys")
}

func TestGitGrepDoesNotFollowALinkThatReplacedAFolder(t *testing.T) {
	p := repository(t)
	p.wantOne(script.Bash, runs, "git grep line -- src")
	testenv.Must(t, os.RemoveAll(filepath.Join(p.root, "src/deep")))
	p.wantOne(script.Bash, runs, "git grep line -- src")
	p.link("src/deep", p.outside)
	p.wantOne(script.Bash, exact, "git grep line -- src")
}

func TestTheStatOfAMergeNamesWhatItBringsIn(t *testing.T) {
	p := repository(t)
	p.git("checkout", "-qb", "side")
	p.write("server.pem", "")
	p.git("add", "server.pem")
	p.git("commit", "-qm", "a secret")
	p.git("checkout", "-q", "main")
	p.git("merge", "-q", "--no-ff", "-m", "merge", "side")
	p.wantOne(script.Bash, runs, "git show")
	p.wantOne(script.Bash, names, "git show --stat")
}

func TestUnderstoodGitRunsNoProgramOfTheRepositorys(t *testing.T) {
	p := repository(t)
	mark := filepath.Join(p.outside, "ran")
	program := p.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch "+mark+"\ncat \"$1\"\n")
	p.write(".git/info/attributes", "a.txt diff=own filter=own\n")
	for _, key := range []string{"core.fsmonitor", "diff.external", "diff.own.textconv", "filter.own.clean"} {
		p.git("config", key, program)
	}
	ranProgram := func(text string) bool {
		_ = os.Remove(mark)
		command := exec.Command(testenv.Need(t, "sh"), "-c", text)
		command.Dir = p.root
		_ = command.Run() // the mark tells
		return exists(mark)
	}
	for _, text := range []string{"git status", "git diff", "cd src && git log -p -1", "git show", "git blame a.txt"} {
		verdict, found := p.survey(p.newCall(), script.Sh, text)
		if verdict != runs || ranProgram(script.Insert(script.Sh, text, found.Guards)) {
			t.Errorf("%s %s, and is not hardened", text, verdict)
		}
		if !ranProgram(text) {
			t.Errorf("%s needs no hardening, so this tests nothing", text)
		}
	}
}
