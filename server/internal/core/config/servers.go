package config

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
)

const serversPath = "/mcpServers"

// serverList is mcpServers: a map by name, or a list of entries with names.
type serverList struct {
	entries []control.ServerEntry
	isList  bool
}

func (s *serverList) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	opening, _ := decoder.Token() // it cannot fail: data is known to be valid JSON
	s.isList = opening == json.Delim('[')
	if !s.isList && opening != json.Delim('{') {
		return errors.New("mcpServers must be a map of names to servers, or a list of servers")
	}
	s.entries = []control.ServerEntry{} // not nil, which would mean that the file has no mcpServers
	for decoder.More() {
		var name string
		if !s.isList {
			key, _ := decoder.Token()
			name, _ = key.(string)
		}
		var raw json.RawMessage
		_ = decoder.Decode(&raw)
		entry, err := ParseServer(name, raw)
		if err == nil && s.index(entry.Name) >= 0 {
			err = fmt.Errorf("the server %s is given twice", entry.Name)
		}
		if err != nil {
			//nolint:errorlint // if it wrapped a JSON error, parse would report a wrong line number
			return fmt.Errorf("mcpServers: %v", err)
		}
		s.entries = append(s.entries, entry)
	}
	return nil
}

// index finds a server by name. It ignores case, since each name is also that of
// a log folder, and some file systems ignore case.
func (s *serverList) index(name string) int {
	return slices.IndexFunc(s.entries, func(entry control.ServerEntry) bool {
		return strings.EqualFold(entry.Name, name)
	})
}

func (s *serverList) pathOf(name string) (string, error) {
	i := s.index(name)
	switch {
	case i < 0:
		return "", fault.Errorf(fault.NotFound, "the config has no server %.64q", name)
	case s.isList:
		return serversPath + "/" + strconv.Itoa(i), nil
	default:
		return serversPath + "/" + s.entries[i].Name, nil
	}
}

// SaveServer adds a server to the file, or replaces the one of its name.
func (l *Live) SaveServer(ctx context.Context, entry control.ServerEntry) error {
	if err := CheckServer(entry); err != nil {
		return err
	}
	return l.edit(ctx, func(f file) (ops []patchOp, _ error) {
		save := patchOp{Op: "replace"}
		save.Path, _ = f.Servers.pathOf(entry.Name)
		if save.Path == "" {
			save.Op = "add"
			save.Path = serversPath + "/" + entry.Name
			if f.Servers.isList {
				save.Path = serversPath + "/-"
			}
		}
		if f.Servers.entries == nil {
			ops = append(ops, patchOp{Op: "add", Path: serversPath, Value: json.RawMessage("{}")})
		}
		if !f.Servers.isList {
			entry.Name = ""
		}
		save.Value = entry
		return append(ops, save), nil
	})
}

// RemoveServer takes a server out of the file.
func (l *Live) RemoveServer(ctx context.Context, name string) error {
	return l.edit(ctx, func(f file) ([]patchOp, error) {
		path, err := f.Servers.pathOf(name)
		return []patchOp{{Op: "remove", Path: path}}, err
	})
}

// DisableServer turns a server off or on, and leaves the rest of its entry as it is written.
func (l *Live) DisableServer(ctx context.Context, name string, disabled bool) error {
	return l.edit(ctx, func(f file) ([]patchOp, error) {
		path, err := f.Servers.pathOf(name)
		// Adding first makes sure that there is something to remove.
		ops := []patchOp{
			{Op: "add", Path: path + "/enabled", Value: true},
			{Op: "remove", Path: path + "/enabled"},
			{Op: "add", Path: path + "/disabled", Value: true},
		}
		if !disabled {
			ops = append(ops, patchOp{Op: "remove", Path: path + "/disabled"})
		}
		return ops, err
	})
}

// FoundServer is an entry of an AI client's config, which can be imported.
type FoundServer struct {
	Name  string
	Entry json.RawMessage
	// Project is the folder that it is set up for, unless it is for all.
	Project string
}
