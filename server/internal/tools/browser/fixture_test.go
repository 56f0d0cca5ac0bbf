package browser_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
	"deskhand/server/testenv/site"
)

func TestMain(m *testing.M) {
	os.Setenv("SHELL", "/bin/false") // no start-up file of the real user is run
	os.Setenv("LC_ALL", "C")         // as for a service
	servertest.Main(m)
}

type args = servertest.Args

// fixture is a server, with a site for its browser.
type fixture struct {
	*servertest.Fixture
	t     *testing.T
	pages *http.ServeMux
	url   string
}

func start(t *testing.T, mode control.Mode) fixture {
	return startWith(t, servertest.Options{Mode: mode})
}

func startWith(t *testing.T, options servertest.Options) fixture {
	testenv.Need(t, "chromium")
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	pages, err := site.New()
	if err != nil {
		testenv.Missing(t, "React ("+err.Error()+")")
	}
	return fixture{
		t:       t,
		pages:   pages,
		url:     serve(t, pages),
		Fixture: servertest.Start(t, options),
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// show opens a page of some HTML.
func (f fixture) show(path, html string) servertest.Reply {
	f.t.Helper()
	site.Page(f.pages, path, html)
	return f.OK("browser_open_page", args{"url": f.url + path})
}

func (f fixture) allowed(choice control.Choice, tool string, arguments args) (control.Approval, servertest.Reply) {
	f.t.Helper()
	f.Fails(fault.ApprovalPending, tool, arguments)
	return f.Answer(choice), f.Call(tool, arguments)
}

func (f fixture) has(reply servertest.Reply, parts ...string) servertest.Reply {
	f.t.Helper()
	for _, part := range parts {
		if !strings.Contains(reply.Head+"\n"+reply.Text, part) {
			f.t.Fatalf("want %q in\n%s\n%.3000s", part, reply.Head, reply.Text)
		}
	}
	return reply
}

func (f fixture) lacks(reply servertest.Reply, parts ...string) {
	f.t.Helper()
	for _, part := range parts {
		if strings.Contains(reply.Head+"\n"+reply.Text, part) {
			f.t.Fatalf("want no %q in\n%s\n%.3000s", part, reply.Head, reply.Text)
		}
	}
}

// ref finds that of a line's start in a reply.
func (f fixture) ref(reply servertest.Reply, start string) string {
	f.t.Helper()
	f.has(reply, start+" [e")
	return regexp.MustCompile(regexp.QuoteMeta(start) + ` \[(e\d+)\]`).FindStringSubmatch(reply.Text)[1]
}
