package search

import (
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Costs are relative to one pass over the text with one needle.
const (
	automatonCost  = 12
	candidateCost  = 800 // checking a line, if every byte began a candidate
	maxLiterals    = 8
	maxNeedleBytes = 64 // bounds the time spent on each false start
)

// literals are strings of which a match must contain one. nil means that none are known.
type literals []string

func (set literals) cost() float64 {
	if len(set) == 0 {
		return math.Inf(1)
	}
	total := 0.0
	for _, text := range set {
		// Neighbouring bytes are far from independent, so only the rarest counts in full.
		chance, rarest := 1.0, 1.0
		for i := range len(text) {
			chance *= math.Sqrt(frequency[text[i]])
			rarest = min(rarest, frequency[text[i]])
		}
		total += 1 + candidateCost*chance*math.Sqrt(rarest)
	}
	return total
}

func cheaper(a, b literals) literals {
	if b.cost() < a.cost() {
		return b
	}
	return a
}

// then gives every string of set followed by every string of next, or nil if
// those are too many.
func (set literals) then(next literals) literals {
	if len(set)*len(next) > maxLiterals {
		return nil
	}
	var joined literals
	for _, a := range set {
		for _, b := range next {
			joined = append(joined, a+b)
		}
	}
	return joined
}

func needlesFor(tree *syntax.Regexp) (needles []needle, exact bool) {
	fold := foldsCase(tree)
	set := required(tree)
	exact = tree.Op == syntax.OpLiteral && len(spellings(tree)) == 1
	if exact {
		set = spellings(tree)
	} else if set.cost() > automatonCost {
		return nil, false
	}
	for _, text := range set {
		exact = exact && len(text) <= maxNeedleBytes
		needles = append(needles, newNeedle(text[:min(len(text), maxNeedleBytes)], fold))
	}
	return needles, exact
}

func foldsCase(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(tree.Sub, foldsCase)
}

// required picks the cheapest literals that every match of tree contains.
func required(tree *syntax.Regexp) literals {
	switch tree.Op {
	case syntax.OpCapture, syntax.OpPlus:
		return required(tree.Sub[0])
	case syntax.OpAlternate:
		return union(tree.Sub, required)
	case syntax.OpLiteral, syntax.OpConcat:
		var best literals
		run := literals{""}
		for _, part := range sequence(tree) {
			next := spellings(part)
			if next == nil && part.Op != syntax.OpLiteral {
				best = cheaper(best, required(part))
			}
			run = run.then(next)
			if run == nil {
				run = next
			}
			if run == nil {
				run = literals{""}
			}
			best = cheaper(best, run)
		}
		return best
	default:
		return spellings(tree)
	}
}

// sequence flattens a concatenation, down to single characters.
func sequence(tree *syntax.Regexp) (parts []*syntax.Regexp) {
	switch tree.Op {
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			parts = append(parts, &syntax.Regexp{Op: syntax.OpLiteral, Flags: tree.Flags, Rune: []rune{r}})
		}
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range tree.Sub {
			parts = append(parts, sequence(sub)...)
		}
	default:
		parts = append(parts, tree)
	}
	return parts
}

func union(trees []*syntax.Regexp, of func(*syntax.Regexp) literals) (all literals) {
	for _, tree := range trees {
		set := of(tree)
		all = append(all, set...)
		if set == nil || len(all) > maxLiterals {
			return nil
		}
	}
	return all
}

// spellings lists all that tree can match, or gives nil if that is too much. ASCII
// letters that ignore case are listed once, since a needle folds them.
func spellings(tree *syntax.Regexp) literals {
	switch tree.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return literals{""}
	case syntax.OpAlternate:
		return union(tree.Sub, spellings)
	case syntax.OpCharClass:
		var set literals
		for i := 0; i < len(tree.Rune); i += 2 {
			for r := tree.Rune[i]; r <= tree.Rune[i+1]; r++ {
				set = append(set, string(r))
				if len(set) > maxLiterals || !isSpelled(r) {
					return nil
				}
			}
		}
		return set
	case syntax.OpLiteral, syntax.OpConcat, syntax.OpCapture:
		if tree.Op == syntax.OpLiteral && len(tree.Rune) == 1 {
			return runeSpellings(tree.Rune[0], tree.Flags&syntax.FoldCase != 0)
		}
		set := literals{""}
		for _, part := range sequence(tree) {
			set = set.then(spellings(part))
			if set == nil {
				break
			}
		}
		return set
	default:
		return nil
	}
}

// isSpelled reports whether a needle may hold r. It is false for line endings,
// which are no part of a line, and for U+FFFD, which stands for any stray byte.
func isSpelled(r rune) bool { return !strings.ContainsRune("\r\n\uFFFD", r) && utf8.ValidRune(r) }

func runeSpellings(r rune, fold bool) literals {
	switch {
	case !isSpelled(r):
		return nil
	case !fold:
		return literals{string(r)}
	case r < utf8.RuneSelf:
		return literals{string(unicode.ToLower(r))}
	}
	set := literals{string(r)}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		set = append(set, string(other))
	}
	return set
}
