package code

import (
	"context"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/host/code/lsp"
	"deskhand/server/internal/host/code/outline"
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
