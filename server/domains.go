package server

import (
	"context"

	"deskhand/server/internal/tools/agent"
	"deskhand/server/internal/tools/browser"
	"deskhand/server/internal/tools/code"
	"deskhand/server/internal/tools/desktop"
	"deskhand/server/internal/tools/domain"
	"deskhand/server/internal/tools/files"
	"deskhand/server/internal/tools/git"
	"deskhand/server/internal/tools/jobs"
	"deskhand/server/internal/tools/memory"
	"deskhand/server/internal/tools/meta"
	"deskhand/server/internal/tools/recovery"
	"deskhand/server/internal/tools/shell"
	"deskhand/server/internal/tools/system"
	"deskhand/server/internal/tools/tasks"
	"deskhand/server/internal/tools/upstream"
	"deskhand/server/internal/tools/verify"
	"deskhand/server/internal/tools/workflows"
)

// domains are opened, started and listed to clients in this order.
var domains = []domain.Domain{
	meta.Domain,
	files.Domain,
	tasks.Domain,
	shell.Domain,
	jobs.Domain,
	system.Domain,
	recovery.Domain,
	code.Domain,
	verify.Domain,
	git.Domain,
	memory.Domain,
	browser.Domain,
	desktop.Domain,
	upstream.Domain,
	workflows.Domain,
	agent.Domain,
}

func (s *Server) openDomains(ctx context.Context) error {
	s.onClose(s.domains.Close)
	for _, d := range domains {
		if err := s.domains.Open(ctx, d, &s.shared); err != nil {
			return err
		}
	}
	return nil
}
