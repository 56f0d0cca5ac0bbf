package offline

import (
	"deskhand/server/control"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/setup/connect"
	"deskhand/server/internal/upstream"
)

// Profiles names the sets of tools that a client can be given.
func Profiles() []string { return catalog.Profiles() }

// AppIDs names the AI clients that Deskhand can connect.
func AppIDs() []string { return connect.IDs() }

// DescribeServer gives an entry's command or URL, and all else that decides what runs, without its secrets.
func DescribeServer(entry control.ServerEntry) (launch string, notes []string) {
	return upstream.Describe(entry)
}
