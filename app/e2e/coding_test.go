//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"deskhand/server/fault"
	"deskhand/server/testenv/toolbox"
)

// coder is an agent in a sample project under git, whose user always allows.
type coder struct {
	*install
	*agent
	server *process
	// asked is what the user was asked about.
	asked []string
}

func newCoder(t *testing.T, project string, programs ...string) *coder {
	binary(t) // before the environment changes
	c := &coder{install: newInstall(t, toolbox.Need(t, append(programs, "git")...)...)}
	toolbox.Project(t, project, c.workspace)
	c.git("init", "--quiet")
	c.git("config", "user.name", "Test")
	c.git("config", "user.email", "test@example.com")
	c.git("add", ".")
	c.git("commit", "--quiet", "--message", "Begin")
	c.server = c.start("serve", "--profile", "coding", "--approval-wait", "0s")
	c.agent = c.agentOverHTTP("coder")
	return c
}

func (c *coder) git(arguments ...string) string {
	cmd := exec.Command("git", arguments...)
	cmd.Dir, cmd.Env = c.workspace, c.env
	output, err := cmd.Output()
	must(c.install.t, err)
	return string(output)
}

// do makes a call, and sees it through a question, a slow start or a job. It gives the whole reply.
func (c *coder) do(tool string, arguments args) string {
	for tries := 0; ; tries++ {
		got := c.call(tool, arguments)
		whole := strings.Join(c.early[c.lastID].Texts, "\n")
		switch {
		case tries > 5:
			c.install.t.Fatalf("%s does not come to an end: %s", tool, whole)
		case len(got.Errors) > 0 && got.Errors[0].Code == fault.ApprovalPending:
			request := c.awaitApprovals(1)[0]
			c.asked = append(c.asked, request.Tool)
			c.run("approvals", "allow", request.ID, "--always")
		case strings.Contains(whole, `"status":"running"`):
			tool, arguments = "job_wait", args{"job_id": got.Data.JobID}
		case len(got.Errors) == 0 || got.Errors[0].Code != fault.Timeout:
			c.install.t.Logf("%s, %d bytes: %s", tool, len(whole), whole)
			return whole
		}
	}
}

func (c *coder) want(tool string, arguments args, parts ...string) {
	c.install.t.Helper()
	whole := c.do(tool, arguments)
	for _, part := range parts {
		if !strings.Contains(whole, part) {
			c.install.t.Fatalf("want %q in the reply to %s", part, tool)
		}
	}
}

const succeeded = `"ok":true`

