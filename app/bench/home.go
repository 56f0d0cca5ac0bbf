package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
)

// home is a state folder of Deskhand with one token in it.
type home struct {
	*bench
	binary, dir, token string
}

func (b *bench) newHome(ctx context.Context) (*home, error) {
	dir, err := b.newFolder()
	if err != nil {
		return nil, err
	}
	h := &home{bench: b, binary: b.binary, dir: dir}
	var created control.Token
	err = outputJSON(h.command(ctx, "token", "create", "--name", "bench", "-o", "json"), &created)
	h.token = created.Secret
	return h, err
}

// serve starts `deskhand serve` with fresh state, and connects to it over HTTP.
func (b *bench) serve(ctx context.Context, workspace string, flags ...string) (*session, error) {
	h, err := b.newHome(ctx)
	if err != nil {
		return nil, err
	}
	return h.launch(ctx, workspace, append([]string{"serve"}, flags...)...)
}

func (h *home) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, h.binary, args...)
	cmd.Env = append(os.Environ(), "DESKHAND_HOME="+h.dir)
	return cmd
}

var servingLine = regexp.MustCompile(`msg="serving MCP" url=(\S+)`)

// launch starts Deskhand, and connects as soon as its log names the port.
func (h *home) launch(ctx context.Context, workspace string, args ...string) (*session, error) {
	flags := []string{
		"--listen", "127.0.0.1:0", "--panel-listen", "127.0.0.1:0", "--workspace", workspace,
	}
	server := h.command(ctx, slices.Concat(args, flags)...)
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, err
	}
	h.stops = append(h.stops, func() {
		if h.command(ctx, "quit").Run() != nil {
			_ = server.Process.Kill()
		}
		_ = server.Wait()
	})
	var said strings.Builder
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		url := servingLine.FindStringSubmatch(lines.Text())
		if url == nil {
			fmt.Fprintln(&said, lines.Text())
			continue
		}
		go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the server
		connected, err := h.connect(ctx, &mcp.StreamableClientTransport{
			Endpoint:   url[1],
			HTTPClient: &http.Client{Transport: bearer(h.token)},
		})
		if err == nil {
			connected.home, connected.pid = h, server.Process.Pid
		}
		return connected, err
	}
	return nil, fmt.Errorf("deskhand did not start: %s", &said)
}
