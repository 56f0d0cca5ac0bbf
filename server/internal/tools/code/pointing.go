package code

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/host/code/lsp"
	"deskhand/server/internal/host/code/outline"
	"deskhand/server/internal/run/langserver"
)

// SymbolRef picks a name for a language server, where it is defined or used.
type SymbolRef struct {
	Path   string `json:"path" desc:"A file that defines or uses it, or a folder to find its definition in."`
	Symbol string `json:"symbol,omitempty" desc:"Its name, or Type.method."`
	Line   int    `json:"line,omitempty" min:"0" desc:"The line it is on, for a local name or to choose among several."`
	Column int    `json:"column,omitempty" min:"0" desc:"With line, in place of symbol; in characters from 1."`
}

// nameSite is a name in a file.
type nameSite struct {
	*codebase.Source
	at   int
	name string
}

func (s nameSite) params() lsp.Params {
	return lsp.Params{
		Document: lsp.Document{URI: lsp.URIOf(s.Path)},
		Position: new(lsp.PositionOf(s.Text, s.Lines, s.at)),
	}
}

func (ts toolset) findName(ctx context.Context, call tool.Call, path string, args SymbolRef) (nameSite, error) {
	if args.Symbol == "" && (args.Line == 0 || args.Column == 0) {
		return nameSite{}, fault.Errorf(fault.InvalidArgument, "give symbol, or line and column")
	}
	info, err := os.Stat(path)
	if err != nil {
		return nameSite{}, err
	}
	name := outline.ParseName(args.Symbol)
	if !info.IsDir() && args.Line > 0 {
		source, err := ts.index.Read(path)
		if err != nil {
			return nameSite{}, err
		}
		found, ok := onLine(source, name.Last(), args.Line, args.Column)
		if ok {
			return found, nil
		}
		if args.Symbol == "" {
			return nameSite{}, fault.Errorf(fault.NotFound, "%s has no name at line %d, column %d",
				path, args.Line, args.Column)
		}
	}
	c, err := ts.choose(ctx, call, path, args.Symbol, args.Line)
	if err == nil {
		return c.single(call)
	}
	// A file may use a name that it does not define.
	code := fault.CodeOf(err)
	undefined := code == fault.NotFound || code == fault.Unavailable
	if info.IsDir() || args.Line > 0 || !undefined {
		return nameSite{}, err
	}
	if source, _ := ts.index.Read(path); source != nil {
		if at := firstUse(source, name); at >= 0 {
			return nameSite{source, at, name.Last()}, nil
		}
	}
	return nameSite{}, err
}

// single gives the place of the definition's name. It refuses overloads that each have
// a body, since a rename would change only one of them.
func (c *chosen) single(call tool.Call) (nameSite, error) {
	symbol, err := c.implementation(call)
	// Here two bodies are a getter and its setter, which count as one name.
	if c.Language.Family == outline.Python || c.Language.Family == outline.TypeScript {
		symbol, err = c.symbols[0], nil
	}
	if err != nil {
		return nameSite{}, err
	}
	return nameSite{c.Source, symbol.NameAt, symbol.Name}, nil
}

func onLine(source *codebase.Source, name string, number, column int) (nameSite, bool) {
	line := source.Line(number)
	for _, word := range identifier.FindAllStringIndex(line, -1) {
		first := utf8.RuneCountInString(line[:word[0]]) + 1
		last := utf8.RuneCountInString(line[:word[1]])
		text := line[word[0]:word[1]]
		if (name == "" || text == name) && (column == 0 || first <= column && column <= last) {
			return nameSite{source, source.Lines[number-1] + word[0], text}, true
		}
	}
	return nameSite{}, false
}

// firstUse finds a name that the file does not define, qualified just so, and
// if possible outside comments and imports, where a rename would only make an alias.
func firstUse(source *codebase.Source, name outline.Name) int {
	uses := slices.DeleteFunc(slices.Collect(outline.Occurrences(source.Text, name.Last())), func(at int) bool {
		qualifier := strings.ReplaceAll(source.Text[max(0, at-2*len(name)):at], "::", ".")
		return !strings.HasSuffix(qualifier+name.Last(), string(name))
	})
	if len(uses) == 0 {
		return -1
	}
	uses = prefer(uses, func(at int) bool { return !commentLine.MatchString(source.Line(source.Lines.Number(at))) })
	if parsed, err := source.Outline(); err == nil {
		uses = prefer(uses, parsed.IsCall)
		uses = prefer(uses, func(at int) bool { return !parsed.InImport(at) })
	}
	return uses[0]
}

// question is one call's session with a language server, about one name.
type question struct {
	*langserver.Session
	nameSite
	call    tool.Call
	index   *codebase.Index
	sources map[lsp.URI]*codebase.Source
	hidden  int
	// askAgain says that the server has been given a text since it answered.
	askAgain bool
}

// withServer opens a name's file in its server, which it starts if the user agrees.
func (ts toolset) withServer(ctx context.Context, call tool.Call, at nameSite, ask func(*question) error) error {
	lease, err := ts.servers.Lease(call, rootOf(call, at.Path), at.Language)
	if err != nil {
		return err
	}
	return lease.Use(ctx, call, func(session *langserver.Session) error {
		if _, err := session.Open(at.Path); err != nil {
			return err
		} else if !session.IsOpen(at.Source) {
			return fault.Errorf(fault.StaleFile, "%s changed while it was read", at.Path).WithHint("Repeat the call.")
		}
		return ask(&question{
			Session:  session,
			nameSite: at,
			call:     call,
			index:    ts.index,
			sources:  map[lsp.URI]*codebase.Source{},
		})
	})
}

// source reads a file that the server names. It counts, and gives nil for, one
// that the client may not read.
func (q *question) source(uri lsp.URI) *codebase.Source {
	source, known := q.sources[uri]
	if !known {
		if path := q.Visible(uri); path != "" {
			source, _ = q.index.Read(path)
		}
		q.sources[uri] = source
	}
	if source == nil {
		q.hidden++
	}
	return source
}

// place is a position that the client may see.
type place struct {
	*codebase.Source
	at int
}

func (q *question) places(locations []lsp.Location) (places []place) {
	for _, location := range locations {
		if source := q.source(location.URI); source != nil {
			places = append(places, place{source, location.Range.Start.Offset(source.Text, source.Lines)})
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.at-b.at) })
	return slices.CompactFunc(places, func(a, b place) bool { return a.Path == b.Path && a.at == b.at })
}

// label is path:line:column, with the column in characters.
func (p place) label(call tool.Call) string {
	line := p.Lines.Number(p.at)
	column := utf8.RuneCountInString(p.Text[p.Lines[line-1]:p.at]) + 1
	return fmt.Sprintf("%s:%d:%d", tool.ShownPath(call, p.Path), line, column)
}

func (q *question) lines(locations []lsp.Location) (lines []string) {
	for _, p := range q.places(locations) {
		lines = append(lines, p.label(q.call)+": "+excerpt(p.Source, p.at))
	}
	return lines
}

func (q *question) warnings() []string {
	if q.hidden == 0 {
		return nil
	}
	return []string{
		"Left out " + tool.Counted(q.hidden, "result", "results") +
			" in libraries outside the workspace, or in files that you may not read.",
	}
}
