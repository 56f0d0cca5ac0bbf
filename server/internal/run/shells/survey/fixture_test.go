package survey

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/sensitive"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/shells/script"
	"deskhand/server/testenv"
)

// dummyKey is no key, but starts as one does.
var dummyKey = "-----BEGIN OPENSSH PRIVATE KEY-----\n" + strings.Repeat(strings.Repeat("QUJD", 16)+"\n", 4) +
	"-----END OPENSSH PRIVATE KEY-----\n"

// project is a workspace, with a folder beside it that is none.
type project struct {
	testing.TB
	root, outside string
	env           proc.Env
}

func newProject(tb testing.TB) *project {
	top, err := fspath.ResolveTyped(tb.TempDir())
	testenv.Must(tb, err)
	p := &project{TB: tb, root: filepath.Join(top, "work"), outside: filepath.Join(top, "outside")}
	p.env = proc.UserEnv().With([]string{"HOME=" + p.outside})
	for _, name := range []string{
		"a.txt", "b c.txt", "src/main.go", "src/deep/util.go", "src/.hidden", "conf/.env", "conf/app.json",
		"closed/denied/plan.txt", "../outside/notes.txt",
	} {
		p.write(name, "line of "+name+"\n")
	}
	p.write("keys/innocent.txt", dummyKey)
	return p
}

func (p *project) write(name, content string) string {
	path := filepath.Join(p.root, name)
	testenv.Must(p, os.MkdirAll(filepath.Dir(path), 0o755))
	testenv.Must(p, os.WriteFile(path, []byte(content), 0o755))
	return path
}

func (p *project) link(name, target string) {
	path := filepath.Join(p.root, name)
	testenv.Must(p, os.MkdirAll(filepath.Dir(path), 0o755))
	testenv.Must(p, os.Symlink(target, path))
}

// install puts programs that are never run on PATH, out of the agent's reach.
func (p *project) install(names string) {
	for name := range strings.FieldsSeq(names) {
		if onWindows {
			name += ".exe"
		}
		p.write("../outside/bin/"+name, "#!/bin/sh\n")
	}
	p.putOnPath(filepath.Join(p.outside, "bin"))
}

func (p *project) putOnPath(dir string) {
	p.env = p.env.With([]string{"PATH=" + dir + string(os.PathListSeparator) + p.env.Get("PATH")})
}

func (p *project) git(arguments ...string) string {
	identity := []string{"-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgSign=false"}
	command := exec.Command(testenv.Need(p, "git"), append(identity, arguments...)...)
	command.Dir = p.root
	out, err := command.CombinedOutput()
	if err != nil {
		p.Fatalf("git %q: %v\n%s", arguments, err, out)
	}
	return strings.TrimSpace(string(out))
}

// judgingCall is the part of the gate that a survey uses, over the real policy.
type judgingCall struct {
	tool.Call
	rules policy.Rules
	// named are the paths given to Path, and examined all whose content has been judged.
	named, examined []string
}

func (p *project) newCall() *judgingCall {
	denied, err := policy.NewDenyRule("denied", fspath.ResolveTyped, os.Getenv)
	testenv.Must(p, err)
	workspaces := []control.Workspace{{Path: p.root}}
	client := tool.Client{
		Mode: control.ModeAuto, Workspaces: workspaces,
		Permissions: []control.Permission{control.Read, control.Write, control.Destructive},
	}
	view := sensitive.NewLinks("").View(workspaces)
	return &judgingCall{rules: policy.Rules{Client: client, Denied: []policy.DenyRule{denied}, Inspector: view}}
}

func (c *judgingCall) Client() tool.Client    { return c.rules.Client }
func (c *judgingCall) Pinned() (string, bool) { return "", false }

func (c *judgingCall) WouldAsk(effect tool.Effect) bool {
	return c.rules.Judge(effect).Outcome == policy.Ask
}

func (c *judgingCall) WouldDeny(effect tool.Effect) bool {
	return c.rules.Judge(effect).Outcome == policy.Deny
}

func (c *judgingCall) Listable(path string) bool {
	isBelow := func(root string) bool { return fspath.Within(root, path) }
	isCovered := c.WouldAsk(readOf(path)) && !c.rules.Inspector.IsSecret(path) && slices.ContainsFunc(c.named, isBelow)
	return isCovered || c.rules.Judge(readOf(path)).Outcome == policy.Allow
}

func (c *judgingCall) Readable(path string) bool {
	c.examined = append(c.examined, path)
	c.rules.Inspector.Examine(path)
	return c.Listable(path)
}

func (c *judgingCall) Path(typed string, _ tool.Use) (string, error) {
	path, err := fspath.ResolveTyped(typed)
	c.named = append(c.named, path)
	if c.Readable(path); c.WouldDeny(readOf(path)) {
		return "", c.rules.Judge(readOf(path)).Refusal
	}
	return path, err
}

// The verdicts, beside the prefixes of a build.
const (
	runs    = "runs"
	asks    = "asks about a path"
	names   = "asks to name secrets"
	exact   = "asks as exact text"
	refused = "is refused"
)

func (p *project) survey(call *judgingCall, language script.Language, text string) (string, Findings) {
	command := Command{Language: language, Script: script.Parse(language, text), Dir: p.root, Env: p.env}
	found, err := Of(p.Context(), call, command)
	_, inDoubt := errors.AsType[*DoubtError](err)
	effects := slices.Clone(found.Effects)
	for _, path := range call.named {
		effects = append(effects, readOf(path))
	}
	var prefixes []string
	for _, part := range found.Parts {
		prefixes = append(prefixes, strings.Join(part.Words[:part.Prefix], " "))
	}
	asking := slices.DeleteFunc(effects, func(effect tool.Effect) bool { return !call.WouldAsk(effect) })
	switch {
	case inDoubt:
		return exact, found
	case err != nil:
		return refused, found
	case len(asking) == 1 && asking[0].Kind == tool.NameSecrets:
		return names, found
	case len(asking) > 0:
		return asks, found
	case len(prefixes) > 0:
		return strings.Join(prefixes, ", "), found
	}
	return runs, found
}

// want checks the verdict on each line of some commands.
func (p *project) want(language script.Language, verdict, commands string) {
	p.Helper()
	for line := range strings.Lines(strings.TrimSpace(commands)) {
		p.wantOne(language, verdict, strings.TrimSpace(line))
	}
}

func (p *project) wantOne(language script.Language, verdict, text string) {
	p.Helper()
	text = strings.NewReplacer("WORK", p.root, "OUTSIDE", p.outside).Replace(text)
	if got, _ := p.survey(p.newCall(), language, text); got != verdict {
		p.Errorf("%s: got %q, want %q", text, got, verdict)
	}
}
