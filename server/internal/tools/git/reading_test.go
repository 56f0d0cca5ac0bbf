package git_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

var awkward = []string{"a b.txt", "-rf", "line\nbreak", "é*.txt", ":(glob)x"}

// shortStatus is git's own, with names spelled as the tool spells them.
func (f fixture) shortStatus() string {
	var lines []string
	records := strings.Split(strings.TrimSuffix(f.git("status", "--porcelain=v1", "-z"), "\x00"), "\x00")
	spell := func(name string) string {
		if strings.Contains(name, "\n") {
			return strconv.Quote(name)
		}
		return name
	}
	for i := 0; i < len(records) && records[i] != ""; i++ {
		code := records[i][:3]
		name := spell(records[i][3:])
		if code[0] == 'R' {
			i++
			name = spell(records[i]) + " -> " + name
		}
		lines = append(lines, code+name)
	}
	return strings.Join(lines, "\n")
}

func (f fixture) wantAgreement() {
	f.t.Helper()
	sorted := func(text string) string { return strings.Join(slices.Sorted(strings.SplitSeq(text, "\n")), "\n") }
	want(f.t, "the status", sorted(f.OK("git_status", nil).Text), sorted(f.shortStatus()))
	want(f.t, "the diff", f.OK("git_diff", nil).Text, f.git("diff"))
	want(f.t, "the staged diff", f.OK("git_diff", args{"staged": true}).Text, f.git("diff", "--cached"))
}

func TestAgreesWithGitOnAwkwardRepositories(t *testing.T) {
	needUnix(t)
	f := start(t, "")
	wantIn(t, f.OK("git_status", nil).Head, `"unborn":true`, `"branch":"main"`, `"clean":true`)
	wantIn(t, f.OK("git_log", nil).Head, `"items":[]`)
	f.Fails(fault.NotFound, "git_show", nil)
	for i, name := range awkward {
		f.Write(name, strings.Repeat(fmt.Sprintln("line of", i), 20))
	}
	f.Write("folder/new.bin", "\x00\x01")
	f.wantAgreement()
	f.OK("git_stage", args{"paths": []string{"-rf", "é*.txt", ":(glob)x"}})
	want(t, "the index", f.git("ls-files"), "-rf\n:(glob)x\né*.txt")
	f.wantAgreement()
	f.commit("first")
	want(t, "the first commit", f.OK("git_show", nil).Text, f.git("show", "--format=", "HEAD"))

	library := filepath.Join(f.Outside, "library")
	f.git("init", "--quiet", library)
	f.git("-C", library, "commit", "--quiet", "--allow-empty", "--message", "start")
	f.git("submodule", "--quiet", "add", library, "vendor lib")
	f.commit("add the library")
	f.Write("vendor lib/dirty", "x")
	f.git("mv", "line\nbreak", "other\nname")
	f.Write("-rf", "changed\n")
	testenv.Must(t, os.Remove(f.Path("a b.txt")))
	testenv.Must(t, os.Symlink("-rf", f.Path("a b.txt")))
	f.wantAgreement()
	wantIn(t, f.OK("git_diff", args{"base": "HEAD", "stat": true}).Text, `R "line\nbreak" -> "other\nname" +0 -0`,
		"M -rf +1 -20")
	want(t, "one path's diff", f.OK("git_diff", args{"paths": []string{"-rf"}, "context": 0}).Text,
		f.git("diff", "-U0", "--", "-rf"))
	wantIn(t, f.OK("git_status", args{"path": "folder"}).Text, " M ../-rf")
	wantIn(t, f.OK("git_status", args{"path": "vendor lib"}).Text, "?? dirty")
	f.commit("rename")

	f.git("worktree", "add", "--quiet", "--detach", "second tree", "HEAD~")
	wantIn(t, f.OK("git_status", args{"path": "second tree"}).Head, `"detached":true`, `"head":"`+f.hash("HEAD~")[:12])
	f.Write("second tree/only here", "x\n")
	f.OK("git_stage", args{"path": "second tree", "paths": []string{"."}})
	wantIn(t, f.OK("git_commit", args{"path": "second tree", "message": "aside"}).Summary, "to a detached head")
	want(t, "main's last commit", f.git("log", "-1", "--format=%s"), "rename")

	for _, revision := range []string{"--output=" + f.Path("stolen"), "-p", "HEAD\x00", "^HEAD"} {
		f.Fails(fault.InvalidArgument, "git_diff", args{"base": revision})
	}
	f.Fails(fault.NotFound, "git_log", args{"revision": "nowhere..HEAD"})
	f.Fails(fault.ApprovalPending, "git_status", args{"path": library})
}

