package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	desktopCommander        = "@wonderwhy-er/desktop-commander"
	desktopCommanderVersion = "0.2.52"
)

// The answer differs from the command, which replies repeat.
const echoCommand, echoAnswer = "echo $((6*7))th", "42th"

var commandMeasures = []measure{
	{name: "shell-echo", atMost: 2, rounds: 200, prepare: prepareEcho},
	{name: "shell-checkpoint-10k", atMost: 2, rounds: 60, prepare: prepareShellCheckpoint},
	{name: "shell-output-1g", gauge: floodMegabytes},
}

// prepareShellCheckpoint times the whole call: a checkpoint, the command, and the search for
// changes.
func prepareShellCheckpoint(ctx context.Context, b *bench) (comparison, error) {
	ours, err := b.serveTrusting(ctx, 10_000)
	if err != nil {
		return comparison{}, err
	}
	version, err := commitAll(ctx, ours.workspace)
	if err != nil {
		return comparison{}, err
	}
	return comparison{
		peer: "git status, " + version,
		ours: func() error {
			return ours.call(ctx, "run_shell", arguments{"command": "exit 0"}, `"exit_code":0`)
		},
		theirs: func() error {
			_, err := output(gitCommand(ctx, ours.workspace, "status", "--porcelain"))
			return err
		},
	}, nil
}

func prepareEcho(ctx context.Context, b *bench) (comparison, error) {
	ours, err := b.serveTrusting(ctx, 50)
	if err != nil {
		return comparison{}, err
	}
	theirs, err := b.desktopCommander(ctx)
	return comparison{
		peer: "Desktop Commander " + desktopCommanderVersion,
		ours: func() error { return ours.call(ctx, "run_shell", arguments{"command": echoCommand}, echoAnswer) },
		theirs: func() error {
			args := arguments{"command": echoCommand, "timeout_ms": 10_000}
			return theirs.call(ctx, "start_process", args, echoAnswer)
		},
	}, err
}

type workspaceServer struct {
	*session
	workspace string
}

// serveTrusting starts a Deskhand that runs commands unasked and without the sandbox.
func (b *bench) serveTrusting(ctx context.Context, files int) (*workspaceServer, error) {
	return b.serveFiles(ctx, files, "--mode", "trust")
}

// serveFiles starts a Deskhand in a workspace of so many files.
func (b *bench) serveFiles(ctx context.Context, files int, flags ...string) (*workspaceServer, error) {
	workspace, err := b.newFolder()
	if err != nil {
		return nil, err
	}
	if err := fillTree(workspace, files, ""); err != nil {
		return nil, err
	}
	connected, err := b.serve(ctx, workspace, flags...)
	return &workspaceServer{connected, workspace}, err
}

// fillTree writes so many different files, 25 to a folder.
func fillTree(workspace string, files int, ending string) error {
	for i := range files {
		dir := filepath.Join(workspace, fmt.Sprint("module", i/500), fmt.Sprint("package", i/25))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		path := filepath.Join(dir, fmt.Sprint("file", i, ".txt"))
		err := os.WriteFile(path, fmt.Appendln([]byte(sample), i, ending), 0o600)
		if err != nil {
			return err
		}
	}
	return nil
}

// desktopCommander runs it without a network, since at start it would fetch
// feature flags and a browser.
func (b *bench) desktopCommander(ctx context.Context) (*session, error) {
	entry, err := b.npmInstall(ctx, desktopCommander, desktopCommanderVersion, "dist/index.js")
	if err != nil {
		return nil, err
	}
	home, err := b.newFolder()
	if err != nil {
		return nil, err
	}
	cmd := offlineCommand(ctx, home, "node", entry, "--no-onboarding")
	cmd.Env = append(cmd.Env, "DESKTOP_COMMANDER_DISABLE_TELEMETRY=1")
	return b.connect(ctx, &mcp.CommandTransport{Command: cmd})
}

// offlineCommand runs a peer in a home of its own, without a network. That needs Linux.
func offlineCommand(ctx context.Context, home string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "unshare", append([]string{"--net", "--map-current-user"}, args...)...)
	cmd.Dir = home
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}
	return cmd
}
