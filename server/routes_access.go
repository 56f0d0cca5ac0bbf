package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/approval"
)

func (s *Server) approvalRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /approvals", func(*http.Request) ([]control.Approval, error) { return s.approvals.Open(), nil })
	api.HandleBody(mux, "POST /approvals/{id}", func(r *http.Request, answer control.Answer) (api.Done, error) {
		err := s.approvals.Answer(r.PathValue("id"), answer, func(question approval.Question) error {
			return s.keepAnswer(r.Context(), question, answer)
		})
		if err == nil {
			s.log.Info("the user answered", "approval", r.PathValue("id"), "choice", answer.Choice)
			s.approvals.Recheck() // a new grant may cover the others
		}
		return api.Done{}, err
	})
	api.HandleBody(mux, "POST /approvals/deny", func(_ *http.Request, order control.Dismissal) (control.Dismissed, error) {
		denied := s.approvals.Dismiss(order)
		s.log.Info("the user denied all that waited", "client", order.Client, "requests", denied)
		return control.Dismissed{Denied: denied}, nil
	})
}

// keepAnswer makes the workspace and the grants that an Allow asks for.
func (s *Server) keepAnswer(ctx context.Context, question approval.Question, answer control.Answer) error {
	if answer.AddWorkspace {
		if _, err := s.config.AddWorkspace(ctx, control.Workspace{Path: question.View.Workspace}); err != nil {
			return err
		}
	}
	switch answer.Choice {
	case control.AllowHour:
		return s.grants.Add(ctx, question.View.Client, question.Offered, time.Now().Add(time.Hour))
	case control.AllowAlways:
		return s.grants.Add(ctx, question.View.Client, question.Offered, time.Time{})
	case control.AllowOnce, control.Deny:
	}
	return nil
}

func (s *Server) accessRoutes(mux *api.Mux) {
	s.settingsRoutes(mux)
	api.Handle(mux, "GET /processes", s.processes)
	api.Handle(mux, "GET /operations/{id}", s.operation)

	api.Handle(mux, "GET /workspaces", func(*http.Request) ([]control.Workspace, error) { return s.config.Current().Workspaces, nil })
	api.HandleBody(mux, "POST /workspaces", func(r *http.Request, workspace control.Workspace) (control.Workspace, error) {
		return s.config.AddWorkspace(r.Context(), workspace)
	})
	api.Handle(mux, "DELETE /workspaces", func(r *http.Request) (api.Done, error) {
		return api.Done{}, s.config.RemoveWorkspace(r.Context(), r.URL.Query().Get("path"))
	})

	api.Handle(mux, "GET /grants", func(*http.Request) ([]control.Grant, error) { return s.grants.List(), nil })
	api.Handle(mux, "DELETE /grants/{id}", func(r *http.Request) (api.Done, error) {
		return api.Done{}, s.grants.Revoke(r.Context(), r.PathValue("id"))
	})

	named := func(pattern string, act func(ctx context.Context, name string) (control.Token, error)) {
		api.Handle(mux, pattern, func(r *http.Request) (control.Token, error) { return act(r.Context(), r.PathValue("name")) })
	}
	api.Handle(mux, "GET /tokens", func(*http.Request) ([]control.Token, error) { return s.tokens.List(), nil })
	api.HandleBody(mux, "POST /tokens", func(r *http.Request, token control.Token) (control.Token, error) {
		created, err := s.tokens.Create(r.Context(), token.Name, token.TokenLimits)
		if err != nil {
			return created, err
		}
		return created, s.forgetClient(r.Context(), token.Name) // an expired namesake's
	})
	named("GET /tokens/{name}", func(_ context.Context, name string) (control.Token, error) { return s.tokens.Get(name) })
	named("DELETE /tokens/{name}", s.revokeToken)
	named("POST /tokens/{name}/regenerate", s.tokens.Regenerate)
	named("POST /tokens/{name}/bridge", s.tokens.ForBridge)
	api.HandleBody(mux, "POST /client-configs", s.newClientConfig)
}

func (s *Server) revokeToken(ctx context.Context, name string) (control.Token, error) {
	token, err := s.tokens.Revoke(ctx, name)
	if token.Name == "" {
		return token, err
	}
	s.log.Info("a token was revoked", "client", name)
	err = errors.Join(err, s.forgetClient(ctx, name))
	s.approvals.DenyAll(name, "the token was revoked")
	return token, err
}

// forgetClient leaves a later token of the same name nothing to inherit.
func (s *Server) forgetClient(ctx context.Context, name string) error {
	err := s.grants.RevokeClient(ctx, name)
	for _, end := range s.onRevoke {
		err = errors.Join(err, end(ctx, name))
	}
	return err
}

// serverEntry is an entry of mcpServers, as most clients spell it.
type serverEntry struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

func (s *Server) newClientConfig(r *http.Request, wanted control.ClientConfig) (control.ClientConfig, error) {
	if wanted.Transport != control.HTTP && wanted.Transport != control.Stdio {
		return wanted, fault.Errorf(fault.InvalidArgument, "the transport must be http or stdio, not %q", wanted.Transport)
	}
	url, err := s.clientURL()
	if err != nil && wanted.Transport == control.HTTP {
		return wanted, err
	}
	for n, taken := 1, true; taken; n++ {
		wanted.Client = fmt.Sprintf("client-%d", n)
		_, err := s.tokens.Get(wanted.Client)
		taken = err == nil
	}
	token, err := s.tokens.Create(r.Context(), wanted.Client, control.TokenLimits{})
	if err != nil {
		return wanted, err
	}
	entry := serverEntry{Type: "http", URL: url, Headers: map[string]string{"Authorization": "Bearer " + token.Secret}}
	if wanted.Transport == control.Stdio {
		entry = serverEntry{Command: s.apps.Program, Args: []string{"stdio", "--client", wanted.Client}, Env: s.apps.BridgeEnv}
	}
	text, err := json.MarshalIndent(map[string]map[string]serverEntry{"mcpServers": {"deskhand": entry}}, "", "  ")
	wanted.Text = string(text)
	return wanted, err
}
