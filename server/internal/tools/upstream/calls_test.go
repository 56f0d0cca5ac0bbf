package upstream_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/standin"
)

func TestCallsPassTheGate(t *testing.T) {
	own := writing("own")
	own.InputSchema = json.RawMessage(`{"type":"object","properties":{"dry_run":{"type":"boolean"}}}`)
	f := serving(t, control.ModeAuto, reading("echo"), writing("write"), own)
	has(t, f.OK("call_tool_read", args{"name": "up:echo", "args": args{"text": "<a>", "count": "5"}}).Text, `"count":5`)
	has(t, f.OK("up:echo", args{"text": "direct"}).Text, "direct")
	has(t, f.Fails(fault.Denied, "call_tool_write", args{"name": "up:write"}).Head, "call_tool_destructive")
	has(t, f.up("", "write", args{"dry_run": "true"}).Head, `"decision":"ask"`)

	asked, reply := f.allowed(control.AllowAlways, "call_tool_destructive", args{
		"name": "up:write",
		"args": args{"text": "a\nb", "count": 2},
	})
	want := []string{"count: 2", "text:", "  │ a", "  │ b"}
	if !slices.Equal(asked.Preview.Notes, want) || asked.Tool != "up:write" || reply.Field("operation_id") == "" {
		t.Errorf("the pop-up is %+v, and the reply %s", asked, reply.Head)
	}
	has(t, text(asked.Grants), "agent may call up:write")
	f.up("", "write", nil)
	f.up(fault.ApprovalPending, "own", args{"dry_run": true})
	if calls := f.Noted("calls"); !slices.Equal(calls, []string{"echo", "echo", "write", "write"}) {
		t.Errorf("the calls were %v", calls)
	}
}

func TestRepliesArePassedOn(t *testing.T) {
	f := serving(t, control.ModeAuto, reading("repeat"), reading("picture"), reading("fail"), reading("refuse"))
	big := f.up("", "repeat", args{"text": "line\n", "count": 200_000})
	has(t, f.OK("read_result", args{"result_id": big.Field("result_id"), "offset": 999_995}).Head,
		"Bytes 999995 to 1000000")
	if wide := f.up("", "picture", args{"count": 4000}); len(wide.Images) != 1 || len(wide.Warnings) != 1 {
		t.Errorf("%d pictures, with %s", len(wide.Images), wide.Head)
	}
	has(t, f.up(fault.CommandFailed, "fail", args{"text": "why"}).Text, "why")
	has(t, f.up(fault.CommandFailed, "refuse", nil).Head, "no, thank you")
	has(t, f.up(fault.Unavailable, "repeat", args{"text": strings.Repeat("x", 1024), "count": 33 << 10}).Head,
		"over 32 MiB")
	f.up("", "repeat", nil)
}

func (f *fixture) awaitCalls(count int) {
	f.t.Helper()
	testenv.Eventually(f.t, "the call to arrive", func() bool { return len(f.Noted("calls")) >= count })
}

func (f *fixture) checkProgressAndCancellation() {
	f.t.Helper()
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	go f.Session.CallTool(ctx, &mcp.CallToolParams{Meta: mcp.Meta{"progressToken": "p"}, Name: "up:wait"}) //nolint:errcheck // it is cancelled
	testenv.Eventually(f.t, "progress", func() bool { return len(f.Progress) > 0 && <-f.Progress == "halfway" })
	f.up("", "echo", nil)
	cancel()
	testenv.Eventually(f.t, "the server to hear of it", func() bool { return len(f.Noted("cancelled")) == 1 })
}

func TestProgressAndCancellationArePassedOn(t *testing.T) {
	serving(t, control.ModeTrust, writing("wait"), reading("echo")).checkProgressAndCancellation()
}

func TestAWriteThatMayHaveRunIsNeverSentAgain(t *testing.T) {
	f := serving(t, control.ModeTrust, writing("crash"), reading("echo"))
	f.up(fault.Uncertain, "crash", nil)
	f.up("", "echo", nil) // at once, whatever the backoff
	has(t, f.up(fault.Uncertain, "crash", nil).Head, "cut short earlier")
	has(t, f.OK("list_uncertain_operations", nil).Head, "up:crash")
	if calls := f.Noted("calls"); !slices.Equal(calls, []string{"crash", "echo"}) {
		t.Errorf("the calls were %v", calls)
	}
}

