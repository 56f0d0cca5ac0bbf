package sandbox_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
	"deskhand/server/worker"
)

// dummy is what every secret in these tests holds.
const dummy = "dummy-s3cr3t"

func TestMain(m *testing.M) {
	worker.Enter()
	for name, value := range map[string]string{
		"SHELL": "/bin/false", "PATH": "/usr/local/bin:/usr/bin:/bin", "XDG_CONFIG_HOME": "", "LC_ALL": "C",
		"http_proxy": "", "https_proxy": "", "HTTP_PROXY": "", "HTTPS_PROXY": "", "ALL_PROXY": "", "all_proxy": "",
	} {
		_ = os.Setenv(name, value)
	}
	servertest.Main(m)
}

// Root passes checks that users do not, and /tmp is not where users keep their projects.
func TestAllOfThisAsAnOrdinaryUser(t *testing.T) {
	testenv.WantIn(t, testenv.NewOrdinaryUser(t).RunTests("."), "--- PASS: TestNoWayLeadsToASecret")
}

// box is a server with the sandbox on, for a user with a home of their own.
type box struct {
	*servertest.Fixture
	t    *testing.T
	user string
}

func start(t *testing.T) *box { return startIn(t, servertest.Options{}) }

func startIn(t *testing.T, options servertest.Options) *box {
	t.Helper()
	for _, program := range []string{"bash", "git", "curl", "python3"} {
		testenv.Need(t, program)
	}
	b := &box{t: t, user: servertest.TempDir(t)}
	t.Setenv("HOME", b.user)
	b.put(filepath.Join(b.user, ".gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n"+
		"[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n[github]\ntoken = "+dummy+"\n")
	options.Sandbox = "on"
	b.Fixture = servertest.Start(t, options)
	t.Cleanup(func() {
		if t.Failed() {
			asked, _ := b.Operator.Approvals(context.Background()) // the test's own has ended
			t.Logf("the user is asked: %+v", asked)
		}
	})
	return b
}

func (b *box) put(path, content string) string {
	b.t.Helper()
	testenv.Must(b.t, os.MkdirAll(filepath.Dir(path), 0o755))
	testenv.Must(b.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// asUser runs a script in the workspace, outside Deskhand.
func (b *box) asUser(script string) string {
	b.t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = b.Workspace
	output, err := cmd.CombinedOutput()
	if err != nil {
		b.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (b *box) configure(settings string) { b.put(filepath.Join(b.Home, "config.json"), settings) }

func (b *box) args(script string, more ...servertest.Args) servertest.Args {
	args := servertest.Args{"command": script, "cwd": b.Workspace}
	for _, others := range more {
		maps.Copy(args, others)
	}
	return args
}

// try runs a script that needs no question, whatever it exits with.
func (b *box) try(script string, more ...servertest.Args) servertest.Reply {
	b.t.Helper()
	reply := b.Call("run_shell", b.args(script, more...))
	if reply.Field("sandboxed") != "true" {
		b.t.Fatalf("%s did not run in the sandbox: %s", script, reply.Head)
	}
	return reply
}

// run gives the output of a script that succeeds.
func (b *box) run(script string, more ...servertest.Args) string {
	b.t.Helper()
	reply := b.try("set -e\n"+script, more...)
	if reply.Code() != "" {
		b.t.Fatalf("%s: %s\n%s", script, reply.Head, reply.Text)
	}
	return strings.TrimSpace(reply.Text)
}

// stopped wants a script to fail, and to show no secret.
func (b *box) stopped(script string) servertest.Reply {
	b.t.Helper()
	reply := b.try(script)
	if reply.Code() != fault.CommandFailed || strings.Contains(reply.Text, dummy) {
		b.t.Errorf("%s was not stopped: %s\n%s", script, reply.Head, reply.Text)
	}
	return reply
}

// asks wants a script to wait for the user, and answers.
func (b *box) asks(choice control.Choice, script string, more ...servertest.Args) string {
	b.t.Helper()
	b.Fails(fault.ApprovalPending, "run_shell", b.args(script, more...))
	return fmt.Sprintf("%+v", b.Answer(choice))
}

// job starts a script, and waits until it prints "ready".
func (b *box) job(script string, more ...servertest.Args) string {
	b.t.Helper()
	id := b.OK("submit_job", b.args(script, more...)).Field("job_id")
	b.until(id, "ready")
	return id
}

func (b *box) until(id, text string) servertest.Reply {
	b.t.Helper()
	reply := b.OK("job_wait", servertest.Args{"job_id": id, "until": text, "wait_sec": 40})
	if reply.Field("matched") == "" {
		b.t.Fatalf("the job has not printed %q: %s\n%s", text, reply.Head, reply.Text)
	}
	return reply
}

func (b *box) wantNoQuestion() {
	b.t.Helper()
	if asked, err := b.Operator.Approvals(b.t.Context()); err != nil || len(asked) > 0 {
		b.t.Errorf("the user is asked: %+v, %v", asked, err)
	}
}

func (b *box) has(name string) bool {
	_, err := os.Lstat(b.Path(name))
	return err == nil
}

// service is a web server on the user's loopback.
type service struct {
	url, port string
	heard     atomic.Int64
}

func serve(t *testing.T) *service {
	s := new(service)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		s.heard.Add(1)
		_, _ = io.WriteString(w, "hello from outside")
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	_, s.port, _ = net.SplitHostPort(server.Listener.Addr().String())
	return s
}
