package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
)

// at spells a path for this platform. Nothing is on disk.
func at(path string) string {
	return filepath.VolumeName(os.TempDir()) + filepath.FromSlash(path)
}

func rules(mode control.Mode) *Rules {
	return &Rules{
		Client: tool.Client{
			Name:        "agent",
			Permissions: control.Permissions,
			Mode:        mode,
			Workspaces: []control.Workspace{
				{Path: at("/home/a/p")}, {Path: at("/home/a/p/vendor"), ReadOnly: true},
			},
		},
		Own: []string{at("/home/a/state")}, UserHome: at("/home/a"),
	}
}

func on(kind tool.EffectKind, path string) tool.Effect {
	return tool.Effect{Kind: kind, Target: at(path)}
}

// command runs simple commands whose prefix is their first two words.
func command(dir, text string, parsed bool) tool.Effect {
	effect := tool.Effect{Kind: tool.RunCommand, Target: at(dir), Folder: true, Command: &tool.Command{Text: text}}
	for part := range strings.SplitSeq(text, " && ") {
		words := strings.Fields(part)
		if parsed {
			effect.Command.Parts = append(effect.Command.Parts, tool.CommandPart{
				Executable: at("/bin/" + words[0]),
				Words:      words,
				Prefix:     2,
			})
		}
	}
	return effect
}

var table = []struct {
	effect     tool.Effect
	permission control.Permission
	byMode     string // readonly, ask, auto, trust
	grant      string // what Always would make
}{
	{on(tool.ReadPath, "/home/a/p/a.go"), control.Read, "allow allow allow allow", ""},
	{tool.Effect{Kind: tool.Inspect}, control.Read, "allow allow allow allow", ""},
	{on(tool.ReadPath, "/home/a/p2/x/a.go"), control.Read, "ask ask ask allow", "read files in " + at("/home/a/p2/x")},
	{on(tool.ReadPath, "/home/a/notes.txt"), control.Read, "ask ask ask allow", "read " + at("/home/a/notes.txt")},
	{on(tool.ReadPath, "/home/a/p/.env"), control.Read, "ask ask ask allow", "read " + at("/home/a/p/.env")},
	{
		tool.Effect{Kind: tool.ReadSecret, Target: "the environment"},
		control.Read,
		"ask ask ask allow",
		"read the environment",
	},
	{tool.Effect{Kind: tool.See, Target: "Notepad"}, control.Read, "ask ask ask allow", "see Notepad"},
	{
		on(tool.ChangePath, "/home/a/p/x/a.go"), control.Write, "deny ask allow allow",
		"read and change files in " + at("/home/a/p"),
	},
	{tool.Effect{Kind: tool.Manage, Target: "memory"}, control.Write, "deny ask allow allow", "manage memory"},
	{
		on(tool.ChangePath, "/home/a/q/a.go"), control.Write, "deny ask ask allow",
		"read and change files in " + at("/home/a/q"),
	},
	{
		tool.Effect{Kind: tool.WriteClipboard, Target: "the clipboard"},
		control.Write,
		"deny ask ask allow",
		"write to the clipboard",
	},
	{
		on(tool.DeletePath, "/home/a/p/x/a.go"), control.Destructive, "deny ask ask allow",
		"delete files in " + at("/home/a/p/x"),
	},
	{
		on(tool.UndoCommand, "/home/a/p/x/a.go"), control.Destructive, "deny ask ask allow",
		"undo what commands did to files in " + at("/home/a/p/x"),
	},
	{on(tool.ChangePath, "/home/a/p/.git/hooks/pre-commit"), control.Destructive, "deny ask ask allow", ""},
	{on(tool.DeletePath, "/home/a/.bashrc"), control.Destructive, "deny ask ask allow", ""},
	{tool.Effect{Kind: tool.Irreversible, Target: "pid 7"}, control.Destructive, "deny ask ask allow", ""},
	{
		command("/home/a/p/x", "go test ./...", true), control.Destructive, "deny ask ask allow",
		"run “go test …” (" + at("/bin/go") + ") in " + at("/home/a/p"),
	},
	{
		command("/home/a/q", "go test", true), control.Destructive, "deny ask ask allow",
		"run exactly this in " + at("/home/a/q") + ": go test",
	},
	{
		tool.Effect{Kind: tool.SendInput, Target: "Notepad"},
		control.Destructive,
		"deny ask ask allow",
		"see and send input to Notepad",
	},
	{tool.Effect{Kind: tool.TerminalInput, Target: "job"}, control.Destructive, "deny ask ask allow", ""},
	{tool.Effect{Kind: tool.Extend}, control.Destructive, "deny ask ask ask", ""},
	{tool.Effect{Kind: tool.Own, Target: "pid 1"}, "", "deny deny deny deny", ""},
	{tool.Effect{Kind: "not in the table"}, "", "deny deny deny deny", ""},
	{on(tool.ReadPath, "/home/a/state/token.key"), "", "deny deny deny deny", ""},
	{on(tool.ChangePath, "/home/a/p/vendor/a.go"), "", "deny deny deny deny", ""},
}

