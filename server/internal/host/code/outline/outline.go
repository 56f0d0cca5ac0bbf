// Package outline reads the symbols, calls and imports of a source file from
// its syntax tree. It knows nothing of types or of other files.
package outline

import (
	"cmp"
	"slices"
	"strings"

	"deskhand/server/fault"
)

// MaxBytes is the size of the largest file that is parsed.
const MaxBytes = 4 << 20

// Kind is a kind of symbol. Queries capture definitions under these names.
type Kind string

// The kinds.
const (
	Function  Kind = "function"
	Method    Kind = "method"
	Class     Kind = "class"
	Struct    Kind = "struct"
	Interface Kind = "interface"
	Enum      Kind = "enum"
	Type      Kind = "type"
	Field     Kind = "field"
	Variable  Kind = "variable"
	Constant  Kind = "constant"
	Macro     Kind = "macro"
	Module    Kind = "module"
	// Impl is a Rust impl block. Its members are qualified with its type's name.
	Impl Kind = "impl"
	// Test is a describe, it or test block, named by its title.
	Test Kind = "test"
)

// Callable reports whether a symbol of this kind is used by calling it.
func (k Kind) Callable() bool { return k == Function || k == Method }

func (k Kind) isData() bool { return k == Variable || k == Constant || k == Field }

func (k Kind) hasMembers() bool {
	return k == Class || k == Struct || k == Interface || k == Enum || k == Impl
}

// Span is a range of bytes in the text.
type Span struct{ Start, End int }

// Holds reports whether an offset lies in the span.
func (s Span) Holds(offset int) bool { return s.Start <= offset && offset < s.End }

// Symbol is a definition.
type Symbol struct {
	Name string
	// Qualified has the names of what encloses it, as in Type.method.
	Qualified string
	Kind      Kind
	Depth     int
	// Span is the declaration, with its modifiers.
	Span
	// Lead is where its decorators and the comment above it start.
	Lead   int
	NameAt int
	// Body is the block, with its braces, or the value. It is empty if there is none.
	Body Span
	// Line is that of the name. FirstLine is that of Lead.
	FirstLine, Line, EndLine int
	Signature                string

	owner string // the type that a method defined outside it belongs to
}

// Call is a place where a name is called or instantiated.
type Call struct {
	Name string
	At   int
}

// Import is one module that a file imports.
type Import struct {
	// Path is the module as it is written, or "" if it is computed at run time.
	Path string
	// Members are the names taken from it, in Python, where they may be modules.
	Members []string
	Span
	Line int
}

// File is the outline of a file. It holds on to none of the text.
type File struct {
	Symbols []Symbol // in the order of the text, each before its members
	Calls   []Call
	Imports []Import
	// Verbatim are the strings of several lines, whose indentation is content.
	Verbatim []Span
	// Faults are the places that do not parse, and FaultLine is the first one's.
	Faults    []Span
	FaultLine int
}

// Parse outlines a text whose lines end in LF. A syntax error is no error:
// the rest of the file is still read.
func (l *Language) Parse(text string) (*File, error) {
	if len(text) > MaxBytes {
		return nil, fault.Errorf(fault.TooLarge, "a source file may have %d MiB to be parsed", MaxBytes>>20)
	}
	parse := l.parseTree
	if l.Family == Go {
		parse = parseGo
	}
	file, err := parse(text)
	if err != nil {
		return nil, err
	}
	file.nest()
	file.describe(text)
	return file, nil
}

