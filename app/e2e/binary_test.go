// Package e2e tests the built program from outside.
package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"deskhand/server/testenv"
)

var buildDir string

func TestMain(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(buildDir)
}

var build = sync.OnceValues(func() (path string, err error) {
	if given := os.Getenv("DESKHAND_TEST_BINARY"); given != "" {
		return given, nil
	}
	if buildDir, err = os.MkdirTemp("", "deskhand-e2e"); err != nil {
		return "", err
	}
	cmd := exec.Command("go", "build", "-o", buildDir+string(filepath.Separator), "deskhand")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return exec.LookPath(filepath.Join(buildDir, "deskhand"))
})

// binary is the program under test: DESKHAND_TEST_BINARY, or one built once.
func binary(t *testing.T) string {
	t.Helper()
	path, err := build()
	must(t, err)
	return path
}

var must = testenv.Must

// patience bounds every wait. It is long because the machine may be loaded.
const patience = time.Minute

var eventually = testenv.Eventually

// process is a child that is killed, at the latest, when its test ends.
type process struct {
	cmd   *exec.Cmd
	ended chan struct{}

	mu     sync.Mutex
	stderr bytes.Buffer
}

func spawn(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{cmd: cmd, ended: make(chan struct{})}
	cmd.Stderr = p
	cmd.WaitDelay = time.Second // its children may hold the pipe
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // exitCode tells
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() && p.said() != "" {
			t.Logf("%s said:\n%s", filepath.Base(cmd.Path), p.said())
		}
	})
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.Write(text)
}

// said is its standard error so far.
func (p *process) said() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.String()
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.ended
}

// ends waits for its end, and says whether that came.
func (p *process) ends() bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(patience):
		return false
	}
}

// exitCode waits for its end.
func (p *process) exitCode(t *testing.T) int {
	t.Helper()
	if !p.ends() {
		t.Fatalf("%s does not end", p.cmd.Path)
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) wantExit(t *testing.T, want int) {
	t.Helper()
	if code := p.exitCode(t); code != want {
		t.Fatalf("the exit code is %d, want %d", code, want)
	}
}
