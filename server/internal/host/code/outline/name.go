package outline

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Name is a symbol's name, with as many qualifiers as the caller gave.
type Name string

var separators = strings.NewReplacer("::", ".", "(*", "", ").", ".")

// ParseName takes Type.method, Type::method and (*Type).method.
func ParseName(typed string) Name {
	return Name(strings.TrimSuffix(separators.Replace(strings.TrimSpace(typed)), "()"))
}

// Last is the name without its qualifiers.
func (n Name) Last() string { return string(n[strings.LastIndexByte(string(n), '.')+1:]) }

// Names reports whether the name is the end of a symbol's qualified name, with
// or without one of the modules before it.
func (n Name) Names(symbol *Symbol, modules ...string) bool {
	if symbol.Kind == Impl || symbol.Kind == Test {
		return false
	}
	if rest, ok := strings.CutSuffix(symbol.Qualified, string(n)); ok {
		return rest == "" || rest[len(rest)-1] == '.'
	}
	rest, ok := strings.CutSuffix(string(n), "."+symbol.Qualified)
	for _, module := range modules {
		if ok && Name(rest).Last() == module {
			return true
		}
	}
	return false
}

// IsWordRune reports whether a character can be part of an identifier.
func IsWordRune(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// Occurrences yields the offsets at which a text has a whole word.
func Occurrences(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; word != ""; at += len(word) {
			skip := strings.Index(text[at:], word)
			if skip < 0 {
				return
			}
			at += skip
			before, _ := utf8.DecodeLastRuneInString(text[:at])
			after, _ := utf8.DecodeRuneInString(text[at+len(word):])
			if !IsWordRune(before) && !IsWordRune(after) && !yield(at) {
				return
			}
		}
	}
}

// FirstOccurrence is the offset of a whole word in a text, or -1.
func FirstOccurrence(text, word string) int {
	for at := range Occurrences(text, word) {
		return at
	}
	return -1
}