func TestTable(t *testing.T) {
	for _, test := range table {
		effects := []tool.Effect{test.effect}
		var outcomes []string
		for _, mode := range control.Modes {
			outcomes = append(outcomes, rules(mode).Decide(effects).Outcome.String())
		}
		if got := strings.Join(outcomes, " "); got != test.byMode {
			t.Errorf("%v: got %s, want %s", test.effect, got, test.byMode)
		}

		for _, permission := range control.Permissions {
			narrow := rules(control.ModeTrust)
			narrow.Client.Permissions = []control.Permission{permission}
			if denied := narrow.Decide(effects).Outcome == Deny; denied == (permission == test.permission) {
				t.Errorf("%v: with only %s, denied is %t", test.effect, permission, denied)
			}
		}

		var offered string
		for _, grant := range rules(control.ModeAsk).Decide(effects).Grants {
			offered += strings.TrimPrefix(grant.Describe("agent"), "agent may ")
		}
		if offered != test.grant {
			t.Errorf("%v: offers %q, want %q", test.effect, offered, test.grant)
		}
	}
}

func TestOfferedGrantsAllowThePlanAndLiftNoDenial(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var effects []tool.Effect
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(table)-1), 1, 4).Draw(t, "rows") {
			effects = append(effects, table[i].effect)
		}
		r := rules(rapid.SampledFrom(control.Modes).Draw(t, "mode"))
		r.Grants = r.Decide(effects).Grants
		if len(r.Grants) == 0 {
			return
		}
		if after := r.Decide(effects); after.Outcome != Allow || after.By != ByGrant {
			t.Fatalf("with %v it is %+v", r.Grants, after)
		}
		for _, row := range table {
			before := rules(r.Client.Mode).Judge(row.effect).Outcome
			after := r.Judge(row.effect).Outcome
			if before != after && (before == Deny || row.grant == "") {
				t.Fatalf("%v made %v %s", r.Grants, row.effect, after)
			}
		}
	})
}

// Stored workflows hold keys, and run as they were approved.
func TestACommandsKeyIgnoresItsScriptsAndALeadingCd(t *testing.T) {
	approved := command("/home/a/p", "cd /home/a/p2 && bash x.sh", false)
	today := command("/home/a/p2", approved.Command.Text, false)
	today.Command.Start = approved.Target
	today.Command.Scripts = "a hash"
	if Key(today) != Key(approved) {
		t.Errorf("the key is %s, and was %s", Key(today), Key(approved))
	}
}