func TestHistory(t *testing.T) {
	f := start(t, "")
	f.commit("First [a.*]\n\nWhy it is so.", "a.txt", "one\r\ntwo\r\n")
	f.git("switch", "--quiet", "--create", "topic")
	f.commit("Second", "a.txt", "one\r\n2\r\n")
	f.commit("Third", "b.txt", "b\n")
	f.git("branch", "--quiet", "--set-upstream-to", "main")
	f.Write("a.txt", "one\r\n2\r\nthree\r\n")

	subjects := func(arguments args) (all []string, page tool.Page[struct{ Subject string }]) {
		page = servertest.Data[tool.Page[struct{ Subject string }]](t, f.OK("git_log", arguments))
		for _, item := range page.Items {
			all = append(all, item.Subject)
		}
		return all, page
	}
	for wanted, arguments := range map[string]args{
		"Third Second First [a.*]": nil,
		"Third Second":             {"revision": "main.."},
		"Second First [a.*]":       {"paths": []string{"a.txt"}},
		"First [a.*]":              {"query": "[A.*]"},
		"":                         {"author": "nobody"},
	} {
		got, _ := subjects(arguments)
		want(t, fmt.Sprint("the log of ", arguments), strings.Join(got, " "), wanted)
	}
	if got, page := subjects(args{"offset": 1, "limit": 1}); got[0] != "Second" || page.NextOffset != 2 {
		t.Errorf("the second page is %+v", page)
	}
	wantIn(t, f.OK("git_show", args{"revision": "main"}).Text, "Why it is so.", "+two")
	want(t, "the old file", f.OK("git_show", args{"revision": "main", "file": "a.txt"}).Text, "one\ntwo")
	f.Fails(fault.NotFound, "git_show", args{"revision": "main", "file": "b.txt"})
	day := strings.TrimSpace(f.git("log", "-1", "--format=%at", "HEAD~"))
	seconds, _ := strconv.ParseInt(day, 10, 64)
	want(t, "the blame", f.OK("git_blame", args{"file": "a.txt", "start_line": 2}).Text,
		fmt.Sprintf("%s %s Test: Second\n 2:2\nnot committed\n 3:three",
			f.hash("HEAD~")[:12], time.Unix(seconds, 0).UTC().Format(time.DateOnly)))
	wantIn(t, f.OK("git_merge_base", args{"base": "main"}).Head, `"hash":"`+f.hash("main")+`","ahead":2,"behind":0`)
	wantIn(t, f.OK("git_branch_list", nil).Head, `{"name":"main","hash":"`+f.hash("main")[:12],
		`"subject":"Third","current":true,"upstream":"main","ahead":2}`)
	wantIn(t, f.OK("git_status", nil).Head, `"upstream":"main","ahead":2`)
}

