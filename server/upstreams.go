package server

import (
	"context"
	"fmt"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/state/folder"
	upstreams "deskhand/server/internal/tools/upstream"
	"deskhand/server/internal/upstream"
)

// openUpstreams adds the user's other servers, which connect once the MCP port is open.
func (s *Server) openUpstreams(ctx context.Context) (err error) {
	s.upstreams, err = upstream.Open(ctx, upstream.Services{
		Version: s.options.Version, Home: s.home, LogDir: folder.LogDir(s.home), Config: s.config, DB: s.db, Keyring: s.keyring,
		Catalog: s.catalog, Log: s.log, Runner: s.commands.runner, RevokeGrants: s.grants.RevokeCalls, IsOwnPort: s.isOwnOrConfiguredPort,
		OnChange: s.announcing(control.EventServers, control.EventStatus), OnLog: s.announcing(control.EventLog),
	})
	if err != nil {
		return err
	}
	s.onClose(s.upstreams.Close)
	s.onStart = append(s.onStart, s.upstreams.Start)
	s.commands.otherOwners = append(s.commands.otherOwners, s.upstreams.Owns)
	s.catalog.Add(upstreams.Tools(s.upstreams)...)
	return nil
}

// isOwnOrConfiguredPort also knows the port of a Deskhand that is not listening yet.
func (s *Server) isOwnOrConfiguredPort(port uint16) bool {
	return s.isOwnPort(port) || strings.HasSuffix(s.config.Current().Listen, fmt.Sprint(":", port))
}
