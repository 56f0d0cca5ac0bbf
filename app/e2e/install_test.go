package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deskhand/server/control"
)

// install is Deskhand with a state folder, a user and a workspace of its own.
type install struct {
	t               *testing.T
	home, workspace string
	// program and env run it; spell turns a path here into one for it.
	program []string
	env     []string
	spell   func(string) string
	// onFailure, if set, runs before the app of a failed test is ended.
	onFailure func()
}

// args are a tool's arguments.
type args map[string]any

// noSystemBus keeps long work from asking the real logind to hold off sleep.
const noSystemBus = "DBUS_SYSTEM_BUS_ADDRESS=unix:path=/dev/null"

// privateEnv is this environment without the user's folders, desktop or shell.
func privateEnv(t *testing.T) []string {
	user := t.TempDir()
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc([]string{
			"XDG_", "DISPLAY=", "WAYLAND_", "XAUTHORITY=", "DBUS_", "MCP_", "FYNE_", "SESSION_MANAGER=",
		},
			func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	return append(env, "HOME="+user, "USERPROFILE="+user, "XDG_RUNTIME_DIR="+user, "SHELL=/bin/false", noSystemBus)
}

// newInstall has no display, unless env gives it one.
func newInstall(t *testing.T, env ...string) *install {
	t.Helper()
	return installOf(t, []string{binary(t)}, filepath.Clean, env)
}

func installOf(t *testing.T, program []string, spell func(string) string, env []string) *install {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	in := &install{
		t:         t,
		home:      filepath.Join(root, "state"),
		workspace: filepath.Join(root, "project"),
		program:   program,
		spell:     spell,
	}
	in.env = slices.Concat(privateEnv(t), []string{"DESKHAND_HOME=" + spell(in.home)}, env)
	must(t, os.Mkdir(in.workspace, 0o755))
	return in
}

func (in *install) command(arguments ...string) *exec.Cmd {
	cmd := exec.Command(in.program[0], slices.Concat(in.program[1:], arguments)...)
	cmd.Env = in.env
	return cmd
}

// launch runs the app, or with "serve" the server, on free ports. Flags given
// here beat its own.
func (in *install) launch(arguments ...string) *process {
	in.t.Helper()
	return in.launchFresh(append([]string{"--workspace", in.spell(in.workspace)}, arguments...)...)
}

// launchFresh is launch without a workspace.
func (in *install) launchFresh(arguments ...string) *process {
	in.t.Helper()
	flags := []string{"--listen", "127.0.0.1:0", "--panel-listen", "127.0.0.1:0"}
	app := spawn(in.t, in.command(append(flags, arguments...)...))
	in.t.Cleanup(func() {
		if in.t.Failed() && in.onFailure != nil {
			in.onFailure()
		}
		if _, err := in.try("quit"); err == nil {
			app.ends()
		}
	})
	return app
}

// start is launch, and waits for the port.
func (in *install) start(arguments ...string) *process {
	in.t.Helper()
	app := in.launch(arguments...)
	in.awaitState(control.StateRunning)
	return app
}

// try runs a command, and returns its standard output.
func (in *install) try(arguments ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := in.command(arguments...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("deskhand %s: %w\n%s", strings.Join(arguments, " "), err, &stderr)
	}
	return output, err
}

func (in *install) run(arguments ...string) {
	in.t.Helper()
	_, err := in.try(arguments...)
	must(in.t, err)
}

// query runs a command with `-o json`, and decodes what it prints.
func query[T any](in *install, arguments ...string) T {
	in.t.Helper()
	output, err := in.try(append(arguments, "-o", "json")...)
	must(in.t, err)
	var value T
	must(in.t, json.Unmarshal(output, &value))
	return value
}

func (in *install) awaitState(state control.State) control.Status {
	in.t.Helper()
	var status control.Status
	eventually(in.t, "the server is "+string(state), func() bool {
		output, _ := in.try("status", "-o", "json") // it fails until the app is up
		return json.Unmarshal(output, &status) == nil && status.State == state
	})
	return status
}

// awaitApprovals waits until exactly count requests wait for an answer.
func (in *install) awaitApprovals(count int) []control.Approval {
	in.t.Helper()
	var waiting []control.Approval
	eventually(in.t, fmt.Sprint(count, " requests wait"), func() bool {
		waiting = query[[]control.Approval](in, "approvals", "list")
		return len(waiting) == count
	})
	return waiting
}

// path is how the program spells a file of the workspace.
func (in *install) path(name string) string { return in.spell(filepath.Join(in.workspace, name)) }

func (in *install) write(name, content string) {
	in.t.Helper()
	path := filepath.Join(in.workspace, name)
	must(in.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(in.t, os.WriteFile(path, []byte(content), 0o644))
}

// absent is the content of a file that does not exist.
const absent = "(absent)"

func (in *install) read(name string) string {
	content, err := os.ReadFile(filepath.Join(in.workspace, name))
	if os.IsNotExist(err) {
		return absent
	}
	must(in.t, err)
	return string(content)
}

func (in *install) wantFile(name, content string) {
	in.t.Helper()
	if got := in.read(name); got != content {
		in.t.Fatalf("%s holds %q, want %q", name, got, content)
	}
}
