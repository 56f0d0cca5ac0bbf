//go:build !headless

package pages

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"deskhand/server/control"
)

func TestFirstStartLeadsToAWorkspaceAndAClient(t *testing.T) {
	u := newUser(t)
	must(t, os.Mkdir(filepath.Join(u.home, ".cursor"), 0o755))
	u.enter("Or type a folder", u.home)
	u.sees("too wide for a workspace")
	u.enter("Or type a folder", u.workspace)
	u.press("Continue")
	u.await("Cursor is listed", func() bool {
		u.window.pages[welcomePage].refresh()
		return strings.Contains(u.reads(), "Cu Preview")
	})
	connect := u.place("Connect")
	connect.Y = u.place("Cursor").Y + 8
	u.tap(connect)
	u.sees("Cursor is connected")
	u.press("Continue")
	u.press("Finish")
	u.sees("While you were away")

	config, err := os.ReadFile(filepath.Join(u.home, ".cursor", "mcp.json"))
	status := get(u, (*control.Client).Status)
	if err != nil || status.Fresh || !strings.Contains(string(config), status.MCPURL) {
		t.Errorf("the config is %s (%v), and the status %+v", config, err, status)
	}
}

func TestAccessPage(t *testing.T) {
	u := newUser(t).trusting()
	u.window.open(accessPage)
	u.enter("A path or a glob", "[")
	u.sees("not a valid glob")
	u.enter("A path or a glob", "*.sqlite")
	u.await("the rule holds", func() bool { return !u.write("a.sqlite", "x") })
	u.press("Read only")
	u.await("the workspace is read-only", func() bool { return !u.write("a.txt", "x") })
	u.press("Remove")
	u.sees("Add the folder of a project")
	u.press("Remove")
	u.await("the rule is gone", func() bool { return len(get(u, (*control.Client).DenyRules)) == 0 })

	u.press("New token…")
	u.press("Also edit")
	u.enter("such as my-script", "two words?")
	u.sees("Could not make the token")
	u.enter("such as my-script", "script")
	u.press("Copy")
	tokens := get(u, (*control.Client).Tokens)
	secret := u.window.app.Clipboard().Content()
	if len(secret) < 20 || len(tokens) != 1 || !slices.Equal(tokens[0].Permissions, control.Permissions[:2]) {
		t.Fatalf("the clipboard holds %q, and the tokens are %+v", secret, tokens)
	}
	u.press("Revoke")
	u.sees("Revoke script?")
	u.press("Revoke")
	u.await("it is revoked", func() bool { return len(inForce(get(u, (*control.Client).Tokens))) == 0 })
}

func TestHealthLeadsFromATakenPortToAFreeOne(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	u := newUser(t)
	u.window.open(settingsPage)
	u.enter("127.0.0.1:0", "example.com:80")
	u.sees("must be a loopback address")
	u.enter("example.com", taken.Addr().String())
	u.press("Restart")
	u.press("Change port…")
	u.enter(taken.Addr().String(), "127.0.0.1:0")
	u.await("it is saved", func() bool { return get(u, (*control.Client).Settings).Listen == "127.0.0.1:0" })
	u.press("Start")
	u.await("it runs", func() bool { return u.link.Status.State == control.StateRunning })
	u.press("Ask")
	u.sees("Ask mode")
}

func TestEveryPageFitsALaptopAtTwiceTheScale(t *testing.T) {
	room := fyne.NewSize(1920/2-8, (1080-80)/2-40)
	u := newUser(t).trusting()
	u.write("a", "a")
	for name, words := range map[pageName]string{
		tasksPage:      "+a",
		overviewPage:   "this app",
		clientsPage:    "Not found",
		activityPage:   "1 call",
		jobsPage:       "No jobs",
		recoveryPage:   "Nothing needs",
		accessPage:     "Connecting a client",
		logsPage:       "serving MCP",
		settingsPage:   "Stop hotkey",
		welcomePage:    "Add another",
		automationPage: "None yet",
		serversPage:    "Import",
	} {
		u.window.open(name)
		u.sees(words)
		if least := u.window.frame.Content().MinSize(); least.Max(room) != room {
			t.Errorf("page %d needs %v", name, least)
		}
	}
}
