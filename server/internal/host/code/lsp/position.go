package lsp

import (
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"deskhand/server/internal/host/code/outline"
	"deskhand/server/internal/host/fs/fspath"
)

// Position counts lines and UTF-16 code units from 0.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range leaves out its end.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// PositionOf converts an offset in a text whose lines end in LF.
func PositionOf(text string, lines outline.Lines, offset int) Position {
	p := Position{Line: lines.Number(offset) - 1}
	for _, r := range text[lines[p.Line]:offset] {
		p.Character += utf16.RuneLen(r)
	}
	return p
}

// Offset converts back. A position past the end of its line, or of the text, is that end.
func (p Position) Offset(text string, lines outline.Lines) int {
	if p.Line >= len(lines) {
		return len(text)
	}
	start := lines[max(p.Line, 0)]
	line := lines.Text(p.Line+1, text)
	left := p.Character
	for at, r := range line {
		left -= utf16.RuneLen(r)
		if left < 0 {
			return start + at
		}
	}
	return start + len(line)
}

// URI names a document.
type URI string

// URIOf names a resolved path.
func URIOf(path string) URI {
	u := url.URL{Scheme: "file", Path: filepath.ToSlash(path)}
	if share, isNetwork := strings.CutPrefix(u.Path, "//"); isNetwork {
		u.Host, _, _ = strings.Cut(share, "/")
		u.Path = share[len(u.Host):]
	} else if !strings.HasPrefix(u.Path, "/") {
		u.Path = "/" + u.Path
	}
	return URI(u.String())
}

// Path resolves the file that a server names, or gives "". It touches another
// computer only where mayReach allows.
func (u URI) Path(mayReach func(string) bool) string {
	path, err := fspath.Expand(string(u))
	if err != nil || !strings.HasPrefix(string(u), "file:") {
		return ""
	}
	if path, err = fspath.Resolve(path, fspath.Options{MayReach: mayReach}); err != nil {
		return ""
	}
	return path
}

// Key is the same for the ways in which servers spell one URI.
func (u URI) Key() string {
	path, _ := fspath.Expand(string(u))
	return fspath.Key(filepath.Clean(path))
}
