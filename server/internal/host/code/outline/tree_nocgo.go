//go:build !cgo

package outline

import "deskhand/server/fault"

func (l *Language) parseTree(string) (*File, error) {
	return nil, fault.Errorf(fault.Unavailable,
		"this build of Deskhand was made without cgo, and so cannot parse %s", l.Name).
		WithHint("It parses Go. For other languages use search_files, or a release build.")
}
