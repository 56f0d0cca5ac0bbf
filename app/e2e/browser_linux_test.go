package e2e

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/jezek/xgb/xproto"
	ps "github.com/shirou/gopsutil/v4/process"

	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/site"
)

// browserOf finds the main process of the browser that a server has started.
func browserOf(t *testing.T, server *process) *ps.Process {
	for queue := []*ps.Process{{Pid: int32(server.cmd.Process.Pid)}}; len(queue) > 0; queue = queue[1:] {
		// any of them may end meanwhile
		if line, _ := queue[0].Cmdline(); strings.Contains(line, "--remote-debugging-pipe") {
			return queue[0]
		}
		children, _ := queue[0].Children()
		queue = append(queue, children...)
	}
	t.Fatal("no browser runs")
	return nil
}

func TestBrowserIsShownKilledAndDiesWithDeskhand(t *testing.T) {
	testenv.Need(t, "chromium")
	pages := http.NewServeMux()
	site.Page(pages, "/", `<title>Counter</title><button onclick="this.textContent = 'Pressed'">Press</button>`)
	web := httptest.NewServer(pages)
	defer web.Close()
	d := bareDesktop(t)
	in := d.install()
	server, agent := in.serveTrusting(in.newSecret())
	press := func(arguments args) {
		agent.ok("browser_open_page", arguments)
		changes := agent.ok("browser_click", args{"name": "Press"}).output
		if !strings.Contains(changes, `~ button "Pressed"`) {
			t.Fatalf("the click changed %q", changes)
		}
	}

	press(args{"url": web.URL})
	if len(d.numbers(d.root, "_NET_CLIENT_LIST")) > 0 {
		t.Error("a headless browser has a window")
	}
	must(t, browserOf(t, server).Kill())
	eventually(t, "the browser's end is noticed", func() bool {
		got, err := agent.try("browser_snapshot", nil)
		return err == nil && len(got.Errors) > 0 && got.Errors[0].Code == fault.Unavailable
	})
	press(args{"url": web.URL})
	agent.ok("browser_close", nil)
	in.awaitNoOffspring("chromium")

	press(args{"url": web.URL, "headless": false})
	eventually(t, "its window shows the page", func() bool {
		return slices.ContainsFunc(d.numbers(d.root, "_NET_CLIENT_LIST"), func(id uint32) bool {
			return strings.HasPrefix(string(d.property(xproto.Window(id), "_NET_WM_NAME")), "Counter")
		})
	})
	d.photograph(d.root, "browser")
	browser := browserOf(t, server)
	server.kill()
	eventually(t, "the browser has gone", func() bool {
		running, _ := ps.PidExists(browser.Pid) // then it has
		return !running && len(d.numbers(d.root, "_NET_CLIENT_LIST")) == 0
	})
	in.awaitNoOffspring("")
}
