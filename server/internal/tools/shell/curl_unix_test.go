//go:build unix

package shell_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestCurlOfALocalPageAsksAsAVisitDoes(t *testing.T) {
	testenv.Need(t, "curl")
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Method+" "+r.URL.Path)
	}))
	defer page.Close()
	f := servertest.Start(t, servertest.Options{})
	f.Fails(fault.ApprovalPending, "run_shell", servertest.Args{"command": "curl -s " + page.URL})
	if grants := f.Answer(control.AllowAlways).Grants; len(grants) != 1 || grants[0] != "agent may see "+page.URL {
		t.Errorf("it offers %q", grants)
	}
	testenv.WantIn(t, f.OK("run_shell", servertest.Args{"command": "curl -sS " + page.URL + "/b | head"}).Text, "GET /b")
	f.Fails(fault.ApprovalPending, "run_shell", servertest.Args{"command": "curl -X DELETE " + page.URL})
}
