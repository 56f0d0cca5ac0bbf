package shells

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/testenv"
)

// stubs makes a place whose programs only log how they were called.
func stubs(t testing.TB) Place {
	dir := t.TempDir()
	for name := range strings.FieldsSeq("go git npm pnpm ls echo cat rm python3.12 env cd docker make terse ghost") {
		if onWindows {
			name += ".cmd"
		}
		err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho \"${0##*/} $1 $2 \" >>\"$LOG\"\n"), 0o700)
		if err != nil {
			t.Fatal(err)
		}
	}
	return Place{Dir: t.TempDir(), Env: proc.NewEnv([]string{"PATH=" + dir})}
}

func prefixes(parts []tool.CommandPart) string {
	var all []string
	for _, part := range parts {
		all = append(all, strings.Join(part.Words[:part.Prefix], " "))
	}
	return strings.Join(all, ", ")
}

func needPOSIX(t testing.TB) {
	if onWindows {
		t.Skip("POSIX scripts have no parts on Windows")
	}
}

func TestPOSIXScriptsThatAPrefixCanCover(t *testing.T) {
	needPOSIX(t)
	place := stubs(t)
	for script, want := range map[string]string{
		"go test ./...":                        "go test",
		"pnpm test -- --grep 'a; b' \"c d\"":   "pnpm test",
		"npm run build:prod":                   "npm run build:prod",
		"docker compose ps":                    "docker compose ps",
		"go vet && (go test 2>&1 | cat); ls *": "go vet, go test, cat, ls",
		"git status >/dev/null\necho done":     "git status, echo",
		`pnpm test \; rm x`:                    "pnpm test",
		"terse -v file":                        "terse",
		`g\o "test"`:                           "go test",
	} {
		if got := prefixes(place.posixParts(bash, script)); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
	part := place.posixParts(sh, `go test -run 'a b' "c\"d" e\ f`)[0]
	path, _ := place.find("go")
	if filepath.Base(part.Executable) != filepath.Base(path) ||
		!slices.Equal(part.Words, []string{"go", "test", "-run", "a b", `c"d`, "e f"}) {
		t.Errorf("got %+v", part)
	}
}

func TestPOSIXScriptsThatAreGrantedOnlyAsExactText(t *testing.T) {
	needPOSIX(t)
	place := stubs(t)
	python, _ := place.find("python3.12")
	if err := os.Symlink(python, filepath.Join(place.Dir, "innocent")); err != nil {
		t.Fatal(err)
	}
	for _, script := range []string{
		"go test $(ls)", "go test `ls`", `go test "$X"`, "go test $'a'", "go test <(ls)", "go test $((1))",
		"go test {a,b}",
		"go test > out", "go test >> /tmp/x", "go test < in", "go test >&out", "cat <<E\nx\nE", "> x",
		"go test {x}>/dev/null",
		"X=1 go test", "X=1; go test", "export X=1; go test", "cd / && go test", "go() { ls; }; go test",
		"if ls; then ls; fi",
		"python3.12 x.py", "./innocent x", "env go test", "/bin/sh", "npm exec x", "docker compose run x", "go run .",
		"git -c a=b status", "git", "make", "npm run", "go test -exec x", "go test --exec=x", "rm x", "go test; rm x",
		"missing x",
		"git diff --output=../x", "git diff --no-index a b", "git fetch --upload=x",
		"go t*", "g? test", "go test # c", "go test \\\n x", "go test\rls", "go test 'open", "time go test",
	} {
		if parts := place.posixParts(bash, script); parts != nil {
			t.Errorf("%q: got %q", script, prefixes(parts))
		}
	}
	place.Env = place.Env.With([]string{"PATH=.:" + place.Env.Get("PATH")})
	if parts := place.posixParts(bash, "go test"); parts != nil {
		t.Error("with . on PATH the shell may run another go")
	}
}

func TestPowerShellAndCmdCoverOneCommandOfPlainWords(t *testing.T) {
	place := stubs(t)
	for text, want := range map[string]string{
		"pnpm test":          "pnpm test",
		`go test .\x -run=A`: "go test",
		`pnpm test \; rm x`:  "",
		"pnpm test & rm x":   "",
		"pnpm test\nrm x":    "",
		"pnpm test $x":       "",
		"pnpm test %X%":      "",
		"pnpm test (rm x)":   "",
		"pnpm test 'a'":      "",
		"pnpm test @a":       "",
		"pnpm test >x":       "",
		"pnpm test ^x":       "",
		"Get-Item x":         "",
	} {
		for _, folderFirst := range []bool{false, true} {
			if got := prefixes(place.plainParts(text, folderFirst)); got != want {
				t.Errorf("%q: got %q, want %q", text, got, want)
			}
		}
	}
	// cmd looks in its folder first, so a grant for the go on PATH must not cover this one.
	usual, _ := place.find("go")
	if err := os.Link(usual, filepath.Join(place.Dir, filepath.Base(usual))); err != nil {
		t.Fatal(err)
	}
	if place.plainParts("go test", true)[0].Executable == place.plainParts("go test", false)[0].Executable {
		t.Error("the folder's own go is taken for the one on PATH")
	}
}

// The shell itself is the judge: all that it runs must be among the parts.
func TestPartsAgreeWithRealShells(t *testing.T) {
	needPOSIX(t)
	place := stubs(t)
	pieces := []string{
		"go test", "go test", "ls", " ", " ", " ghost", "ghost", ";", "\n", " && ", "||", "|", "'", `"`, `\`, "$", "#",
		"(", ")", "{ ", "; }",
		"`", "!", "=", " 2>&1", ">/dev/null", "&>/dev/null", "*", "[", "]", `\"`, `\'`, "';ghost;'", `";ghost;"`,
		`\;ghost`,
	}
	for _, shell := range []string{sh, bash} {
		program := testenv.Need(t, shell)
		log := filepath.Join(t.TempDir(), "log")
		ran := 0
		scripts := rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6)
		for seed := range 2000 {
			script := "go test " + strings.Join(scripts.Example(seed), "")
			parts := place.posixParts(shell, script)
			if parts == nil || !strings.Contains(script, "ghost") {
				continue
			}
			_ = os.Remove(log)
			run := exec.Command(program, "-c", script)
			run.Dir = place.Dir
			run.Env = place.Env.With([]string{"LOG=" + log}).List()
			_, _ = run.Output() // the log tells
			calls, _ := os.ReadFile(log)
			for call := range strings.Lines(string(calls)) {
				ran++
				if !slices.ContainsFunc(parts, func(p tool.CommandPart) bool {
					return strings.HasPrefix(call, prefixes([]tool.CommandPart{p})+" ")
				}) {
					t.Errorf("%s ran %q for %q, whose parts are %q", shell, call, script, prefixes(parts))
				}
			}
		}
		if ran < 20 {
			t.Errorf("%s ran only %d commands", shell, ran)
		}
	}
}

