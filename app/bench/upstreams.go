package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/testenv/standin"
)

const manyTools = 1000

var upstreamMeasures = []measure{
	{name: "upstream-list", atMost: 1.2, bytesAtMost: 1, rounds: 400, prepare: prepareUpstreamList},
	{name: "upstream-search", atMost: 2, rounds: 2000, prepare: prepareUpstreamSearch},
	{name: "upstream-call", rounds: 600, prepare: prepareUpstreamCall},
}

// addServer adds a server as the user would, and wants at least so many of its tools approved.
func (s *session) addServer(ctx context.Context, name string, atLeast int, command ...string) error {
	add := s.home.command(ctx, slices.Concat([]string{"upstream", "add", name, "--"}, command)...)
	if _, err := output(add); err != nil {
		return err
	}
	var added control.Server
	err := outputJSON(s.home.command(ctx, "upstream", "approve", name, "-o", "json"), &added)
	if err == nil && added.Tools < atLeast {
		err = fmt.Errorf("%s has only %d tools", name, added.Tools)
	}
	return err
}

// serveMany starts Deskhand with ten servers of a hundred tools each.
func (b *bench) serveMany(ctx context.Context, workspace string) (*session, error) {
	verbs := strings.Fields("list get create update delete search export archive assign merge")
	things := strings.Fields("issue invoice ticket page customer order channel branch alert report")
	ours, err := b.serve(ctx, workspace)
	for i := 0; i < manyTools/100 && err == nil; i++ {
		var tools []*mcp.Tool
		for _, verb := range verbs {
			for _, thing := range things {
				description := fmt.Sprintf("Use this to %s a customer's %s in the service number %d. "+
					"It gives the %[2]s with its id, owner and dates.", verb, thing, i)
				tools = append(tools, standin.Tool(verb+"_"+thing, description, true))
			}
		}
		dir, folderErr := b.newFolder()
		entry := standin.Folder(dir).Entry(fmt.Sprint("service", i))
		if err = errors.Join(folderErr, standin.Folder(dir).Offer(tools...)); err == nil {
			err = ours.addServer(ctx, entry.Name, len(tools), append([]string{entry.Command}, entry.Args...)...)
		}
	}
	return ours, err
}

func prepareUpstreamList(ctx context.Context, b *bench) (comparison, error) {
	dir, err := b.newFolder()
	if err != nil {
		return comparison{}, err
	}
	many, manyErr := b.serveMany(ctx, dir)
	none, err := b.serve(ctx, dir)
	var sizes [2]int
	var first string
	listing := func(s *session, size *int) func() error {
		return func() error {
			listed, err := s.ListTools(ctx, nil)
			encoded, _ := json.Marshal(listed) // it came as JSON
			*size = len(encoded)
			if first == "" {
				first = string(encoded)
			}
			if err == nil && string(encoded) != first {
				err = errors.New("the lists of tools differ")
			}
			return err
		}
	}
	return comparison{
		peer:   "Deskhand with no upstream",
		ours:   listing(many, &sizes[0]),
		theirs: listing(none, &sizes[1]),
		bytes:  &sizes,
	}, errors.Join(manyErr, err)
}

func (b *bench) sampleFile() (path string, err error) {
	dir, err := b.newFolder()
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "sample.txt")
	return path, os.WriteFile(path, []byte(sample), 0o600)
}

func prepareUpstreamSearch(ctx context.Context, b *bench) (comparison, error) {
	path, err := b.sampleFile()
	if err != nil {
		return comparison{}, err
	}
	ours, err := b.serveMany(ctx, filepath.Dir(path))
	return comparison{
		peer: "its own read_file of 4 KiB",
		ours: func() error {
			query := arguments{"query": "archive a customer's invoice"}
			return ours.call(ctx, "retrieve_tools", query, ":archive_invoice")
		},
		theirs: func() error { return ours.call(ctx, "read_file", arguments{"path": path}, sample) },
	}, err
}

func prepareUpstreamCall(ctx context.Context, b *bench) (comparison, error) {
	path, err := b.sampleFile()
	if err != nil {
		return comparison{}, err
	}
	script, err := b.filesystemScript(ctx)
	if err != nil {
		return comparison{}, err
	}
	ours, err := b.serve(ctx, filepath.Dir(path))
	if err == nil {
		err = ours.addServer(ctx, "fs", 1, "node", script, filepath.Dir(path))
	}
	theirs, theirErr := b.serveFilesystem(ctx, filepath.Dir(path))
	return comparison{
		peer: filesystemPeer + ", called directly",
		ours: func() error {
			read := arguments{
				"name": "fs:read_text_file",
				"args": arguments{"path": path},
			}
			return ours.call(ctx, "call_tool_read", read, sample)
		},
		theirs: func() error { return theirs.call(ctx, "read_text_file", arguments{"path": path}, sample) },
	}, errors.Join(err, theirErr)
}
