package server

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/tools/agent"
	"deskhand/server/internal/work/loop"
)

// openAgent adds the agent domain, whose loops work only while the MCP port is open.
func (s *Server) openAgent() {
	codex := agent.Codex(func() []string { return s.config.Current().CodexCommand })
	s.loops = loop.New(loop.Parts{
		DB: s.db, Gate: s.gate, Runner: s.commands.runner, Journal: s.journal, UndoStore: s.images, Worker: codex, Log: s.log,
		Permitted: s.mayEmployAgent, Changed: s.announcing(control.EventLoops),
	})
	s.catalog.Add(agent.Tools(s.loops, codex)...)
	s.onStart, s.onStop, s.onRevoke = append(s.onStart, s.loops.Resume), append(s.onStop, s.loops.Halt), append(s.onRevoke, s.loops.Forget)
}

func (s *Server) mayEmployAgent(name string) error {
	rules, err := s.rulesOf(name)
	if err != nil {
		return err
	}
	if rules.Judge(tool.Effect{Kind: tool.Extend}).Outcome == policy.Deny {
		return fault.Errorf(fault.Denied, "the mode (%s) or the token of %s no longer allows a coding agent", rules.Client.Mode, name)
	}
	return nil
}

func (s *Server) loopRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /loops", func(r *http.Request) ([]control.Loop, error) { return s.loops.List(r.Context()) })
	api.Handle(mux, "GET /loops/{id}", func(r *http.Request) (control.Loop, error) {
		run, err := s.loops.Get(r.Context(), "", r.PathValue("id"))
		if err == nil && run.State.Active() {
			run.Report = loop.Report(run)
		}
		return run, err
	})
	api.Handle(mux, "POST /loops/{id}/stop", func(r *http.Request) (control.Loop, error) {
		return s.loops.Stop(r.Context(), "", r.PathValue("id"), "the user stopped it")
	})
}
