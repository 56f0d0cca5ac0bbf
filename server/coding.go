package server

import (
	"context"

	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/run/langserver"
	"deskhand/server/internal/tools/code"
	"deskhand/server/internal/tools/verify"
)

// openCoding adds the code and verify domains.
func (s *Server) openCoding(context.Context) error {
	index := codebase.NewIndex()
	servers := langserver.NewPool(index, func() map[string][]string { return s.config.Current().LanguageServers })
	s.onClose(servers.Close)
	s.commands.otherOwners = append(s.commands.otherOwners, servers.Owns)
	s.catalog.Add(code.Tools(index, servers)...)
	s.catalog.Add(verify.Tools(index, s.commands.runner, s.results)...)
	return nil
}
