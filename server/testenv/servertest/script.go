package servertest

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"deskhand/server/control"
	"deskhand/server/internal/host/fs/fspath"
)

// Update says to rewrite golden files with what the tests got.
var Update = flag.Bool("update", false, "rewrite golden files")

// RunScripts runs the txtar scripts in dir, each against a server of its own.
// A script's files are its workspace, $WORK; $OUTSIDE is a folder that is none.
// Beside testscript's commands it has:
//
//	[!] call TOOL [JSON]   stdout is the reply's line of JSON, then its text
//	walk TOOL JSON         is call, and makes it a case of the walk over the catalog
//	walk-asking TOOL JSON  is the same for a call that asks even in trust mode; it answers once
//	watch TOOL JSON        is call, for the read that shows what the next walk changes
//	code CODE              the last reply failed with this code
//	text FILE              the last reply's text is this file's
//	save NAME FIELD        $NAME becomes that member of the last reply's data
//	asks                   stdout is the oldest waiting request, as JSON
//	answer CHOICE [REASON] answers it: once, hour, always or deny
//	mode MODE
//	client NAME [LIMITS]   calls are this client's from here on; LIMITS is JSON
//	unquote-to FILE TEXT   writes TEXT, with Go's escapes, to FILE
//	bytes FILE TEXT        FILE holds exactly TEXT, with Go's escapes
//	restart                quits the server and starts it again
//
// The walk (app/e2e/catalog_linux_test.go) shows that a tool changes nothing
// unless it is allowed to. For each case it lays the script's files out in a
// folder of its own, which is ${WORK}, and repeats the call and save lines above
// the case. So a case names its paths by ${WORK}.
//
// In JSON, ${NAME} is replaced. In stdout and text, the two folders are
// written as $WORK and $OUTSIDE, with forward slashes below them.
func RunScripts(t *testing.T, dir string) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir: dir, UpdateScripts: *Update,
		Setup: func(env *testscript.Env) error {
			work, err := fspath.ResolveTyped(env.WorkDir)
			if err != nil {
				return err
			}
			// The scripts' temporary folder would show in every listing.
			if err := os.Remove(filepath.Join(work, ".tmp")); err != nil {
				return err
			}
			tb, _ := env.T().(testing.TB)
			s := &script{Fixture: Start(tb, Options{Workspace: work}), clients: map[string]*Client{}}
			s.clients["agent"] = s.Client
			env.Setenv("OUTSIDE", s.Outside)
			env.Setenv("DESKHAND_HOME", s.Home)
			env.Values[scriptKey{}] = s
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"walk":        command(2, (*script).call),
			"walk-asking": command(2, (*script).callAndAllow),
			"watch":       command(2, (*script).call),
			"call":        command(1, (*script).call),
			"code":        command(1, (*script).code),
			"text":        command(1, (*script).text),
			"save":        command(2, (*script).save),
			"asks":        command(0, (*script).asks),
			"answer":      command(1, (*script).answer),
			"mode":        command(1, (*script).mode),
			"client":      command(1, (*script).client),
			"restart":     command(0, (*script).restart),
			"unquote-to":  command(2, (*script).unquoteTo),
			"bytes":       command(2, (*script).bytes),
		},
	})
}

type scriptKey struct{}

type script struct {
	*Fixture
	*testscript.TestScript
	clients map[string]*Client
	last    Reply
}

// command adapts a method that returns whether what it checks holds.
func command(minArgs int, run func(*script, []string) bool) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		s, _ := ts.Value(scriptKey{}).(*script)
		s.TestScript = ts
		if len(args) < minArgs {
			ts.Fatalf("it needs %d arguments", minArgs)
		}
		if run(s, append(args, "")) == negated {
			ts.Fatalf("unexpected result; the last reply was %s", s.last.Head)
		}
	}
}

var variable = regexp.MustCompile(`\$\{[A-Z_][A-Z0-9_]*\}`)

