package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// peersProtocol is the newest version that both sides speak.
const peersProtocol = "2025-11-25"

// bench holds what the measures share.
type bench struct {
	binary  string
	cache   string // lasts from run to run
	scratch string // in cache, since the temporary folder may be memory, where flushing is free
	stops   []func()
	// protocol is the version that clients ask for. Empty is the newest.
	protocol string
}

func newBench(ctx context.Context, binary string) (*bench, error) {
	userCache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	b := &bench{binary: binary, cache: filepath.Join(userCache, "deskhand-bench")}
	if err := os.MkdirAll(b.cache, 0o700); err != nil {
		return nil, err
	}
	if binary == "" {
		// Windows needs the suffix, and others do not mind
		if b.binary, err = b.build(ctx, "deskhand.exe", "deskhand"); err != nil {
			return nil, err
		}
	}
	b.scratch, err = os.MkdirTemp(b.cache, "run")
	return b, err
}

// build gives the path of a program that it has built into the cache.
func (b *bench) build(ctx context.Context, name string, args ...string) (string, error) {
	path := filepath.Join(b.cache, name)
	_, err := output(exec.CommandContext(ctx, "go", append([]string{"build", "-o", path}, args...)...))
	return path, err
}

// folder makes an empty one that lasts to the end of the run.
func (b *bench) folder() (string, error) { return os.MkdirTemp(b.scratch, "") }

// stopAfter stops all but the first so many things that were started.
func (b *bench) stopAfter(kept int) {
	for _, stop := range slices.Backward(b.stops[kept:]) {
		stop()
	}
	b.stops = b.stops[:kept]
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", cmd, err, exit.Stderr)
	}
	return string(out), err
}

func outputJSON[T any](cmd *exec.Cmd, into *T) error {
	out, err := output(cmd)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(out), into)
}

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(request)
}

// session is the official Go client, which serves for both sides.
type session struct {
	*mcp.ClientSession
	home *home // if it is with a Deskhand
	pid  int   // of the server
}

func (b *bench) connect(ctx context.Context, transport mcp.Transport) (*session, error) {
	connected, err := mcp.NewClient(&mcp.Implementation{Name: "bench", Version: "1"}, nil).
		Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: b.protocol})
	if err != nil {
		return nil, err
	}
	b.stops = append(b.stops, func() { _ = connected.Close() })
	return &session{ClientSession: connected}, nil
}

// arguments is a JSON object.
type arguments = map[string]any

// call fails unless the tool succeeds with want somewhere in its text.
func (s *session) call(ctx context.Context, name string, args arguments, want string) error {
	text, err := s.text(ctx, name, args)
	if err == nil && !strings.Contains(text, want) {
		err = fmt.Errorf("%s answered %.400q; want %.80q in it", name, text, want)
	}
	return err
}

// text is that of a tool's reply, if it succeeds.
func (s *session) text(ctx context.Context, name string, args arguments) (string, error) {
	result, err := s.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, content := range result.Content {
		if block, ok := content.(*mcp.TextContent); ok {
			text.WriteString(block.Text)
		}
	}
	if result.IsError {
		return "", fmt.Errorf("%s answered %.400q", name, text.String())
	}
	return text.String(), nil
}

// npmInstall installs a package at a pinned version, once, and gives the path
// of a script in it.
func (b *bench) npmInstall(ctx context.Context, name, version, script string) (string, error) {
	prefix := filepath.Join(b.cache, filepath.Base(name)+"-"+version)
	entry := filepath.Join(prefix, "node_modules", name, script)
	if _, err := os.Stat(entry); err == nil {
		return entry, nil
	}
	fmt.Fprintf(os.Stderr, "installing %s@%s with npm into %s\n", name, version, prefix)
	_, err := output(exec.CommandContext(ctx, "npm", "install", "--prefix", prefix, "--ignore-scripts", "--no-audit",
		"--no-fund", name+"@"+version))
	return entry, err
}
