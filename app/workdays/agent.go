package workdays

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// agent makes calls and checks their replies. After its first error it does nothing.
type agent struct {
	deskhand      *deskhand
	sandbox       Sandbox
	inlineScripts int
	err           error
}

// arguments are those of all the tools that it calls.
type arguments struct {
	Command string `json:"command,omitempty"`
	URL     string `json:"url,omitempty"`
	JobID   string `json:"job_id,omitempty"`
	Until   string `json:"until,omitempty"`
	WaitSec int    `json:"wait_sec,omitempty"`
}

// head is a reply's first block.
type head struct {
	Data struct {
		JobID     string `json:"job_id"`
		Sandboxed bool   `json:"sandboxed"`
	} `json:"data"`
}

// call looks for want only after the head, which may repeat the command.
func (a *agent) call(ctx context.Context, tool string, args arguments, want string) (got head) {
	if a.err != nil {
		return got
	}
	result, err := a.deskhand.callAttended(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		a.err = fmt.Errorf("%s %+v: %w", tool, args, err)
		return got
	}
	var text strings.Builder
	for _, content := range result.Content {
		if block, ok := content.(*mcp.TextContent); ok {
			fmt.Fprintln(&text, block.Text)
		}
	}
	first, output, _ := strings.Cut(text.String(), "\n")
	if result.IsError || json.Unmarshal([]byte(first), &got) != nil || !strings.Contains(output, want) {
		a.err = fmt.Errorf("%s %+v: want %q in\n%.3000s", tool, args, want, &text)
	}
	return got
}

func (a *agent) run(ctx context.Context, command, want string) {
	got := a.call(ctx, "run_shell", arguments{Command: command}, want)
	if a.err == nil && got.Data.Sandboxed != (a.sandbox == SandboxOn) {
		a.err = fmt.Errorf("the sandbox is %s, but %q has sandboxed: %t", a.sandbox, command, got.Data.Sandboxed)
	}
}

func (a *agent) runInlineScript(ctx context.Context, command string) {
	a.inlineScripts++
	a.run(ctx, command, "")
}

// startJob gives the job's id once it has printed ready.
func (a *agent) startJob(ctx context.Context, command, ready string) string {
	id := a.call(ctx, "submit_job", arguments{Command: command}, "").Data.JobID
	a.call(ctx, "job_wait", arguments{JobID: id, Until: ready, WaitSec: 45}, ready)
	return id
}
