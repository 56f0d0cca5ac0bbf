package access

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/approval"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
)

// Manager does what concerns a client as a whole: its token, its grants, its
// questions and the work that it has left running. All members are required.
type Manager struct {
	Tokens    *Tokens
	Grants    *Grants
	Approvals *approval.Desk
	Config    *config.Live
	Log       *slog.Logger
	// OnRevoke ends what belongs to a client whose token has gone.
	OnRevoke func(ctx context.Context, client string) error
	// Places are the same for every client.
	Places Places
}

// Identify returns the named client under its token and the current config.
func (m *Manager) Identify(name string) (tool.Client, error) {
	return m.Tokens.Identify(name, m.Config.Current())
}

// Rules returns the policy that now applies to a client. An error says why it may not call.
func (m *Manager) Rules(name string) (*policy.Rules, error) {
	settings := m.Config.Current()
	client, err := m.Tokens.Identify(name, settings)
	return &policy.Rules{
		Client:    client,
		Grants:    m.Grants.Of(name),
		Own:       m.Places.own,
		Denied:    settings.Denied,
		UserHome:  m.Places.userHome,
		Inspector: m.Places.Links.View(client.Workspaces),
	}, err
}

// Create makes a client, which inherits nothing from an expired one of its name.
func (m *Manager) Create(ctx context.Context, name string, limits control.TokenLimits) (control.Token, error) {
	token, err := m.Tokens.Create(ctx, name, limits)
	if err != nil {
		return token, err
	}
	return token, m.dropGrantsAndWork(ctx, name)
}

// Revoke shuts a client out, and ends all that belongs to it.
func (m *Manager) Revoke(ctx context.Context, name string) (control.Token, error) {
	token, err := m.Tokens.Revoke(ctx, name)
	if token.Name == "" {
		return token, err
	}
	m.Log.Info("a token was revoked", "client", name)
	err = errors.Join(err, m.dropGrantsAndWork(ctx, name))
	m.Approvals.DenyAll(name, "the token was revoked")
	return token, err
}

func (m *Manager) dropGrantsAndWork(ctx context.Context, name string) error {
	return errors.Join(m.Grants.RevokeClient(ctx, name), m.OnRevoke(ctx, name))
}

// Answer settles a request with the user's answer.
func (m *Manager) Answer(ctx context.Context, id string, answer control.Answer) error {
	err := m.Approvals.Answer(id, answer, func(question approval.Question) error {
		return m.applyAnswer(ctx, question, answer)
	})
	if err != nil {
		return err
	}
	m.Log.Info("the user answered", "approval", id, "choice", answer.Choice)
	m.Approvals.Recheck() // a new grant may cover the others
	return nil
}

// applyAnswer makes the workspace and the grants that an Allow asks for.
func (m *Manager) applyAnswer(ctx context.Context, question approval.Question, answer control.Answer) error {
	if answer.AddWorkspace {
		if _, err := m.Config.AddWorkspace(ctx, control.Workspace{Path: question.View.Workspace}); err != nil {
			return err
		}
	}
	switch answer.Choice {
	case control.AllowHour:
		return m.Grants.Add(ctx, question.View.Client, question.Offered, time.Now().Add(time.Hour))
	case control.AllowAlways:
		return m.Grants.Add(ctx, question.View.Client, question.Offered, time.Time{})
	case control.AllowOnce, control.Deny:
	}
	return nil
}
