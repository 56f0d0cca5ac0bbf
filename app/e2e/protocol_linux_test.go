package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"sigs.k8s.io/yaml"

	"deskhand/server/control"
	"deskhand/server/testenv"
)

// official gives the command of a program in protocol/, which opens no browser and no keyring.
func (in *install) official(program string, arguments ...string) *exec.Cmd {
	in.t.Helper()
	path, err := filepath.Abs(filepath.Join("protocol", "node_modules", ".bin", program))
	must(in.t, err)
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(in.t, program)
	}
	cmd := exec.Command("timeout", slices.Concat([]string{"240", needNode(in.t, 22, 19), path}, arguments)...)
	cmd.Env = slices.Concat(in.env, []string{"MCP_AUTO_OPEN_ENABLED=false", "MCP_INSPECTOR_SECRET_STORE=memory"})
	cmd.Dir = in.workspace
	return cmd
}

// withToken stands before Deskhand for the suite, which sends no token. All else passes as it is, Host included.
func withToken(t *testing.T, address, secret string) string {
	t.Helper()
	target, err := url.Parse(address)
	must(t, err)
	front := httptest.NewServer(&httputil.ReverseProxy{
		Transport: bearer(secret), FlushInterval: -1,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host
			if r.Out.Body != nil {
				body, _ := io.ReadAll(r.In.Body) // net/http closes it when the reply begins, which would cut that off
				r.Out.Body = io.NopCloser(bytes.NewReader(body))
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(front.Close)
	return front.URL + target.Path
}

type conformanceCheck struct{ ID, Status, ErrorMessage string }

func (c conformanceCheck) failed() bool { return c.Status == "FAILURE" || c.Status == "WARNING" }

var scenarioFolder = regexp.MustCompile(`^server-(.+)-\d{4}-\d\d-\d\dT`)

// conformance runs all scenarios of a revision, those that it does not score too.
func (in *install) conformance(address, revision string) map[string][]conformanceCheck {
	in.t.Helper()
	suite := in.official("conformance", "server", "--url", address, "--requirements", revision, "-o", revision)
	said, _ := suite.CombinedOutput() // the results tell
	folders, err := os.ReadDir(in.path(revision))
	if err != nil {
		in.t.Fatalf("%v\n%s", err, said)
	}
	scenarios := map[string][]conformanceCheck{}
	for _, folder := range folders {
		var checks []conformanceCheck
		must(in.t, json.Unmarshal([]byte(in.read(filepath.Join(revision, folder.Name(), "checks.json"))), &checks))
		scenarios[scenarioFolder.FindStringSubmatch(folder.Name())[1]] = checks
	}
	return scenarios
}

func conformanceBaseline(t *testing.T) (entries []string) {
	t.Helper()
	var groups []struct {
		Reason string
		Fails  []string
	}
	text, err := os.ReadFile(filepath.Join("protocol", "baseline.yaml"))
	must(t, cmp.Or(err, yaml.UnmarshalStrict(text, &groups)))
	for _, group := range groups {
		entries = append(entries, group.Fails...)
		if group.Reason == "" {
			t.Errorf("%v have no reason", group.Fails)
		}
	}
	return entries
}

func TestConformance(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	secret := in.newSecret()
	baseline := conformanceBaseline(t)
	ran := map[string]bool{}
	in.launch("serve")
	address := withToken(t, in.awaitState(control.StateRunning).MCPURL, secret)
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "clients.md"))
	must(t, err)
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		scenarios := in.conformance(address, revision)
		passed := 0
		excused := 0
		for name, checks := range scenarios {
			failing := map[string]bool{}
			for _, check := range checks {
				if !check.failed() {
					continue
				}
				failing[name], failing[name+":"+check.ID] = true, true
				// No missing fixture excuses a message that breaks the protocol's schema.
				if strings.HasPrefix(check.ID, "wire-schema") ||
					!slices.Contains(baseline, name) && !slices.Contains(baseline, name+":"+check.ID) {
					t.Errorf("%s: %s:%s fails: %s", revision, name, check.ID, check.ErrorMessage)
				}
			}
			for _, entry := range baseline {
				if scenario, _, _ := strings.Cut(entry, ":"); scenario == name {
					ran[entry] = true
					if !failing[entry] {
						t.Errorf("%s: %s passes; take it out of the baseline", revision, entry)
					}
				}
			}
			if failing[name] {
				excused++
			} else if slices.ContainsFunc(checks, func(c conformanceCheck) bool { return c.Status == "SUCCESS" }) {
				passed++
			}
		}
		row := fmt.Sprintf("| %s | %d | %d | %d |", revision, len(scenarios), passed, excused)
		if !strings.Contains(string(manual), row) {
			t.Errorf("docs/clients.md lacks the row %s", row)
		}
	}
	if unknown := slices.DeleteFunc(baseline, func(entry string) bool { return ran[entry] }); len(unknown) > 0 {
		t.Errorf("the baseline names what did not run: %v", unknown)
	}
}

func TestInspectorListsAndCalls(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	secret := in.newSecret()
	in.launch("serve")
	servers, err := json.Marshal(args{"mcpServers": args{
		"http": args{
			"type":    "http",
			"url":     in.awaitState(control.StateRunning).MCPURL,
			"headers": args{"Authorization": "Bearer " + secret},
		},
		"stdio": args{"command": binary(t), "args": []string{"stdio"}, "env": envMap(in.env)},
	}})
	must(t, err)
	in.write("servers.json", string(servers))
	for _, way := range [][2]string{{"http", "legacy"}, {"http", "modern"}, {"stdio", "legacy"}, {"stdio", "modern"}} {
		inspect := func(result mcp.Result, arguments ...string) {
			t.Helper()
			cmd := in.official("mcp-inspector",
				append([]string{
					"--cli", "--config", "servers.json", "--server", way[0], "--protocol-era", way[1],
					"--stored-auth-only",
				}, arguments...)...)
			var complaints strings.Builder
			cmd.Stderr = &complaints
			said, err := cmd.Output()
			if err = cmp.Or(err, json.Unmarshal(said, result)); err != nil {
				t.Fatalf("%s %s: %v\n%s%s", way, arguments, err, said, &complaints)
			}
		}
		var listed mcp.ListToolsResult
		inspect(&listed, "--method", "tools/list", "--strict") // it fails at a schema that is not portable
		if !slices.ContainsFunc(listed.Tools, func(tool *mcp.Tool) bool { return tool.Name == "write_file" }) {
			t.Errorf("%s: write_file is not among %d tools", way, len(listed.Tools))
		}
		name := way[0] + "-" + way[1]
		inspect(new(mcp.CallToolResult), "--method", "tools/call", "--tool-name", "write_file", "--tool-arg",
			"path="+name, "content=héron")
		in.wantFile(name, "héron")
	}
}

func envMap(env []string) map[string]string {
	values := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	return values
}
