package policy

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"deskhand/server/internal/core/tool"
)

// thingsNamedBy reads a pattern such as "app:keepass*". It gives no Thing for one that names only paths.
func thingsNamedBy(pattern string) (tool.Thing, error) {
	prefix, name, hasKind := strings.Cut(strings.ToLower(pattern), ":")
	kind := tool.ThingKind(prefix)
	if !hasKind || !slices.Contains(tool.ThingKinds, kind) {
		return tool.Thing{}, nil
	}
	name = strings.TrimSpace(name)
	switch {
	case kind == tool.Site && (strings.Contains(name, "/") || hasPort(name)):
		return tool.Thing{}, fmt.Errorf("%q must name only a host, as site:example.com does", pattern)
	case name == "" || strings.ContainsAny(name, `/\`):
		return tool.Thing{}, fmt.Errorf("%q needs the name of the %s, with no folder", pattern, kind)
	case kind == tool.Site:
		// Hosts are compared as origins spell them, in Punycode.
		name = cmp.Or(tool.SiteOf("http://"+name).Name, name)
	case kind == tool.App:
		name = strings.TrimSuffix(name, ".exe")
	}
	return tool.Thing{Kind: kind, Name: name}, nil
}

func hasPort(host string) bool {
	_, _, err := net.SplitHostPort(host)
	return err == nil
}

// matchesThing lets a rule for a site cover its subdomains, as one for a folder covers what is below it.
func (d DenyRule) matchesThing(thing tool.Thing) bool {
	if thing.Kind == "" || thing.Kind != d.things.Kind {
		return false
	}
	name := strings.ToLower(thing.Name)
	return doublestar.MatchUnvalidated(d.things.Name, name) ||
		thing.Kind == tool.Site && doublestar.MatchUnvalidated("*."+d.things.Name, name)
}
