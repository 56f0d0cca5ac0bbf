package upstream_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
	"deskhand/server/testenv/standin"
)

type args = servertest.Args

var must = testenv.Must

func TestMain(m *testing.M) {
	standin.Enter()
	servertest.Main(m)
}

// fixture is Deskhand with a stand-in, which is to be the server "up".
type fixture struct {
	*servertest.Fixture
	standin.Folder
	t *testing.T
}

func reading(name string) *mcp.Tool { return standin.Tool(name, "The tool "+name+".", true) }
func writing(name string) *mcp.Tool { return standin.Tool(name, "The tool "+name+".", false) }

func start(t *testing.T, mode control.Mode, tools ...*mcp.Tool) *fixture {
	t.Helper()
	t.Parallel()
	folder := standin.Folder(servertest.TempDir(t))
	must(t, folder.Offer(tools...))
	return &fixture{servertest.Start(t, servertest.Options{Mode: mode}), folder, t}
}

// serving is start with the stand-in added and approved.
func serving(t *testing.T, mode control.Mode, tools ...*mcp.Tool) *fixture {
	t.Helper()
	f := start(t, mode, tools...)
	f.add(f.Entry("up"))
	f.approve("up")
	return f
}

func (f *fixture) add(entry control.ServerEntry) control.Server {
	f.t.Helper()
	s, err := f.Operator.AddServer(f.t.Context(), entry)
	must(f.t, err)
	return s
}

func (f *fixture) approve(name string) {
	f.t.Helper()
	tools, err := f.Operator.ServerTools(f.t.Context(), name, true)
	must(f.t, err)
	_, err = f.Operator.ApproveTools(f.t.Context(), name, tools)
	must(f.t, err)
}

func (f *fixture) server() control.Server {
	f.t.Helper()
	s, err := f.Operator.Server(f.t.Context(), "up")
	must(f.t, err)
	return s
}

func (f *fixture) awaitState(state control.ServerState) {
	f.t.Helper()
	testenv.Eventually(f.t, "the server to be "+string(state), func() bool { return f.server().State == state })
}

func (f *fixture) log() string {
	f.t.Helper()
	lines, err := f.Operator.ServerLog(f.t.Context(), "up", 5000)
	must(f.t, err)
	return strings.Join(lines, "\n")
}

func (f *fixture) config() string {
	f.t.Helper()
	text, err := os.ReadFile(filepath.Join(f.Home, "config.json"))
	must(f.t, err)
	return string(text)
}

func (f *fixture) setConfig(text string) {
	f.t.Helper()
	must(f.t, os.WriteFile(filepath.Join(f.Home, "config.json"), []byte(text), 0o600))
}

// up calls a tool of "up", and expects a code.
func (f *fixture) up(code fault.Code, name string, arguments args) servertest.Reply {
	f.t.Helper()
	return f.Fails(code, "call_tool_destructive", args{"name": "up:" + name, "args": arguments})
}

// allowed makes a call that must ask, allows it, and returns the pop-up and the reply.
func (f *fixture) allowed(choice control.Choice, tool string, arguments args) (control.Approval, servertest.Reply) {
	f.t.Helper()
	pending := f.Fails(fault.ApprovalPending, tool, arguments)
	return f.Answer(choice), f.Call("approval_wait", args{"approval_id": pending.Field("approval_id")})
}

func (f *fixture) awaitGone(record string) {
	f.t.Helper()
	if len(f.Noted(record)) == 0 {
		f.t.Fatalf("there are no %s", record)
	}
	for _, word := range f.Noted(record) {
		pid, _ := strconv.Atoi(word)
		testenv.Eventually(f.t, "process "+word+" to end", func() bool {
			_, alive := proc.Identify(pid)
			return !alive
		})
	}
}

// checkKeptSecret looks for secrets in all of the state but the keyring's file.
func (f *fixture) checkKeptSecret(secrets ...string) {
	f.t.Helper()
	home := os.DirFS(f.Home)
	must(f.t, fs.WalkDir(home, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(path, "secrets") && path != "lock" {
			content, _ := fs.ReadFile(home, path) // Windows locks some
			lacks(f.t, path+": "+string(content), secrets...)
		}
		return err
	}))
}

func text[T any](value T) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

var has = testenv.WantIn

var lacks = testenv.WantNotIn