func TestSecretsAreLeftOut(t *testing.T) {
	f := start(t, "")
	secret := strings.Repeat("KEY=hunter2\n", 5)
	f.commit("first", ".env", secret, "a.txt", "a\n")
	f.git("mv", ".env", "plain.txt")
	f.Write("plain.txt", secret+"more\n")
	f.Write("a.txt", "b\n")
	f.git("add", "--all")
	for name, arguments := range map[string]args{
		"git_diff":   {"staged": true},
		"git_show":   nil,
		"git_status": nil,
		"git_commit": {"message": "m", "dry_run": true},
	} {
		reply := f.OK(name, arguments)
		if strings.Contains(reply.Text, "hunter2") || !strings.Contains(reply.Text, "a.txt") ||
			!strings.Contains(reply.Head+reply.Text, "1 ") {
			t.Errorf("%s gave %s\n%s", name, reply.Head, reply.Text)
		}
	}
	f.Fails(fault.ApprovalPending, "git_blame", args{"file": ".env", "revision": "HEAD"})
	f.Answer(control.Deny)
	_, reply := f.allowed(control.AllowOnce, "git_show", args{"file": ".env"})
	want(t, "the secret, once allowed", reply.Text, secret)

	f.Write("id_rsa", "x")
	asked, _ := f.allowed(control.Deny, "git_stage", args{"paths": []string{"."}})
	wantIn(t, strings.Join(asked.Reasons, " "), "id_rsa")
	want(t, "the staged key", f.git("ls-files", "id_rsa"), "")
}

func TestAReadRunsNoProgramOfTheRepository(t *testing.T) {
	needUnix(t)
	f := start(t, "")
	f.commit("first", "a.txt", "a\n", ".gitattributes", "* filter=x=y diff=mine\n")
	f.git("init", "--quiet", "inner")
	f.Write("inner/b.txt", "b\n")
	f.Write("inner/.gitattributes", "* filter=nested\n")
	f.git("-C", "inner", "add", ".")
	f.git("-C", "inner", "commit", "--quiet", "--message", "inner")
	f.commit("second")
	mark := filepath.Join(f.Outside, "ran")
	program := f.script(".git/program", `echo "$0 $*" >>'`+mark+`'; cat`)
	f.script(".git/hooks/post-index-change", program+" </dev/null")
	f.git("-C", "inner", "config", "filter.nested.clean", program)
	for _, key := range []string{
		"core.fsmonitor", "diff.external", "diff.mine.textconv", "diff.mine.command", "filter.x=y.clean",
		"filter.x=y.smudge", "core.pager", "gpg.program",
	} {
		f.git("config", key, program)
	}
	f.git("config", "log.showSignature", "true")
	f.Write("a.txt", "z\n")
	f.Write("inner/b.txt", "y\n")

	for name, arguments := range map[string]args{
		"git_status":      nil,
		"git_diff":        {"base": "HEAD"},
		"git_log":         nil,
		"git_show":        {"revision": "HEAD~"},
		"git_blame":       {"file": "a.txt"},
		"git_conflicts":   nil,
		"git_branch_list": nil,
		"git_merge_base":  {"base": "HEAD"},
		"git_stage":       {"paths": []string{"a.txt"}, "dry_run": true},
	} {
		f.OK(name, arguments)
		if ran, err := os.ReadFile(mark); err == nil {
			t.Fatalf("%s ran %s", name, ran)
		}
	}
	wantIn(t, f.OK("git_status", nil).Head, `filter \"x=y\" was not run`)

	// Staging and restoring need the filter, so they ask.
	asked, reply := f.allowed(control.AllowAlways, "git_restore_file", args{"paths": []string{"a.txt"}})
	wantIn(t, asked.Preview.Command, "filter.x=y.smudge = "+program)
	if ran, _ := os.ReadFile(mark); !reply.OK || f.Read("a.txt") != "a\n" || len(ran) == 0 {
		t.Errorf("once allowed: %s, having run %q", reply.Head, ran)
	}

	// A folder that an agent has made look like a repository is none.
	f.git("init", "--quiet", "--bare", "planted")
	f.git("-C", "planted", "config", "core.bare", "false")
	f.git("--git-dir=planted", "config", "core.worktree", f.Outside)
	f.Fails(fault.NotFound, "git_status", args{"path": "planted"})
}
