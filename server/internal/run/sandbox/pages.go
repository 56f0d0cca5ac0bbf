package sandbox

import (
	"context"
	"errors"
	"slices"

	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/sandbox/holder"
)

// Serving gives the sandbox that a port of the user's loopback leads into now, or else the zero ID.
func (s *Service) Serving(port uint16) (ID, error) {
	for id, link := range s.openLinks() {
		ctx, cancel := context.WithTimeout(s.life, answerTime)
		ports, err := link.Ports(ctx)
		cancel()
		if err != nil && !errors.Is(err, holder.ErrGone) {
			return ID{}, fault.Errorf(fault.Unavailable, "a sandbox did not say which ports it has: %v", err)
		}
		if slices.Contains(ports, port) {
			return id, nil
		}
	}
	return ID{}, nil
}

// Connection gives the effect of reaching an origin from a sandbox, and the notes for its pop-up.
func (s *Service) Connection(id ID, to netguard.Origin) (_ tool.Effect, notes []string, _ error) {
	rules, err := s.Clients.Rules(id.Client)
	if err != nil {
		return tool.Effect{}, nil, err
	}
	effect := s.connectionTo(asNamedInside(to), rules.UserHome)
	return effect, notesOn(effect), nil
}

// RefusalOfPage gives "" if a page that a sandbox has served may reach an origin outside it. It asks nobody.
func (s *Service) RefusalOfPage(id ID, to netguard.Origin) netguard.Reason {
	rules, err := s.Clients.Rules(id.Client)
	if err != nil {
		return netguard.Denied
	}
	switch rules.Judge(s.connectionTo(asNamedInside(to), rules.UserHome)).Outcome {
	case policy.Allow:
		return ""
	case policy.Ask:
		return netguard.BeyondWalls
	default:
		return netguard.Denied
	}
}