func TestCommandGrants(t *testing.T) {
	r := rules(control.ModeAuto)
	r.Grants = r.Decide([]tool.Effect{
		command("/home/a/p", "go test ./a", true), command("/home/a/p", "make $(x)", false),
	}).Grants
	otherProgram := command("/home/a/p", "go test", true)
	otherProgram.Command.Parts[0].Executable = at("/home/a/p/go")
	otherInput := command("/home/a/p", "make $(x)", false)
	otherInput.Command.Context = "stdin"
	for i, test := range []struct {
		effect tool.Effect
		want   Outcome
	}{
		{command("/home/a/p/sub", "go test -run X ./b && go test", true), Allow},
		{command("/home/a/p", "make $(x)", false), Allow},
		{command("/home/a/p", "go run .", true), Ask},
		{command("/home/a/p", "go test && rm x", true), Ask},
		{command("/home/a/p", "go test $(rm x)", false), Ask},
		{command("/home/a/p2", "go test", true), Ask},
		{command("/home/a/p/sub", "make $(x)", false), Ask},
		{otherProgram, Ask},
		{otherInput, Ask},
	} {
		if got := r.Judge(test.effect).Outcome; got != test.want {
			t.Errorf("%d, %s: %s", i, test.effect.Command.Text, got)
		}
	}
}

func TestOnlyAFolderOfFairSizeIsOfferedAsAWorkspace(t *testing.T) {
	for paths, want := range map[string]string{
		"/home/a/q/a /home/a/q/x/b": at("/home/a/q"),
		"/home/a/q/a /home/a/r/b":   "",
		"/home/a/a":                 "",
		"/home/b":                   "",
		"/a":                        "",
	} {
		var effects []tool.Effect
		for path := range strings.FieldsSeq(paths) {
			effects = append(effects, on(tool.ReadPath, path))
		}
		if got := rules(control.ModeAuto).Decide(effects).Workspace; got != want {
			t.Errorf("%s offers %q", paths, got)
		}
	}
}

func TestSensitiveNames(t *testing.T) {
	for path, want := range map[string]string{
		"/p/.ENV": "secret", "/p/.env.production": "secret", "/p/prod.env": "secret", "/h/.aws/config": "secret",
		"/p/tls/Server.PEM": "secret",
		"/h/.ssh/config":    "secret automatic", "/p/.envrc": "secret automatic",
		"/h/.cursor/mcp.json": "secret automatic",
		"/p/.git":             " automatic", "/p/sub/.GIT/config": " automatic",
		"/p/.claude/settings.json": " automatic",
		"/h/.zshrc":                " automatic",
		"/h/Documents/PowerShell/Microsoft.PowerShell_profile.ps1": " automatic",
		"/p/.claude/worktrees/w/.husky/pre-push":                   " automatic",
		"/p/.env.example":                                          "", "/p/secrets.go": "", "/p/.gitignore": "",
		"/p/src/hooks/useKey.ts":         "",
		"/p/.claude/worktrees/w/main.go": "",
	} {
		got := map[bool]string{true: "secret"}[IsSecret(at(path))] +
			map[bool]string{true: " automatic"}[RunsByItself(at(path))]
		if got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func TestDenyRules(t *testing.T) {
	resolve := func(root string) (string, error) { return at(strings.Replace(root, "~", "/home/[a]", 1)), nil }
	for _, test := range []struct {
		pattern, path string
		want          bool
	}{
		{"*.sql", "/p/db/dump.sql", true}, {"*.sql", "/p/dump.sqlite", false},
		{"private/", "/p/private", true}, {"private", "/p/private/deep/a", true}, {"private", "/p/privateer", false},
		{"~/tax", "/home/[a]/tax/2026.pdf", true}, {"~/tax", "/home/[a]/taxi", false}, {"~/tax", "/p/tax", false},
		{"~/*/drafts", "/home/[a]/p/drafts/a", true}, {"~/*/drafts", "/home/[a]/p/q/drafts", false},
	} {
		rule, err := NewDenyRule(test.pattern, resolve, strings.ToLower)
		if err != nil || rule.Matches(at(test.path)) != test.want {
			t.Errorf("%s on %s: want %t (%v)", test.pattern, test.path, test.want, err)
		}
	}
	if _, err := NewDenyRule("[", resolve, strings.ToLower); !strings.Contains(fmt.Sprint(err), "not a valid glob") {
		t.Errorf("a broken glob gave %v", err)
	}
}
