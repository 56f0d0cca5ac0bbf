package catalog

import (
	"slices"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

// The profiles. The first two allow every domain, and each of the others
// allows the domains that name it.
const (
	// DefaultProfile lists the core tools and reaches the rest by search.
	DefaultProfile = "core"
	Full           = "full"
	Minimal        = "minimal"
	Coding         = "coding"
	Git            = "git"
	Testing        = "testing"
	Desktop        = "desktop"
	Browser        = "browser"
	Operations     = "operations"
)

var profiles = []string{Browser, Coding, DefaultProfile, Desktop, Full, Git, Minimal, Operations, Testing}

// Profiles lists the profiles' names.
func Profiles() []string { return slices.Clone(profiles) }

// CheckProfile returns an error for an unknown profile.
func CheckProfile(profile string) error {
	if !slices.Contains(profiles, profile) {
		return fault.Errorf(fault.InvalidArgument, "the profile must be one of %v, not %q", profiles, profile)
	}
	return nil
}

// Access says which clients may use a domain.
type Access struct {
	// Profiles allow the domain, beside DefaultProfile and Full.
	Profiles []string
	// Gateway marks the domain through which other tools are found and called.
	// Every client has it.
	Gateway bool
	// GivesCommands says that a client with this domain can run what it likes.
	// A client with no such domain may run no command through any tool.
	GivesCommands bool
}

func (a Access) inProfile(profile string) bool {
	return profile == DefaultProfile || profile == Full || slices.Contains(a.Profiles, profile)
}

// allows needs both profiles to agree, so that a token's can only narrow the server's.
func (a Access) allows(client tool.Client) bool {
	return a.Gateway || client.User || a.inProfile(client.Profile) && a.inProfile(client.ServerProfile)
}

// Allows reports whether a client may use a domain.
func (c *Catalog) Allows(client tool.Client, domain tool.Domain) bool {
	return c.access[domain].allows(client)
}

// AllowsCommands reports whether a client's profile lets any tool run a command.
func (c *Catalog) AllowsCommands(client tool.Client) bool {
	for _, access := range c.access {
		if access.GivesCommands && access.allows(client) {
			return true
		}
	}
	return false
}

// IsGateway reports whether a tool may stand for a call of another.
func (c *Catalog) IsGateway(t *tool.Tool) bool { return c.access[t.Domain].Gateway }

// Lists reports whether tools/list shows a tool to a client.
func (c *Catalog) Lists(client tool.Client, t *tool.Tool) bool {
	return c.Allows(client, t.Domain) && (t.Core || client.Profile != DefaultProfile)
}
