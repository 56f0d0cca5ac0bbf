package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	ps "github.com/shirou/gopsutil/v4/process"

	"deskhand/server/control"
	"deskhand/server/testenv/testprogram"
)

func init() { testprogram.Enter() }

// caller is the Go SDK's client. Unlike agent it needs no Node, so it runs
// under Wine too, and it may call from many goroutines.
type caller struct {
	t       *testing.T
	session *mcp.ClientSession
}

type bearer string

func (secret bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	return http.DefaultTransport.RoundTrip(secret.sign(request))
}

func (secret bearer) sign(request *http.Request) *http.Request {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(secret))
	return request
}

// serveTrusting starts a server that asks nothing, and connects to it.
func (in *install) serveTrusting(secret string) (*process, caller) {
	in.t.Helper()
	server := in.launch("serve", "--mode", "trust", "--profile", "full")
	return server, in.connect(secret)
}

// connect waits for the server, and connects to it.
func (in *install) connect(secret string) caller {
	in.t.Helper()
	session, err := dial(in.t.Context(), in.awaitState(control.StateRunning).MCPURL, bearer(secret), "")
	must(in.t, err)
	in.t.Cleanup(func() { _ = session.Close() }) // its server may be gone
	return caller{in.t, session}
}

// dial speaks the latest protocol if none is given.
func dial(ctx context.Context, url string, transport http.RoundTripper, protocol string) (*mcp.ClientSession, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil)
	stream := &mcp.StreamableClientTransport{
		Endpoint: url, HTTPClient: &http.Client{Transport: transport}, MaxRetries: -1, DisableStandaloneSSE: true,
	}
	return client.Connect(ctx, stream, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
}

func (in *install) newSecret() string {
	return query[control.Token](in, "token", "create", "--name", "agent").Secret
}

// answer is a reply with what commands add to it.
type answer struct {
	reply
	Data struct {
		OperationID string            `json:"operation_id"`
		JobID       string            `json:"job_id"`
		Status      control.JobStatus `json:"status"`
		ExitCode    int               `json:"exit_code"`
	}
	head, output string
}

// try fails only if no reply came.
func (c caller) try(tool string, arguments args) (answer, error) {
	return c.tryWithin(c.t.Context(), tool, arguments)
}

func (c caller) tryWithin(ctx context.Context, tool string, arguments args) (got answer, _ error) {
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return got, err
	}
	for _, block := range result.Content[1:] {
		got.output += block.(*mcp.TextContent).Text
	}
	got.head = result.Content[0].(*mcp.TextContent).Text
	return got, json.Unmarshal([]byte(got.head), &got)
}

// dataOf reads the data of a reply as T.
func dataOf[T any](t *testing.T, got answer) T {
	t.Helper()
	var whole struct{ Data T }
	must(t, json.Unmarshal([]byte(got.head), &whole))
	return whole.Data
}

func (c caller) ok(tool string, arguments args) answer {
	c.t.Helper()
	got, err := c.try(tool, arguments)
	must(c.t, err)
	got.wantOK(c.t)
	return got
}

func acting(steps ...string) args {
	return args{"executable": testprogram.Program(), "args": testprogram.Args(steps...)}
}

// offspring lists the command lines of all that this install has started,
// which is known by a private folder in its environment.
func (in *install) offspring() (commands []string) {
	home := in.env[slices.IndexFunc(in.env, func(entry string) bool {
		return strings.HasPrefix(entry, "XDG_RUNTIME_DIR=")
	})]
	// The sandbox drops that variable, and keeps HOME.
	marks := []string{home, strings.Replace(home, "XDG_RUNTIME_DIR", "HOME", 1)}
	isMark := func(entry string) bool { return slices.Contains(marks, entry) }
	all, err := ps.Processes()
	must(in.t, err)
	for _, p := range all {
		if env, _ := p.Environ(); slices.ContainsFunc(env, isMark) { // any of them may end meanwhile
			// A kill during CreateProcess leaves a child that never starts, and so has one thread.
			if threads, _ := p.NumThreads(); threads <= 1 && runtime.GOOS == "windows" {
				continue
			}
			command, _ := p.Cmdline()
			commands = append(commands, command)
		}
	}
	return commands
}

func (in *install) awaitNoOffspring(containing string) {
	in.t.Helper()
	var left []string
	defer func() {
		if len(left) > 0 {
			in.t.Logf("stray: %q", left)
		}
	}()
	eventually(in.t, "no stray process is left", func() bool {
		left = slices.DeleteFunc(in.offspring(), func(command string) bool {
			return !strings.Contains(command, containing)
		})
		return len(left) == 0
	})
}
