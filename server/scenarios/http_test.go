package scenarios

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`

var protocols = []string{"2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}

func post(ctx context.Context, t *testing.T, url, secret string, body io.Reader, headers ...string) *http.Response {
	t.Helper()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, body)
	testenv.Must(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	if secret != "" {
		request.Header.Set("Authorization", "Bearer "+secret)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	if large, ok := body.(*strings.Reader); ok && large.Len() > 1<<20 {
		request.Header.Set("Expect", "100-continue") // or the refusal races with the upload
	}
	response, err := (&http.Transport{DisableKeepAlives: true, ExpectContinueTimeout: time.Minute}).RoundTrip(request)
	testenv.Must(t, err)
	return response
}

func TestBadRequestsAreRefusedAndTheServerGoesOn(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	revoked := f.NewClient(control.Token{Name: "revoked"}).Secret
	_, err := f.Operator.RevokeToken(t.Context(), "revoked")
	testenv.Must(t, err)
	replaced := f.NewClient(control.Token{Name: "replaced"}).Secret
	_, err = f.Operator.RegenerateToken(t.Context(), "replaced")
	testenv.Must(t, err)
	expired, err := f.Operator.CreateToken(t.Context(), control.Token{
		Name:        "brief",
		TokenLimits: control.TokenLimits{ExpiresAt: time.Now().Add(2 * time.Second)},
	})
	testenv.Must(t, err)
	time.Sleep(time.Until(expired.ExpiresAt) + 50*time.Millisecond)

	for _, test := range []struct {
		name, secret, body string
		headers            []string
		status             int
		says               string
	}{
		{"good", f.Secret, initialize, nil, 200, "Deskhand works"},
		{"local origin", f.Secret, initialize, []string{"Origin", "http://localhost:6274"}, 200, "serverInfo"},
		{"no token", "", initialize, nil, 401, "is missing"},
		{"wrong token", "dh_wrong", initialize, nil, 401, "not known"},
		{"revoked token", revoked, initialize, nil, 401, "was revoked"},
		{"replaced token", replaced, initialize, nil, 401, "not known"},
		{"expired token", expired.Secret, initialize, nil, 401, "has expired"},
		{"foreign host", f.Secret, initialize, []string{"Host", "example.com"}, 403, "Host"},
		{"host that only starts well", "", initialize, []string{"Host", "127.0.0.1.example.com:80"}, 403, "Host"},
		{"foreign origin", f.Secret, initialize, []string{"Origin", "https://example.com"}, 403, "Origin"},
		{"opaque origin", f.Secret, initialize, []string{"Origin", "null"}, 403, "Origin"},
		{"too large", f.Secret, strings.Repeat(" ", 32<<20) + initialize, nil, 413, "32 MiB"},
		{"malformed", f.Secret, `{"jsonrpc":`, nil, 400, "malformed"},
		{"unknown session", f.Secret, initialize, []string{"Mcp-Session-Id", "gone"}, 404, "session"},
	} {
		response := post(t.Context(), t, f.URL(), test.secret, strings.NewReader(test.body), test.headers...)
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode != test.status || !strings.Contains(string(body), test.says) {
			t.Errorf("%s: got %d %.200s, want %d with %q", test.name, response.StatusCode, body, test.status, test.says)
		}
	}
	if _, err := f.Try(t.Context(), "reed_file", nil); err == nil ||
		!strings.Contains(err.Error(), `the nearest is "read_file"`) {
		t.Errorf("an unknown tool gave %v", err)
	}
	f.OK("write_file", servertest.Args{"path": "big.txt", "content": strings.Repeat("a line of text\n", 400_000)})
}

func TestSessionBelongsToItsClient(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	session := f.Connect(f.Secret, "2025-11-25").Session.ID()
	other := f.NewClient(control.Token{Name: "other"})
	response := post(t.Context(), t, f.URL(), other.Secret,
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`), "Mcp-Session-Id", session)
	defer response.Body.Close()
	if response.StatusCode != http.StatusForbidden {
		t.Errorf("another client's session gave %s", response.Status)
	}
}

func TestEveryProtocolGetsProgressAndCanCancel(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			f := servertest.Start(t, servertest.Options{ApprovalWait: "5m"})
			f.Write("a.txt", "a")
			client := f.Connect(f.Secret, protocol)
			if got := client.Session.InitializeResult().ProtocolVersion; got != protocol {
				t.Fatalf("agreed on %s", got)
			}
			ctx, cancel := context.WithCancel(t.Context())
			params := &mcp.CallToolParams{Name: "delete_file", Arguments: servertest.Args{"path": "a.txt"}}
			params.SetProgressToken("p")
			go client.Session.CallTool(ctx, params) //nolint:errcheck // it is cancelled
			for message := range client.Progress {
				if strings.Contains(message, "approval") {
					break
				}
			}
			f.Asked()
			cancel()
			testenv.Eventually(t, "the request to be withdrawn", func() bool {
				approvals, err := f.Operator.Approvals(t.Context())
				return err == nil && len(approvals) == 0
			})
			client.OK("read_file", servertest.Args{"path": "a.txt"})
		})
	}
}