func TestAServerComesBackByItself(t *testing.T) {
	f := serving(t, control.ModeTrust, reading("crash"))
	f.up(fault.Unavailable, "crash", nil)
	testenv.Eventually(t, "a second start", func() bool { return len(f.Noted("starts")) == 2 })
	f.awaitState(control.ServerConnected)
}

func TestAServerThatHangsOrFloodsHarmsNoOther(t *testing.T) {
	f := serving(t, control.ModeTrust, reading("flood"), reading("wait"), reading("echo"))
	mute := standin.Folder(f.Outside)
	must(t, mute.Set("mute"))
	f.setConfig(text(args{"mcpServers": []control.ServerEntry{f.Entry("up"), mute.Entry("mute")}}))
	has(t, f.up("", "flood", args{"count": 20_000}).Text, "20000")
	if log := f.log(); !strings.Contains(log, "a banner") || strings.Count(log, "\n") > 4000 {
		t.Errorf("the log has %d lines", strings.Count(log, "\n"))
	}
	s, _ := f.Operator.Server(t.Context(), "mute")
	if s.State != control.ServerConnecting || len(f.Noted("starts")) != 1 {
		t.Errorf("the mute one is %s, and the other started %d times", s.State, len(f.Noted("starts")))
	}
	testenv.Eventually(t, "the mute one to start", func() bool { return len(mute.Noted("starts")) > 0 })
	must(t, f.Operator.RemoveServer(t.Context(), "mute"))
	(&fixture{f.Fixture, mute, t}).awaitGone("starts")
}

func TestAServerThatHangsIsReplaced(t *testing.T) {
	f := serving(t, control.ModeTrust, reading("wait"), reading("echo"))
	entry := f.Entry("up")
	entry.TimeoutSec = 3
	f.setConfig(text(args{"mcpServers": []control.ServerEntry{entry}}))
	f.awaitState(control.ServerConnected)
	f.up(fault.Timeout, "wait", nil)
	must(t, f.Set("mute"))
	starts := len(f.Noted("starts"))
	f.up(fault.Unavailable, "echo", nil)
	must(t, f.Clear("mute"))
	f.awaitState(control.ServerConnected)
	f.up("", "echo", nil)
	if len(f.Noted("starts")) == starts {
		t.Error("it was not started again")
	}
}

func TestNoProcessIsLeftBehind(t *testing.T) {
	f := serving(t, control.ModeTrust, reading("spawn"))
	must(t, standin.Folder(f.Outside).Set("mute"))
	f.up("", "spawn", args{"text": f.Outside})
	_, err := f.Operator.DisableServer(t.Context(), "up")
	must(t, err)
	f.awaitGone("children")
	has(t, f.up(fault.Unavailable, "spawn", nil).Head, "disabled")

	_, err = f.Operator.EnableServer(t.Context(), "up")
	must(t, err)
	f.up("", "spawn", args{"text": f.Outside})
	f.Reopen(func() {
		f.awaitGone("children")
		f.awaitGone("starts")
	})
	f.up("", "spawn", args{"text": f.Outside})
}

func TestMessagesWithoutTheirMembersHarmNobody(t *testing.T) {
	f := serving(t, control.ModeTrust, reading("print"))
	var lines []string
	for _, method := range strings.Fields(`ping roots/list sampling/createMessage elicitation/create notifications/cancelled notifications/progress
		notifications/message notifications/resources/updated notifications/elicitation/complete notifications/subscriptions/acknowledged`) {
		for _, params := range []string{``, `,"params":null`, `,"params":{}`, `,"params":[]`} {
			head := `{"jsonrpc":"2.0","method":"` + method + `"` + params
			lines = append(lines, head+"}", head+`,"id":`+text(text(len(lines)))+"}")
		}
	}
	lines = append(lines, `{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"the last"}}`)
	f.up("", "print", args{"text": strings.Join(lines, "\n")})
	testenv.Eventually(t, "the last message", func() bool { return strings.Contains(f.log(), "the last") })
}

func TestADeniedServerIsNotCalledEvenToRead(t *testing.T) {
	f := serving(t, control.ModeTrust, reading("echo"))
	call := args{"name": "up:echo", "args": args{"text": "a"}}
	f.OK("call_tool_read", call)
	must(t, f.Operator.AddDenyRule(t.Context(), control.DenyRule{Pattern: "server:up"}))
	if reply := f.Fails(fault.Denied, "call_tool_read", call); !strings.Contains(reply.Head, "server:up") {
		t.Errorf("the denial does not name the rule: %s", reply.Head)
	}
}
