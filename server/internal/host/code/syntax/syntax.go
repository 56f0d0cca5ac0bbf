// Package syntax tells whether an edit breaks a source file that parsed before.
package syntax

import (
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

const (
	maxBytes = 4 << 20
	// The parsers recurse, and a stack overflow cannot be recovered from.
	maxNesting = 25_000
)

// Problem is a place where a file does not parse.
type Problem struct {
	Language     string
	Line, Column int // from 1; a column is a character
	Message      string
	Source       string // the line
	// Doubtful is set where the parser may be at fault, or other readers of
	// the file may not mind.
	Doubtful bool
}

func (p *Problem) String() string {
	if p.Line == 0 {
		return fmt.Sprintf("%s syntax: %s", p.Language, p.Message)
	}
	return fmt.Sprintf("%s syntax, line %d, column %d: %s", p.Language, p.Line, p.Column, p.Message)
}

type language struct {
	name  string
	check func(path, text string) *Problem
}

var (
	javaScript = language{"JavaScript", CheckScript}
	typeScript = language{"TypeScript", func(path, text string) *Problem { return CheckTypeScript(path, text) }}

	languages = map[string]language{
		".go":    {"Go", checkGo},
		".py":    {"Python", checkPython},
		".pyi":   {"Python", checkPython},
		".pyw":   {"Python", checkPython},
		".json":  {"JSON", checkJSON},
		".jsonc": {"JSON", checkJSON},
		".js":    javaScript,
		".mjs":   javaScript,
		".cjs":   javaScript,
		".jsx":   javaScript,
		".ts":    typeScript,
		".mts":   typeScript,
		".cts":   typeScript,
		".tsx":   typeScript,
	}
)

// Compare returns the first problem of after, if it has one. The problem is
// doubtful unless before parsed. Lines end in LF.
func Compare(path, before, after string) *Problem {
	lang, ok := languages[strings.ToLower(filepath.Ext(path))]
	if !ok {
		return nil
	}
	problem := lang.parse(path, after)
	switch {
	case problem == nil && lang.name == "JSON":
		problem = lostStrictness(path, before, after)
	case problem == nil || problem.Doubtful:
	case strings.TrimSpace(before) == "":
		problem.Doubtful = true
	case lang.parse(path, before) != nil:
		problem.Doubtful = true
		problem.Message += " (it did not parse before either)"
	}
	if problem != nil {
		problem.Language = lang.name
	}
	return problem
}

func (l language) parse(path, text string) *Problem {
	// go/parser limits its own depth.
	if len(text) > maxBytes || l.name != "Go" && Nesting(text) > maxNesting {
		return Unchecked("the file is too large or too deeply nested")
	}
	return l.check(path, text)
}

// Unchecked says why a file was not checked.
func Unchecked(reason string) *Problem {
	return &Problem{Message: "not checked, since " + reason, Doubtful: true}
}

// Nesting estimates how deep a parser would recurse: at worst once for each
// token since the last separator, within each open bracket, and for each else.
func Nesting(text string) int {
	isWord := func(b byte) bool {
		return b >= 0x80 || b == '_' || '0' <= b && b <= '9' || 'a' <= b|' ' && b|' ' <= 'z'
	}
	deepest, depth, base := 0, 0, 0
	var outer []int
	for i := 0; i < len(text) && deepest <= maxNesting; i++ {
		switch b := text[i]; {
		case b == '(' || b == '[' || b == '{':
			depth++
			outer = append(outer, base)
			base = depth
		case (b == ')' || b == ']' || b == '}') && len(outer) > 0:
			depth = base
			base = outer[len(outer)-1]
			outer = outer[:len(outer)-1]
		case b == ';' || b == ',' || b == '\n' && strings.HasPrefix(text[i:], "\n\n"):
			depth = base
		case b > ' ' && (!isWord(b) || i == 0 || !isWord(text[i-1])):
			depth++
		}
		deepest = max(deepest, depth)
	}
	return deepest + strings.Count(text, "else")
}

// problemAt makes a problem from a line number and a byte offset in that line.
func problemAt(text string, line, offset int, message string) *Problem {
	content := lineOf(text, line)
	return &Problem{
		Line:    line,
		Column:  1 + utf8.RuneCountInString(content[:max(min(offset, len(content)), 0)]),
		Message: message,
		Source:  content,
	}
}

func lineOf(text string, number int) string {
	for line := range strings.Lines(text) {
		number--
		if number == 0 {
			return line
		}
	}
	return ""
}

func problemAtOffset(text string, offset int, message string) *Problem {
	before := text[:max(min(offset, len(text)), 0)]
	line := 1 + strings.Count(before, "\n")
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return problemAt(text, line, len(before)-lineStart, message)
}

func checkGo(_, text string) *Problem {
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		// The offset, unlike the line, is not moved by a //line comment.
		return problemAtOffset(text, list[0].Pos.Offset, list[0].Msg)
	}
	return nil
}