// nest orders and qualifies the symbols, and drops local variables.
func (f *File) nest() {
	slices.SortStableFunc(f.Symbols, func(a, b Symbol) int {
		return cmp.Or(a.Start-b.Start, b.End-a.End, a.NameAt-b.NameAt)
	})
	var kept, open []Symbol
	for _, symbol := range f.Symbols {
		for len(open) > 0 && (symbol.Start >= open[len(open)-1].End || symbol.Span == open[len(open)-1].Span) {
			open = open[:len(open)-1]
		}
		var parent Symbol
		if len(open) > 0 {
			parent = open[len(open)-1]
		}
		isVariable := symbol.Kind == Variable || symbol.Kind == Constant
		isLocal := isVariable && (parent.Kind.Callable() || parent.Kind == Test)
		switch {
		case isLocal, len(open) == maxDepth:
			continue
		case symbol.Kind == Function && (parent.Kind.hasMembers() || symbol.owner != ""):
			symbol.Kind = Method
		case symbol.Kind == Variable && parent.Kind.hasMembers():
			symbol.Kind = Field
		}
		symbol.Name = strings.Clone(symbol.Name)
		symbol.Depth = len(open)
		symbol.Qualified = join(join(parent.Qualified, strings.Clone(symbol.owner)), symbol.Name)
		symbol.owner = ""
		kept = append(kept, symbol)
		open = append(open, symbol)
	}
	f.Symbols = slices.Clip(kept)
}

// maxDepth keeps qualified names from growing with the square of the text.
const maxDepth = 24

func join(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "." + inner
}

// describe adds line numbers and signatures, and copies names so that the text can be freed.
func (f *File) describe(text string) {
	lines := LinesOf(text)
	for i := range f.Symbols {
		s := &f.Symbols[i]
		s.FirstLine = lines.Number(s.Lead)
		s.Line = lines.Number(s.NameAt)
		s.EndLine = lines.Number(max(s.End-1, s.NameAt))
		s.Signature = signature(text, s, lines)
	}
	for i := range f.Calls {
		f.Calls[i].Name = strings.Clone(f.Calls[i].Name)
	}
	slices.SortFunc(f.Calls, func(a, b Call) int { return a.At - b.At })
	for i := range f.Imports {
		imported := &f.Imports[i]
		imported.Path = strings.Clone(imported.Path)
		imported.Line = lines.Number(imported.Start)
	}
	if len(f.Faults) > 0 {
		f.FaultLine = lines.Number(f.Faults[0].Start)
	}
}

var tighten = strings.NewReplacer("( ", "(", ", )", ")", " )", ")")

// signature is the declaration up to its body, in one line.
func signature(text string, s *Symbol, lines Lines) string {
	const longest = 200
	start := max(s.Start, lines[s.Line-1], s.NameAt-longest/2)
	end := s.End
	hasBlock := s.Body.End > 0 && !s.Kind.isData()
	if hasBlock && s.Body.Start > s.NameAt {
		end = s.Body.Start
	} else if !s.Kind.Callable() {
		end = min(end, lines.end(s.Line, text))
	}
	end = max(start, min(end, start+4*longest))
	short := tighten.Replace(strings.Join(strings.Fields(text[start:end]), " "))
	if len(short) > longest {
		short = short[:longest] + "…"
	}
	return strings.Clone(strings.ToValidUTF8(strings.TrimRight(short, " {:;"), ""))
}

// Enclosing returns the innermost symbol around an offset, or nil.
func (f *File) Enclosing(offset int) *Symbol {
	after, _ := slices.BinarySearchFunc(f.Symbols, offset+1, func(s Symbol, at int) int { return s.Start - at })
	for i := after - 1; i >= 0; i-- {
		symbol := &f.Symbols[i]
		if symbol.Holds(offset) {
			return symbol
		}
		if symbol.Depth == 0 {
			break
		}
	}
	return nil
}

// IsCall reports whether the name at an offset is being called.
func (f *File) IsCall(offset int) bool {
	_, found := slices.BinarySearchFunc(f.Calls, offset, func(c Call, at int) int { return c.At - at })
	return found
}

// InImport reports whether an offset lies in an import.
func (f *File) InImport(offset int) bool {
	return slices.ContainsFunc(f.Imports, func(i Import) bool { return i.Holds(offset) })
}

// Size estimates the memory that the outline holds.
func (f *File) Size() int {
	size := 40*len(f.Calls) + 100*len(f.Imports) + 16*(len(f.Verbatim)+len(f.Faults))
	for _, symbol := range f.Symbols {
		size += 170 + len(symbol.Name) + len(symbol.Qualified) + len(symbol.Signature)
	}
	return size
}