func FuzzParts(f *testing.F) {
	place := stubs(f)
	f.Add("go test 'a' \"b\" c\\ d 2>&1 | cat && (npm run x; { ls; })")
	f.Fuzz(func(t *testing.T, script string) {
		for _, part := range slices.Concat(place.posixParts(bash, script), place.posixParts(sh, script),
			place.plainParts(script, true)) {
			if part.Prefix < 1 || part.Prefix > len(part.Words) || !filepath.IsAbs(part.Executable) ||
				slices.Contains(exactOnly, unversioned(part.Executable)) {
				t.Errorf("%q gave %+v", script, part)
			}
			if !strings.ContainsAny(script, `'\`) && (strings.Contains(script, "`") || strings.Contains(script, "$(")) {
				t.Errorf("%q has a substitution, and gave %+v", script, part)
			}
		}
	})
}

func TestBatchArgumentsStayText(t *testing.T) {
	line, _ := batchLine([]string{`C:\A B\x.cmd`, "plain", "a&b", "", `dir name\`})
	if line != `"C:\A B\x.cmd" plain "a&b" "" "dir name\\"` {
		t.Errorf("got %s", line)
	}
	for _, word := range []string{`a"&b`, "%PATH%", "a\nb"} {
		if _, err := batchLine([]string{"x.cmd", word}); fault.CodeOf(err) != fault.InvalidArgument {
			t.Errorf("%q: err = %v", word, err)
		}
	}
}
