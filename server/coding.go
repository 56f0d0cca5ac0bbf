package server

import (
	"context"
	"strings"

	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/host/code/lsp"
	"deskhand/server/internal/host/process/proc"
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

// LanguageServer says whether a language's server is installed.
type LanguageServer struct {
	Language, Command string
	// Path is empty if it is not on the user's PATH.
	Path string
	// Install says how to get it, unless the config chose the command.
	Install string
}

// LanguageServers looks for the servers that the config's language_servers leave on.
func LanguageServers(configured map[string][]string) (found []LanguageServer) {
	for _, program := range lsp.Programs(configured) {
		if len(program.Command) > 0 {
			path, _ := proc.UserEnv().Find(program.Command[0], "")
			found = append(found, LanguageServer{string(program.Language), strings.Join(program.Command, " "), path, program.Install})
		}
	}
	return found
}
