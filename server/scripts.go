package server

import (
	"time"

	"deskhand/server/internal/tools/meta/script"
)

// openScripts adds code_execution.
func (s *Server) openScripts() {
	s.catalog.Add(script.Tools(script.Services{
		Gate: s.gate, Runner: s.commands.runner, Journal: s.journal, ConfigPath: s.config.Path(),
		Enabled:      func() bool { return s.config.Current().CodeExecution },
		ApprovalWait: func() time.Duration { return s.config.Current().ApprovalWait },
	})...)
	s.onStop = append(s.onStop, s.commands.jobs.Interrupt)
}
