package e2e

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
)

// agent is the official TypeScript SDK's client, in client.mjs.
type agent struct {
	t        *testing.T
	calls    io.Writer
	outcomes chan outcome
	early    map[int]outcome
	lastID   int
}

type outcome struct {
	ID      int
	Texts   []string
	Failure string
}

// reply is the first block of a tool's reply.
type reply struct {
	OK      bool
	Summary string
	Data    struct {
		OperationID string `json:"operation_id"`
		JobID       string `json:"job_id"`
	}
	Errors []fault.Error
	// failure is set when the call never got a reply.
	failure string
}

func (in *install) agentOverHTTP(name string) *agent {
	token := query[control.Token](in, "token", "create", "--name", name)
	return in.agent("http", query[control.Status](in, "status").MCPURL, token.Secret)
}

func (in *install) agentOverStdio(name string) *agent {
	return in.agent(slices.Concat([]string{"stdio"}, in.program, []string{"stdio", "--client", name})...)
}

func (in *install) agent(arguments ...string) *agent {
	t := in.t
	t.Helper()
	if _, err := os.Stat("node_modules/@modelcontextprotocol/sdk"); err != nil {
		testenv.Missing(t, "the MCP TypeScript SDK")
	}
	cmd := exec.Command(testenv.Need(t, "node"), append([]string{"client.mjs"}, arguments...)...)
	cmd.Env = in.env
	calls, err := cmd.StdinPipe()
	must(t, err)
	outcomes, err := cmd.StdoutPipe()
	must(t, err)
	a := &agent{t: t, calls: calls, outcomes: make(chan outcome, 256), early: map[int]outcome{}}
	node := spawn(t, cmd)
	t.Cleanup(func() { // lets it end the bridge that it started
		calls.Close()
		node.ends()
	})
	go func() {
		defer close(a.outcomes)
		for lines := json.NewDecoder(outcomes); ; {
			var next outcome
			if lines.Decode(&next) != nil {
				return
			}
			a.outcomes <- next
		}
	}()
	return a
}

// begin makes a call, and returns the function that waits for its reply.
func (a *agent) begin(tool string, arguments args) func() reply {
	a.t.Helper()
	a.lastID++
	id := a.lastID
	must(a.t, json.NewEncoder(a.calls).Encode(args{"id": id, "name": tool, "args": arguments}))
	return func() reply {
		a.t.Helper()
		for a.early[id].ID == 0 {
			select {
			case next, open := <-a.outcomes:
				if !open {
					a.t.Fatalf("the client ended during %s", tool)
				}
				a.early[next.ID] = next
			case <-time.After(2 * patience):
				a.t.Fatalf("no reply to %s", tool)
			}
		}
		got := reply{failure: a.early[id].Failure}
		if got.failure == "" {
			must(a.t, json.Unmarshal([]byte(a.early[id].Texts[0]), &got))
		}
		return got
	}
}

func (a *agent) call(tool string, arguments args) reply {
	a.t.Helper()
	return a.begin(tool, arguments)()
}

func (r reply) wantOK(t *testing.T) reply {
	t.Helper()
	if !r.OK {
		t.Fatalf("the call failed: %+v", r)
	}
	return r
}

func (r reply) wantError(t *testing.T, code fault.Code) fault.Error {
	t.Helper()
	if len(r.Errors) == 0 || r.Errors[0].Code != code {
		t.Fatalf("got %+v, want the error %s", r, code)
	}
	return r.Errors[0]
}
