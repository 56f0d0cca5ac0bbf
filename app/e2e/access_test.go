package e2e

import (
	"net/http"
	"strings"

	"deskhand/server/control"
)

// wantShutOut checks that a secret does not open the MCP port.
func (in *install) wantShutOut(secret string) {
	in.t.Helper()
	session, err := dial(in.t.Context(), in.awaitState(control.StateRunning).MCPURL, bearer(secret), "")
	if err == nil {
		_ = session.Close()
	}
	if err == nil || !strings.Contains(err.Error(), http.StatusText(http.StatusUnauthorized)) {
		in.t.Errorf("the secret was not refused: %v", err)
	}
}

// wantPanelAnswer sends a request with a secret to the panel port.
func (in *install) wantPanelAnswer(status int, method, path, secret string) {
	in.t.Helper()
	url := in.awaitState(control.StateRunning).PanelURL + path
	request, err := http.NewRequestWithContext(in.t.Context(), method, url, nil)
	must(in.t, err)
	response, err := bearer(secret).RoundTrip(request)
	must(in.t, err)
	defer response.Body.Close()
	if response.StatusCode != status {
		in.t.Errorf("%s %s gave %s, want %d", method, path, response.Status, status)
	}
}
