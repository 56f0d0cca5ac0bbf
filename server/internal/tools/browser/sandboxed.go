package browser

import (
	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/browser"
	"deskhand/server/internal/run/sandbox"
)

// viewer gives the effects of one call on the pages of one kind of session.
type viewer struct {
	call tool.Call
	pool *browser.Pool
	kind browser.Kind
}

func (ts toolset) viewer(call tool.Call, kind browser.Kind) viewer {
	return viewer{call, ts.pool, kind}
}

// isUnasked reports whether the client's own sandbox serves an origin now, to a session within its walls.
// A page in a window asks all the same, since it can reach the user's clipboard and pose as anything.
func (v viewer) isUnasked(address string) bool {
	client := v.call.Client()
	if !v.kind.IsWalled() || v.kind.Sandbox.Client != client.Name || client.Mode != control.ModeAuto {
		return false
	}
	origin, isWeb := netguard.OriginOf(address)
	if !isWeb || !v.kind.Headless {
		return false
	}
	server, err := v.pool.SandboxAt(origin)
	return err == nil && server == v.kind.Sandbox
}

func (v viewer) seeing(origin string) tool.Effect {
	effect := seeEffect(origin)
	if v.isUnasked(origin) {
		effect.Kind = tool.SeeSandboxed
	}
	return effect
}

func (v viewer) input(origin string) tool.Effect {
	effect := inputEffect(origin)
	if v.isUnasked(origin) {
		effect.Kind = tool.InputSandboxed
	}
	return effect
}

// admission is what allow_origins does for one origin.
type admission struct {
	origin netguard.Origin
	// crossesWalls says that a sandbox's wall lies between the session and the origin.
	crossesWalls bool
}

// planAdmission adds what it takes for a session's pages to reach an origin.
func (ts toolset) planAdmission(plan *tool.Plan, kind browser.Kind, origin netguard.Origin) (admission, error) {
	server, err := ts.pool.SandboxAt(origin)
	if err != nil {
		return admission{}, err
	}
	add := func(effect tool.Effect, notes ...string) {
		plan.Effects = append(plan.Effects, effect)
		plan.Preview.Notes = append(plan.Preview.Notes, notes...)
	}
	site := origin.String()
	switch {
	case kind.IsWalled() && server == kind.Sandbox: // it is reached anyway
	case kind.IsWalled():
		connection, notes, err := ts.sandboxes.Connection(kind.Sandbox, origin)
		if err != nil {
			return admission{}, err
		}
		add(connection, append(notes, "The sandbox's pages may send requests to "+site+".")...)
	case server != sandbox.ID{}:
		add(tool.Effect{Kind: tool.See, Target: site + ", and let its pages out of the sandbox", Thing: tool.SiteOf(site)},
			"A sandboxed command serves "+site+". In this session its pages can send what it reads to any site "+
				"on the internet, and every page can reach it.")
	default:
		add(tool.Effect{Kind: tool.See, Target: site + ", and let any page reach it", Thing: tool.SiteOf(site)},
			"Every page of this session, those on the internet too, may send requests to "+site+
				" even if it is a private address.")
	}
	return admission{origin, server != kind.Sandbox}, nil
}

func (a admission) apply(s *browser.Session) {
	s.Admit(a.origin)
	if a.crossesWalls {
		s.Cross(a.origin)
	}
}
