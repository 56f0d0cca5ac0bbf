// Package servertest runs a real server in a test, with real MCP clients.
package servertest

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"deskhand/server"
	"deskhand/server/control"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/testenv"
	"deskhand/server/worker"
)

// Long work asks the system bus to keep the computer awake, and tests leave the real one alone.
func init() { _ = os.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path="+os.DevNull) }

// Main is the TestMain of a package whose tests run commands.
func Main(m *testing.M) {
	worker.Enter()
	os.Exit(testenv.WithOwnTrash(m.Run))
}

// Options configure Start.
type Options struct {
	// Mode is auto if empty. Profile is full.
	Mode    control.Mode
	Profile string
	// ApprovalWait is "0s" if empty, so a call that asks is pending at once.
	ApprovalWait string
	// Sandbox is "off" if empty, so that a command asks alike on every system.
	Sandbox string
	// Workspace is a new folder if empty.
	Workspace string
}

// Fixture is a running server with one workspace and the client "agent".
type Fixture struct {
	*Client
	Operator *control.Client
	// Home holds the state. Outside is a folder that is no workspace.
	Home, Workspace, Outside string

	tb      testing.TB
	options Options
	server  *server.Server
}

// Start starts a server that lasts for the test.
func Start(tb testing.TB, options Options) *Fixture {
	tb.Helper()
	root := TempDir(tb)
	f := &Fixture{
		tb: tb, options: options, Home: filepath.Join(root, "home"),
		Workspace: cmp.Or(options.Workspace, filepath.Join(root, "ws")), Outside: filepath.Join(root, "outside"),
	}
	testenv.Must(tb, os.MkdirAll(f.Workspace, 0o755))
	testenv.Must(tb, os.MkdirAll(f.Outside, 0o755))
	f.open()
	tb.Cleanup(func() {
		// Jobs would outlive the test, and hold its folders.
		if _, err := f.Operator.CancelJobs(context.Background()); err != nil {
			tb.Error(err)
		}
		testenv.Must(tb, f.server.Close())
	})
	f.Client = f.NewClient(control.Token{Name: "agent"})
	return f
}

func (f *Fixture) open() {
	f.tb.Helper()
	var err error
	f.server, err = server.New(context.Background(), f.Home, server.Options{Version: "test", Flags: server.Flags{
		Listen:       "127.0.0.1:0",
		PanelListen:  "127.0.0.1:0",
		Mode:         f.options.Mode,
		Profile:      cmp.Or(f.options.Profile, "full"),
		ApprovalWait: cmp.Or(f.options.ApprovalWait, "0s"),
		Sandbox:      cmp.Or(f.options.Sandbox, "off"),
		Workspaces:   []string{f.Workspace},
	}})
	testenv.Must(f.tb, err)
	testenv.Must(f.tb, f.server.Start(context.Background()))
	f.Operator = f.server.Client()
}

// Reopen quits the server, runs meanwhile if it is set, and starts a new
// server on the same state. "agent" connects again.
func (f *Fixture) Reopen(meanwhile func()) {
	f.tb.Helper()
	testenv.Must(f.tb, f.server.Close())
	if meanwhile != nil {
		meanwhile()
	}
	f.open()
	f.Client = f.Connect(f.Secret, "")
}

// URL is the MCP endpoint's.
func (f *Fixture) URL() string {
	f.tb.Helper()
	status, err := f.Operator.Status(context.Background())
	testenv.Must(f.tb, err)
	return status.MCPURL
}

// NewClient makes a token and connects with it.
func (f *Fixture) NewClient(token control.Token) *Client {
	f.tb.Helper()
	token, err := f.Operator.CreateToken(context.Background(), token)
	testenv.Must(f.tb, err)
	return f.Connect(token.Secret, "")
}

// Asked waits for a request to be put to the user, and returns the oldest.
func (f *Fixture) Asked() control.Approval {
	f.tb.Helper()
	var approvals []control.Approval
	testenv.Eventually(f.tb, "a request to wait", func() bool {
		var err error
		approvals, err = f.Operator.Approvals(context.Background())
		testenv.Must(f.tb, err)
		return len(approvals) > 0
	})
	return approvals[0]
}

// Answer answers the oldest request, once there is one.
func (f *Fixture) Answer(choice control.Choice) control.Approval {
	f.tb.Helper()
	asked := f.Asked()
	testenv.Must(f.tb, f.Operator.Answer(context.Background(), asked.ID, control.Answer{Choice: choice}))
	return asked
}

// Path is a slash-separated path in the workspace.
func (f *Fixture) Path(name string) string {
	return filepath.Join(f.Workspace, filepath.FromSlash(name))
}

// Write writes a file in the workspace, with its folders, and returns its path.
func (f *Fixture) Write(name, content string) string {
	f.tb.Helper()
	path := f.Path(name)
	testenv.Must(f.tb, os.MkdirAll(filepath.Dir(path), 0o755))
	testenv.Must(f.tb, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Read reads a file in the workspace.
func (f *Fixture) Read(name string) string {
	f.tb.Helper()
	content, err := os.ReadFile(f.Path(name))
	testenv.Must(f.tb, err)
	return string(content)
}

// TempDir is tb.TempDir, resolved as the server will spell it.
func TempDir(tb testing.TB) string {
	tb.Helper()
	dir, err := fspath.ResolveTyped(tb.TempDir())
	testenv.Must(tb, err)
	return dir
}

// Data decodes a reply's data.
func Data[T any](tb testing.TB, reply Reply) T {
	tb.Helper()
	var data T
	if err := json.Unmarshal(reply.Data, &data); err != nil {
		tb.Fatalf("the data of %s: %v", reply.Head, err)
	}
	return data
}

// For gives the same server and client to a subtest.
func (f *Fixture) For(tb testing.TB) *Fixture {
	fixture, client := *f, *f.Client
	fixture.tb, client.tb, fixture.Client = tb, tb, &client
	return &fixture
}
