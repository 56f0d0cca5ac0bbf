package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"deskhand/app/workdays"
)

var sandboxMeasures = []measure{
	{name: "sandbox-echo", atMost: 0.4, rounds: 100, prepare: prepareSandboxedEcho},
	{name: "sandbox-build", atMost: 1.1, rounds: 7, prepare: prepareSandboxedBuild},
	{name: "sandbox-popups", gauge: countPopUps},
}

const (
	// codexScript is the `codex` of npm, which `make bench` installs for the tests of clients.
	codexScript = "app/e2e/clients/node_modules/@openai/codex/bin/codex.js"
	codexConfig = `sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.plugins = false
`
)

func (b *bench) serveSandboxed(ctx context.Context) (*workspaceServer, error) {
	return b.serveFiles(ctx, 50, "--mode", "auto", "--sandbox", "on")
}

// runSandboxed fails unless a command has run in the sandbox, and printed want.
func (s *session) runSandboxed(ctx context.Context, command, want string) error {
	text, err := s.text(ctx, "run_shell", arguments{"command": command})
	return wantAllIn(text, err, `"sandboxed":true`, want)
}

func prepareSandboxedEcho(ctx context.Context, b *bench) (comparison, error) {
	ours, err := b.serveSandboxed(ctx)
	if err != nil {
		return comparison{}, err
	}
	home, err := b.newCodexHome()
	if err != nil {
		return comparison{}, err
	}
	script, err := filepath.Abs(codexScript)
	if err != nil {
		return comparison{}, err
	}
	codex := func(args ...string) (string, error) {
		cmd := offlineCommand(ctx, home, append([]string{"node", script}, args...)...)
		cmd.Dir = ours.workspace
		return output(cmd)
	}
	version, err := codex("--version")
	return comparison{
		peer: "codex sandbox, " + strings.TrimSpace(version),
		ours: func() error { return ours.runSandboxed(ctx, echoCommand, echoAnswer) },
		theirs: func() error {
			said, err := codex("sandbox", "--", "bash", "-c", echoCommand)
			return wantAllIn(said, err, echoAnswer)
		},
	}, err
}

func (b *bench) newCodexHome() (string, error) {
	home, err := b.newFolder()
	if err != nil {
		return "", err
	}
	settings := filepath.Join(home, ".codex")
	if err := os.Mkdir(settings, 0o700); err != nil {
		return "", err
	}
	return home, os.WriteFile(filepath.Join(settings, "config.toml"), []byte(codexConfig), 0o600)
}

// prepareSandboxedBuild compiles a part of Go's standard library, with the runtime.
// With -a neither side takes anything from its cache, and after the warm-up both caches hold the result.
func prepareSandboxedBuild(ctx context.Context, b *bench) (comparison, error) {
	ours, err := b.serveSandboxed(ctx)
	if err != nil {
		return comparison{}, err
	}
	root, err := output(exec.CommandContext(ctx, "go", "env", "GOROOT"))
	compiler := filepath.Join(strings.TrimSpace(root), "bin", "go")
	build := fmt.Sprintf("CGO_ENABLED=0 GOFLAGS=-trimpath GOTOOLCHAIN=local %q build -a -v fmt 2>&1", compiler)
	const compiled = "reflect"
	return comparison{
		peer: "the same build, without Deskhand",
		ours: func() error { return ours.runSandboxed(ctx, build, compiled) },
		theirs: func() error {
			cmd := exec.CommandContext(ctx, "bash", "-c", build)
			cmd.Dir = ours.workspace
			said, err := output(cmd)
			return wantAllIn(said, err, compiled)
		},
	}, err
}

func countPopUps(ctx context.Context, b *bench) (findings []finding, _ error) {
	program, err := filepath.Abs(b.binary)
	if err != nil {
		return nil, err
	}
	for _, sandbox := range []workdays.Sandbox{workdays.SandboxOn, workdays.SandboxOff} {
		folder, err := b.newFolder()
		if err != nil {
			return nil, err
		}
		days, err := workdays.Play(ctx, program, folder, sandbox)
		if err != nil {
			return nil, err
		}
		for i, day := range days {
			findings = append(findings, finding{
				suffix: fmt.Sprintf("-%s-day-%d", sandbox, i+1),
				ours:   float64(len(day.PopUps)),
				atMost: float64(day.AtMost),
				unit:   "pop-ups",
			})
		}
	}
	return findings, nil
}
