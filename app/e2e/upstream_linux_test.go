package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/site"
)

// realServer gives the command of a server from npm.
func realServer(t *testing.T, program string, arguments ...string) []string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("servers", "node_modules", ".bin", program))
	must(t, err)
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(t, program)
	}
	return slices.Concat([]string{testenv.Need(t, "node"), path}, arguments)
}

// says calls a tool that must succeed with want in its text, and returns that.
func (c caller) says(want, tool string, arguments args) string {
	c.t.Helper()
	output := c.ok(tool, arguments).output
	if !strings.Contains(output, want) {
		c.t.Fatalf("%s: want %q in\n%s", tool, want, output)
	}
	return output
}

func (c caller) wantPicture(tool string) {
	c.t.Helper()
	result, err := c.session.CallTool(c.t.Context(), &mcp.CallToolParams{
		Name:      "call_tool_read",
		Arguments: args{"name": tool},
	})
	must(c.t, err)
	if _, ok := result.Content[len(result.Content)-1].(*mcp.ImageContent); !ok {
		c.t.Errorf("%s gave no picture, but %+v", tool, result.Content[0])
	}
}

// wantAllApproved also holds that no honest description is flagged.
func (in *install) wantAllApproved() {
	in.t.Helper()
	for _, s := range query[[]control.Server](in, "upstream", "list") {
		if s.Tools < 10 || s.HeldTools > 0 || s.Health.Level != control.Healthy {
			in.t.Errorf("the server is %+v", s)
		}
	}
}

func TestServerEverythingAndFilesystem(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	_, agent := in.serveTrusting(in.newSecret())
	in.addServer("everything", realServer(t, "mcp-server-everything")...)
	in.addServer("fs", realServer(t, "mcp-server-filesystem", in.workspace)...)
	in.wantAllApproved()

	agent.says("is 5", "call_tool_read", args{"name": "everything:get-sum", "args": args{"a": "2", "b": 3}})
	agent.says("temperature", "everything:get-structured-content", args{"location": "Chicago"})
	agent.says("Resource demo://", "everything:get-resource-links", args{"count": 2})
	agent.says("completed", "everything:trigger-long-running-operation", args{"duration": 0.2, "steps": 2})
	agent.wantPicture("everything:get-tiny-image")

	agent.fails(fault.Denied, "call_tool_read", args{
		"name": "fs:write_file",
		"args": args{"path": in.path("a.txt"), "content": ""},
	})
	agent.ok("fs:write_file", args{"path": in.path("a.txt"), "content": "héron"})
	agent.says("+egret", "fs:edit_file", args{
		"path":  in.path("a.txt"),
		"edits": `[{"oldText":"héron","newText":"egret"}]`,
	})
	agent.says("egret", "fs:read_text_file", args{"path": in.path("a.txt"), "head": ""})
	agent.fails(fault.CommandFailed, "fs:read_text_file", args{"path": in.path("none")})
	in.run("quit")
	in.awaitNoOffspring("")
}

func TestPlaywright(t *testing.T) {
	t.Parallel()
	pages := http.NewServeMux()
	site.Page(pages, "/", `<title>Counter</title><button onclick="this.textContent = 'Pressed'">Press</button>`)
	web := httptest.NewServer(pages)
	defer web.Close()
	in := newInstall(t)
	settings, err := json.Marshal(args{
		"browser": args{"browserName": "chromium", "isolated": true, "launchOptions": args{
			"executablePath": testenv.Need(t, "chromium"), "headless": true, "chromiumSandbox": false,
			"args": []string{"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"},
		}},
	})
	must(t, err)
	in.write("playwright.json", string(settings))
	server, agent := in.serveTrusting(in.newSecret())
	command := realServer(t, "playwright-mcp", "--config", in.path("playwright.json"))
	command[0] = playwrightsNode(t)
	in.addServer("playwright", command...)
	in.wantAllApproved()

	agent.says("Counter", "playwright:browser_navigate", args{"url": web.URL})
	snapshot := agent.says(`button "Press" [ref=`, "playwright:browser_snapshot", nil)
	button := regexp.MustCompile(`button "Press" \[ref=(\w+)\]`).FindStringSubmatch(snapshot)
	agent.ok("playwright:browser_click", args{"target": button[1]})
	agent.says("Pressed", "playwright:browser_snapshot", nil)
	agent.wantPicture("playwright:browser_take_screenshot")
	server.kill()
	in.awaitNoOffspring("")
}