func TestFindRenameBreakMendAndCommit(t *testing.T) {
	for _, story := range []struct {
		project, server, tools string
		file, name, newName    string
		tax, broken, mended    string // a function, and two bodies for it
		failure                string
		changed                []string
	}{
		{
			"go", "gopls", "go", "price/price.go", "Total", "Gross", "withTax", "return net + net/5",
			"return net * 11 / 10",
			"cart/cart_test.go:7: TestDue: due 120, want 110",
			[]string{"cart/cart.go", "price/price.go", "price/price_test.go"},
		},
		{
			"python", "pyright-langserver", "pytest ruff mypy", "src/shop/price.py", "total", "gross", "with_tax",
			"return net + net // 5", "return net * 11 // 10",
			"tests/test_cart.py:5: tests/test_cart.py::test_due: assert 120 == 110",
			[]string{"src/shop/cart.py", "src/shop/price.py", "tests/test_price.py"},
		},
		{
			"typescript", "typescript-language-server", "vitest tsc", "packages/core/src/price.ts", "total", "gross",
			"withTax", "return net + net / 5;", "return (net * 11) / 10;",
			"packages/web/test/cart.test.ts:5:28: due: AssertionError: expected 120 to be 110",
			[]string{
				"packages/core/src/index.ts", "packages/core/src/price.test.ts", "packages/core/src/price.ts",
				"packages/web/src/cart.ts",
			},
		},
	} {
		t.Run(story.project, func(t *testing.T) {
			c := newCoder(t, story.project, append(strings.Fields(story.tools), story.server)...)
			c.want("find_symbol", args{"path": ".", "name": story.name}, `"total":2`, story.file+":")
			c.want("code_context", args{"path": story.file, "symbol": story.name}, "sum of the prices", story.tax)
			c.want("rename_symbol", args{
				"path":     story.file,
				"symbol":   story.name,
				"new_name": story.newName,
			}, succeeded)

			c.want("replace_symbol_body", args{
				"path":     story.file,
				"symbol":   story.tax,
				"new_body": story.broken,
			}, succeeded)
			// The stock's test is not affected, and no check finds anything.
			c.want("verify_changes", args{"path": "."}, `"verdict":"failed","passed":1,"failed":1,"result_id"`,
				"\n  "+story.failure)
			c.want("replace_symbol_body", args{
				"path":     story.file,
				"symbol":   story.tax,
				"new_body": story.mended,
			}, succeeded)
			c.want("verify_changes", args{"path": "."}, succeeded, `"verdict":"passed","passed":2,"result_id"`)

			c.want("git_commit", args{"path": ".", "message": "Rename the total", "all": true}, succeeded)
			got := c.git("show", "--name-only", "--format=%s") + c.git("status", "--porcelain")
			want := "Rename the total\n\n" + strings.Join(story.changed, "\n") + "\n"
			if got != want {
				t.Errorf("git has\n%s\nwant\n%s", got, want)
			}
			wantAsked := "rename_symbol verify_changes"
			if runtime.GOOS == "linux" { // both run in the sandbox
				wantAsked = ""
			}
			if got := strings.Join(c.asked, " "); got != wantAsked {
				t.Errorf("the user was asked about %s", got)
			}
			c.want("affected_tests", args{"path": ".", "base": "HEAD~1"}, `"total":2,"whole_suite":false`)

			if !strings.Contains(strings.Join(c.offspring(), "\n"), story.server) {
				t.Error("the language server did not stay")
			}
			c.server.kill()
			c.awaitNoOffspring(story.server)
			c.awaitNoOffspring("tsserver")
			c.awaitNoOffspring("--deskhand-tether")
		})
	}
}

func TestALanguageServerIsRefusedAtTheControlSocket(t *testing.T) {
	in := newInstall(t)
	said := filepath.Join(in.workspace, "said")
	script := fmt.Sprintf("DESKHAND_HOME=%q %q approvals list 2>/dev/null; echo $? >%q", in.home, binary(t), said)
	config, err := json.Marshal(map[string]map[string][]string{"language_servers": {"go": {"sh", "-c", script}}})
	must(t, err)
	must(t, os.MkdirAll(in.home, 0o700))
	must(t, os.WriteFile(filepath.Join(in.home, "config.json"), config, 0o600))
	in.write("a.go", "package a\n")
	in.start("serve", "--mode", "trust", "--profile", "full")
	got, err := in.connect(in.newSecret()).try("language_diagnostics", args{"path": "a.go"})
	must(t, err)
	got.wantError(t, fault.Unavailable)
	in.wantFile("said", "5\n") // the exit code for a lack of permission
}

func TestASyntaxCheckThatWouldNeverEndIsStopped(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	_, agent := in.serveTrusting(in.newSecret())
	in.write("a.ts", "let a: number = 1\n")
	agent.fails(fault.InvalidArgument, "replace_exact", args{"path": "a.ts", "old": "1", "new": "("})
	written := agent.ok("write_file", args{
		"path":    "q.ts",
		"content": "x = " + strings.Repeat("a ? (b) : c => ", 40) + "1",
	})
	if !strings.Contains(written.head, "not checked") {
		t.Error(written.head)
	}
	in.awaitNoOffspring("--deskhand-syntax")
}
