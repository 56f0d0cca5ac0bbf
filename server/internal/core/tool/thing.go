package tool

import (
	"strings"

	"deskhand/server/internal/host/web/netguard"
)

// ThingKind is a sort of thing that is not a path. A deny rule starts with it: "site:example.com".
type ThingKind string

// The kinds of thing.
const (
	// Site is named by its host.
	Site ThingKind = "site"
	// App is named by its program, without folder or .exe.
	App ThingKind = "app"
	// Server is an upstream server, by its name in the config.
	Server ThingKind = "server"
)

// ThingKinds lists the kinds of thing.
var ThingKinds = []ThingKind{Site, App, Server}

// Thing is what an effect acts on, where that is not a path. The zero Thing is none.
type Thing struct {
	Kind ThingKind
	Name string
}

// SiteOf is the site of an origin or a URL.
func SiteOf(address string) Thing {
	origin, ok := netguard.OriginOf(address)
	if !ok {
		return Thing{}
	}
	return Thing{Site, strings.TrimSuffix(origin.Host, ".")}
}