func TestAllowRunsNothingForAClientThatHungUp(t *testing.T) {
	f := servertest.Start(t, servertest.Options{ApprovalWait: "5m"})
	f.Write("a.txt", "a")
	session := f.Connect(f.Secret, "2025-06-18").Session.ID()
	call := `{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"delete_file","arguments":{"path":"a.txt"}}}`
	// That this returns shows that the headers do not wait for the answer.
	response := post(t.Context(), t, f.URL(), f.Secret, strings.NewReader(call), "Mcp-Session-Id", session)
	testenv.Eventually(t, "the agent to wait", func() bool { return f.Asked().Waiting })
	_ = response.Body.Close()
	testenv.Eventually(t, "the agent to stop waiting", func() bool { return !f.Asked().Waiting })
	f.Answer(control.AllowOnce)
	f.OK("read_file", servertest.Args{"path": "a.txt"})
	f.OK("delete_file", servertest.Args{"path": "a.txt"})
}

func TestStopDeniesWhatWaitsAndClosesThePort(t *testing.T) {
	f := servertest.Start(t, servertest.Options{ApprovalWait: "5m"})
	f.Write("a.txt", "a")
	address := f.URL()
	replies := inBackground(t, f.Client, "delete_file", servertest.Args{"path": "a.txt"})
	f.Asked()
	status, err := f.Operator.Stop(t.Context())
	testenv.Must(t, err)
	reply := <-replies
	if reply.Code() != fault.Denied || status.State != control.StateStopped || status.WaitingApprovals != 0 {
		t.Errorf("after Stop: %s, %+v", reply.Head, status)
	}
	parsed, _ := url.Parse(address)
	listener, err := net.Listen("tcp", parsed.Host)
	testenv.Must(t, err)

	// The port is taken now, so Start picks another; once it is free, Restart keeps it.
	status, err = f.Operator.Start(t.Context())
	testenv.Must(t, err)
	testenv.Must(t, listener.Close())
	restarted, err := f.Operator.Restart(t.Context())
	testenv.Must(t, err)
	if status.MCPURL == address || restarted.MCPURL != status.MCPURL {
		t.Errorf("the URLs were %s, %s, %s", address, status.MCPURL, restarted.MCPURL)
	}
	withSession := f.Connect(f.Secret, "2025-06-18")
	_, err = f.Operator.Restart(t.Context())
	testenv.Must(t, err)
	testenv.Eventually(t, "the session to work again", func() bool {
		// its old connection may be tried first
		reply, _ := withSession.Try(t.Context(), "read_file", servertest.Args{"path": "a.txt"})
		return reply.OK
	})
}

func inBackground(t *testing.T, client *servertest.Client, tool string, args servertest.Args) <-chan servertest.Reply {
	replies := make(chan servertest.Reply, 1)
	go func() {
		reply, err := client.Try(t.Context(), tool, args)
		if err != nil {
			reply.Head = err.Error()
		}
		replies <- reply
	}()
	return replies
}

// The SDK recovers no panic, and its client has one at a message without params.
func TestMessagesWithoutParamsAreSurvived(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	session := f.Connect(f.Secret, "2025-11-25").Session.ID()
	for _, method := range strings.Fields(`initialize ping server/discover completion/complete logging/setLevel tools/list tools/call prompts/list prompts/get
		resources/list resources/read resources/templates/list resources/subscribe resources/unsubscribe subscriptions/listen
		notifications/cancelled notifications/initialized notifications/progress notifications/roots/list_changed`) {
		for _, rest := range []string{
			``, `,"params":null`, `,"params":{}`, `,"id":1`, `,"id":2,"params":null`, `,"id":3,"params":{}`,
		} {
			for _, headers := range [][]string{
				{"Mcp-Session-Id", session},
				{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method},
				{control.BridgeHeader, "1"},
			} {
				response := post(t.Context(), t, f.URL(), f.Secret,
					strings.NewReader(`{"jsonrpc":"2.0","method":"`+method+`"`+rest+`}`), headers...)
				_ = response.Body.Close()
				if response.StatusCode >= http.StatusInternalServerError {
					t.Errorf("%s%s with %v: %s", method, rest, headers, response.Status)
				}
			}
		}
	}
	f.OK("server_health", nil)
}
