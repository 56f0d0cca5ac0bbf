package scenarios

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func configure(t *testing.T, f *servertest.Fixture, config string) {
	testenv.Must(t, os.WriteFile(filepath.Join(f.Home, "config.json"), []byte(config), 0o600))
}

func TestAnonymousClientIsNeverAboveAsk(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
	connect := func() (*mcp.ClientSession, error) {
		return mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
			Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: f.URL(), MaxRetries: -1}, nil)
	}
	if _, err := connect(); err == nil {
		t.Fatal("by default, a client got in without a token")
	}
	configure(t, f, `{"require_mcp_auth": false}`)
	session, err := connect()
	testenv.Must(t, err)
	defer session.Close()
	guest := &servertest.Client{Session: session}
	if reply, err := guest.Try(t.Context(), "write_file",
		servertest.Args{"path": "a.txt", "content": "x"}); err != nil || reply.Code() != fault.ApprovalPending {
		t.Fatalf("a write gave %s: %v", reply.Head, err)
	}
	if asked := f.Answer(control.AllowOnce); asked.Client != "anonymous" {
		t.Errorf("it asks as %s", asked.Client)
	}
	if _, err := f.Operator.CreateToken(t.Context(), control.Token{Name: "Anonymous"}); err == nil {
		t.Error("a token took its name")
	}
	for name, value := range map[string]string{"Origin": "http://localhost:3000", "Authorization": "Bearer anonymous"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, f.URL(), strings.NewReader("{}"))
		testenv.Must(t, err)
		request.Header.Set(name, value)
		response, err := http.DefaultClient.Do(request)
		testenv.Must(t, err)
		response.Body.Close()
		if response.StatusCode != http.StatusUnauthorized {
			t.Errorf("%s: %s got %s", name, value, response.Status)
		}
	}
	configure(t, f, `{}`)
	if reply, err := guest.Try(t.Context(), "write_file",
		servertest.Args{"path": "a.txt", "content": "x"}); err == nil {
		t.Errorf("once tokens were required again, a write gave %s", reply.Head)
	}
}
