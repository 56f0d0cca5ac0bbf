// Package search finds the lines of a file that match a pattern. It looks for
// the literals that every match must contain, and runs an automaton only on
// the lines that have one.
package search

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"deskhand/server/fault"
)

const maxQueryBytes = 8 << 10

// Pattern is a compiled query. Several goroutines may use it at once.
type Pattern struct {
	locator       *regexp.Regexp
	program       *syntax.Prog
	needles       []needle // every match contains one; none are known if empty
	exact         bool     // a needle is a whole match
	nonASCIIQuery bool     // the query is not all ASCII, so a wrong code page hides its matches
	asciiNeedles  bool     // there are needles, and every code page spells them alike
	matchers      sync.Pool
}

// Compile takes plain text, or a regular expression in RE2's syntax.
func Compile(query string, isRegex, caseSensitive bool) (*Pattern, error) {
	if len(query) > maxQueryBytes {
		return nil, fault.Errorf(fault.TooLarge, "the query has %d bytes; the limit is %d", len(query), maxQueryBytes).
			WithHint("Search for a distinctive part of it.")
	}
	source, flags := query, syntax.Perl
	if !isRegex {
		source = regexp.QuoteMeta(query)
		// An accent may be stored with its letter or after it.
		if composed, apart := norm.NFC.String(source), norm.NFD.String(source); composed != apart {
			source += "|" + composed + "|" + apart
		}
	}
	if !caseSensitive {
		flags |= syntax.FoldCase
	}
	tree, err := syntax.Parse(source, flags)
	if err != nil {
		return nil, invalidRegex(err)
	}
	if spansLines(tree) || strings.Contains(query, "\n") {
		return nil, fault.Errorf(fault.InvalidArgument, "the query has a line break, but a match lies within one line").
			WithHint("Search for one of the lines, with context to see its neighbours.")
	}
	p := &Pattern{nonASCIIQuery: !isASCII(query)}
	if p.locator, err = regexp.Compile(tree.String()); err != nil {
		return nil, invalidRegex(err)
	}
	tree = tree.Simplify()
	if p.program, err = syntax.Compile(tree); err != nil {
		return nil, invalidRegex(err)
	}
	p.needles, p.exact = needlesFor(tree)
	p.asciiNeedles = len(p.needles) > 0 &&
		!slices.ContainsFunc(p.needles, func(n needle) bool { return !isASCII(string(n.text)) })
	p.matchers.New = func() any {
		return &matcher{Pattern: p, automaton: newAutomaton(p.program), found: make([]int, len(p.needles))}
	}
	return p, nil
}

func invalidRegex(err error) error {
	reason := err.Error()
	if parse, ok := errors.AsType[*syntax.Error](err); ok {
		reason = parse.Code.String() + ": " + parse.Expr
	}
	return fault.Errorf(fault.InvalidArgument, "the query is not a valid regular expression: %s", reason).
		WithHint("The syntax is RE2, without lookaround or backreferences. To search for plain text, leave regex out.")
}

func spansLines(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpLiteral:
		return slices.Contains(tree.Rune, '\n')
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(tree.Sub, spansLines)
	default:
		return false
	}
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > 0x7F })
}

// MatchString reports whether a short text, such as a name, has a match.
func (p *Pattern) MatchString(text string) bool { return p.locator.MatchString(text) }