func (s *script) decode(text string, into any) {
	if text == "" {
		return
	}
	text = variable.ReplaceAllStringFunc(text, func(name string) string {
		quoted := strconv.Quote(s.Getenv(name[2 : len(name)-1]))
		return quoted[1 : len(quoted)-1]
	})
	s.Check(json.Unmarshal([]byte(text), into))
}

var windowsPath = regexp.MustCompile(`\$(WORK|OUTSIDE)(\\{1,2}[^\s"\\]*)+`)

// portable writes the fixture's folders the same way on every machine.
func (s *script) portable(text string) string {
	for name, dir := range map[string]string{"$WORK": s.Workspace, "$OUTSIDE": s.Outside} {
		text = strings.NewReplacer(strings.ReplaceAll(dir, `\`, `\\`), name, dir, name, filepath.ToSlash(dir), name).
			Replace(text)
	}
	if filepath.Separator == '/' {
		return text
	}
	return windowsPath.ReplaceAllStringFunc(text, strings.NewReplacer(`\\`, "/", `\`, "/").Replace)
}

func (s *script) print(text string) {
	_, err := fmt.Fprintln(s.Stdout(), strings.TrimSuffix(s.portable(text), "\n"))
	s.Check(err)
}

func (s *script) call(args []string) bool {
	var arguments Args
	s.decode(args[1], &arguments)
	var err error
	s.last, err = s.Try(context.Background(), args[0], arguments)
	s.Check(err)
	s.print(s.last.Head + "\n" + s.last.Text)
	return s.last.OK
}

func (s *script) callAndAllow(args []string) bool {
	return !s.call(args) && s.answer([]string{string(control.AllowOnce), ""}) && s.call(args)
}

func (s *script) code(args []string) bool { return string(s.last.Code()) == args[0] }

func (s *script) text(args []string) bool {
	got := strings.TrimSuffix(s.portable(s.last.Text), "\n")
	want := strings.TrimSuffix(s.ReadFile(args[0]), "\n")
	if got != want {
		s.Logf("got:\n%s\nwant:\n%s", got, want)
	}
	return got == want
}

func (s *script) save(args []string) bool {
	s.Setenv(args[0], s.last.Field(args[1]))
	return s.Getenv(args[0]) != ""
}

func (s *script) asks([]string) bool {
	approvals, err := s.Operator.Approvals(context.Background())
	s.Check(err)
	if len(approvals) == 0 {
		return false
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	s.Check(encoder.Encode(approvals[0]))
	s.print(out.String())
	return true
}

func (s *script) answer(args []string) bool {
	approvals, err := s.Operator.Approvals(context.Background())
	s.Check(err)
	return len(approvals) > 0 &&
		s.Operator.Answer(context.Background(), approvals[0].ID, control.Answer{
			Choice: control.Choice(args[0]),
			Reason: args[1],
		}) == nil
}

func (s *script) mode(args []string) bool {
	_, err := s.Operator.SetMode(context.Background(), control.Mode(args[0]))
	return err == nil
}

func (s *script) client(args []string) bool {
	if s.clients[args[0]] == nil {
		token := control.Token{Name: args[0]}
		s.decode(args[1], &token)
		s.clients[args[0]] = s.NewClient(token)
	}
	s.Client = s.clients[args[0]]
	return true
}

func (s *script) restart([]string) bool {
	s.Reopen(nil)
	for name, client := range s.clients {
		s.clients[name] = s.Connect(client.Secret, "")
	}
	return true
}

func (s *script) unquoted(text string) string {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	s.Check(err)
	return plain
}

func (s *script) unquoteTo(args []string) bool {
	s.Check(os.WriteFile(s.MkAbs(args[0]), []byte(s.unquoted(args[1])), 0o644))
	return true
}

func (s *script) bytes(args []string) bool {
	got := s.ReadFile(args[0])
	s.Logf("%s holds %q", args[0], got)
	return got == s.unquoted(args[1])
}
