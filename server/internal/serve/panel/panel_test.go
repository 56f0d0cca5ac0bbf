package panel_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"deskhand/desktop"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

const stopArgument = "press-stop"

// With stopArgument, a URL and a key, the test program is a command that an agent runs.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == stopArgument {
		status, body, _ := send("POST "+os.Args[2]+"/api/v1/stop", "", control.KeyHeader, os.Args[3])
		fmt.Println(status, body)
		return
	}
	servertest.Main(m)
}

// open makes a request such as "GET URL". The headers are names and values in turn.
func open(line, body string, headers ...string) (*http.Response, error) {
	method, url, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	return (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Do(request)
}

func send(line, body string, headers ...string) (status int, reply string, _ http.Header) {
	response, err := open(line, body, headers...)
	if err != nil {
		return 0, err.Error(), nil
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content), response.Header
}

func start(t *testing.T, options servertest.Options) (f *servertest.Fixture, url, key string) {
	f = servertest.Start(t, options)
	made, err := f.Operator.NewPanelKey(t.Context())
	testenv.Must(t, err)
	return f, panelURL(t, f), made.Key
}

func panelURL(t *testing.T, f *servertest.Fixture) string {
	status, err := f.Operator.Status(t.Context())
	testenv.Must(t, err)
	return status.PanelURL
}

func TestWhoGetsIn(t *testing.T) {
	f, url, key := start(t, servertest.Options{})
	const header = control.KeyHeader
	for _, test := range []struct {
		line    string
		headers []string
		want    int
	}{
		{"GET /healthz", nil, 200}, {"GET /", nil, 200},
		{"GET /api/v1/status", nil, 401}, {"GET /events", nil, 401}, {"GET /metrics", nil, 401},
		{"GET /api/v1/status?key=" + key, nil, 401},
		{"GET /api/v1/status", []string{header, f.Secret}, 401},
		{"GET /api/v1/status", []string{"Authorization", "Bearer " + f.Secret}, 401},
		{"POST /session", []string{header, key}, 401},
		{"GET /api/v1/status", []string{header, key}, 200},
		{"GET /api/v1/tokens", []string{"Authorization", "Bearer " + key}, 200},
		{"POST /api/v1/restart", []string{header, key, "Origin", url}, 200},
		{"POST /api/v1/stop", []string{header, key, "Origin", "http://127.0.0.1:1"}, 403},
		{"POST /api/v1/stop", []string{header, key, "Origin", "null"}, 403},
		{"OPTIONS /api/v1/stop", []string{"Origin", "https://example.com"}, 403},
		{"GET /api/v1/status", []string{header, key, "Host", "example.com"}, 403},
		{"POST /api/v1/panel/key", []string{header, key}, 403},
		{"POST /api/v1/%70anel/links", []string{header, key}, 403},
		{"GET /api/v1/nothing", []string{header, key}, 404},
	} {
		status, body, headers := send(strings.Replace(test.line, " ", " "+url, 1), "", test.headers...)
		if status != test.want || headers.Get("X-Request-Id") == "" || headers.Get("X-Frame-Options") != "DENY" {
			t.Errorf("%s %q: %d %.200s %v", test.line, test.headers, status, body, headers)
		}
	}
	if status, _, _ := send("POST "+f.URL(), "{}", "Authorization", "Bearer "+key); status != http.StatusUnauthorized {
		t.Errorf("the MCP port answers the control key with %d", status)
	}
	if _, page, _ := send("GET "+url, ""); !strings.Contains(page, "<title>"+desktop.PanelTitle+"</title>") {
		t.Error("the page has another title")
	}
}

func TestALinkWorksOnceAndTheKeyUntilItIsRevoked(t *testing.T) {
	f, url, key := start(t, servertest.Options{})
	want := func(wanted int, line, key string) string {
		t.Helper()
		status, body, _ := send(strings.Replace(line, " ", " "+url, 1), "", control.KeyHeader, key)
		if status != wanted {
			t.Fatalf("%s: %d %s", line, status, body)
		}
		return body
	}
	f.Reopen(nil)
	url = panelURL(t, f)
	want(200, "GET /api/v1/status", key)

	link, err := f.Operator.PanelLink(t.Context())
	testenv.Must(t, err)
	_, secret, _ := strings.Cut(link.URL, "#")
	want(401, "GET /api/v1/status", secret)
	var session control.PanelKey
	testenv.Must(t, json.Unmarshal([]byte(want(200, "POST /session", secret)), &session))
	want(401, "POST /session", secret)

	events, err := open("GET "+url+"/events", "", control.KeyHeader, session.Key)
	testenv.Must(t, err)
	defer events.Body.Close()
	want(200, "POST /api/v1/stop", session.Key)
	lines := bufio.NewScanner(events.Body)
	for lines.Text() != "event: status" {
		if !lines.Scan() {
			t.Fatal("no event came")
		}
	}
	testenv.Must(t, f.Operator.RevokePanelKey(t.Context()))
	_, _ = io.Copy(io.Discard, events.Body) // the stream ends
	for _, old := range []string{key, session.Key, ""} {
		want(401, "GET /api/v1/status", old)
	}
}

func TestAnAgentsCommandCannotUseTheKey(t *testing.T) {
	f, url, key := start(t, servertest.Options{Mode: control.ModeTrust})
	self, err := os.Executable()
	testenv.Must(t, err)
	command := servertest.Args{"command": fmt.Sprintf(`"%s" %s %s %s`, self, stopArgument, url, key)}
	if runtime.GOOS == "windows" {
		command["shell"] = "cmd"
	}
	reply := f.OK("run_shell", command)
	if !strings.Contains(reply.Text, "403") || !strings.Contains(reply.Text, "that Deskhand started") {
		t.Errorf("the command got %s", reply.Text)
	}
	if rows, err := f.Operator.Activity(t.Context(), control.ActivityFilter{Severity: control.High}); err != nil ||
		len(rows) != 1 || strings.Contains(rows[0].Command, key) {
		t.Errorf("the record has %+v: %v", rows, err)
	}
}

func TestRequestIDsAndMetrics(t *testing.T) {
	f, url, key := start(t, servertest.Options{})
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"server_health"}}`
	_, _, viaMCP := send("POST "+f.URL(), call, "Authorization", "Bearer "+f.Secret, control.BridgeHeader, "1",
		"X-Request-Id", "not plain!",
		"Content-Type", "application/json", "Accept", "application/json, text/event-stream",
		"Mcp-Protocol-Version", "2025-06-18")
	_, _, viaAPI := send("POST "+url+"/api/v1/calls", `{"tool":"made\"up"}`, control.KeyHeader, key,
		"X-Request-Id", "mine-1")
	if viaAPI.Get("X-Request-Id") != "mine-1" || !strings.HasPrefix(viaMCP.Get("X-Request-Id"), "req_") {
		t.Fatalf("the replies have %v and %v", viaAPI, viaMCP)
	}
	for id, client := range map[string]string{"mine-1": "cli", viaMCP.Get("X-Request-Id"): "agent"} {
		if entry, err := f.Operator.ActivityEntry(t.Context(), id); err != nil || entry.Client != client {
			t.Errorf("%s is %+v: %v", id, entry, err)
		}
	}
	f.Fails(fault.ApprovalPending, "list_directory", servertest.Args{"path": f.Outside})
	_, text, _ := send("GET "+url+"/metrics", "", "Authorization", "Bearer "+key)
	for _, line := range []string{
		"# TYPE deskhand_calls_total counter",
		`deskhand_calls_total{client="agent",tool="server_health",status="ok"} 1`,
		`deskhand_call_duration_seconds_count{tool="unknown"} 1`, "deskhand_waiting_approvals 1", "deskhand_running 1",
		`deskhand_health{level="degraded"} 0`,
	} {
		if !strings.Contains(text, line+"\n") {
			t.Errorf("%s is not in\n%s", line, text)
		}
	}
}
