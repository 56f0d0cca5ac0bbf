package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	filesystemServer  = "@modelcontextprotocol/server-filesystem"
	filesystemVersion = "2026.8.31"
	filesystemPeer    = "server-filesystem " + filesystemVersion
)

var fileMeasures = []measure{
	{name: "read-4k", atMost: 1, rounds: 2000, prepare: prepareRead},
	{name: "edit-4k", atMost: 1.3, rounds: 600, prepare: prepareEdit},
	{name: "read-4k-stateless", newest: true, rounds: 2000, prepare: prepareRead},
	{name: "edit-4k-stateless", newest: true, rounds: 600, prepare: prepareEdit},
}

func prepareRead(ctx context.Context, b *bench) (comparison, error) {
	ours, theirs, err := b.fileServers(ctx)
	return comparison{
		peer:   filesystemPeer,
		ours:   func() error { return ours.call(ctx, "read_file", arguments{"path": ours.path}, sample) },
		theirs: func() error { return theirs.call(ctx, "read_text_file", arguments{"path": theirs.path}, sample) },
	}, err
}

func prepareEdit(ctx context.Context, b *bench) (comparison, error) {
	ours, theirs, err := b.fileServers(ctx)
	return comparison{
		peer: filesystemPeer,
		ours: func() error {
			old, replaced := ours.nextEdit()
			edit := arguments{
				"path": ours.path,
				"old":  old,
				"new":  replaced,
			}
			return ours.call(ctx, "replace_exact", edit, "+"+replaced)
		},
		theirs: func() error {
			old, replaced := theirs.nextEdit()
			edit := arguments{
				"path":  theirs.path,
				"edits": []arguments{{"oldText": old, "newText": replaced}},
			}
			return theirs.call(ctx, "edit_file", edit, "+"+replaced)
		},
	}, err
}

func revisionLine(n int) string { return fmt.Sprintf("revision %022d", n) }

// sample is 4 KiB, in 128 lines.
var sample = func() string {
	var text strings.Builder
	for line := range 128 {
		if line == 64 {
			fmt.Fprintln(&text, revisionLine(0))
		} else {
			fmt.Fprintf(&text, "line %03d of the text being read\n", line)
		}
	}
	return text.String()
}()

// fileServer is a server with a sample file of its own.
type fileServer struct {
	*session
	path     string
	revision int
}

// nextEdit never repeats a content, so each edit needs a new before-image.
func (s *fileServer) nextEdit() (old, replaced string) {
	s.revision++
	return revisionLine(s.revision - 1), revisionLine(s.revision)
}

func (b *bench) fileServers(ctx context.Context) (ours, theirs *fileServer, err error) {
	dir, err := b.newFolder()
	if err != nil {
		return nil, nil, err
	}
	ours = &fileServer{path: filepath.Join(dir, "ours.txt")}
	theirs = &fileServer{path: filepath.Join(dir, "theirs.txt")}
	for _, path := range []string{ours.path, theirs.path} {
		if err := os.WriteFile(path, []byte(sample), 0o600); err != nil {
			return nil, nil, err
		}
	}
	if ours.session, err = b.serve(ctx, dir); err != nil {
		return nil, nil, err
	}
	theirs.session, err = b.serveFilesystem(ctx, dir)
	return ours, theirs, err
}

func (b *bench) filesystemScript(ctx context.Context) (string, error) {
	return b.npmInstall(ctx, filesystemServer, filesystemVersion, "dist/index.js")
}

func (b *bench) serveFilesystem(ctx context.Context, dir string) (*session, error) {
	script, err := b.filesystemScript(ctx)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, "node", script, dir)
	connected, err := b.connect(ctx, &mcp.CommandTransport{Command: cmd})
	if err == nil {
		connected.pid = cmd.Process.Pid
	}
	return connected, err
}
