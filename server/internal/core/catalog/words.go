package catalog

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/kljensen/snowball/english"
)

// How much a word counts that the query only implies, and one that is filler or part of a value.
const impliedWeight, faintWeight = 0.7, 0.2

// A shape is a value that a query names. Its kind tells of the tool, and its own words hardly do.
type shape struct {
	pattern *regexp.Regexp
	kind    string
}

var shapes = sync.OnceValue(func() []shape {
	return []shape{
		{
			regexp.MustCompile(`^(?:https?://\S+|www\.\S+|[\w.-]+\.(?:com|org|net|io|dev|edu|gov)(?:/\S*)?)$`),
			"url page",
		},
		{regexp.MustCompile(`^[\w~./\\:-]*\w\.[a-z][a-z0-9]{0,4}$`), "file"},
		{regexp.MustCompile(`(?i)^(?:ctrl|alt|shift|cmd|win)[+-]\S+$`), "key shortcut"},
	}
})

// filler is how people ask, beside the usual stop words.
var filler = strings.Fields(`please could would want need like let tell give get got help see know
	thing something anything everything somewhere way really right far didn doesn isn ve ll re m d`)

// termsOf gives the stems to search for, and how much each counts.
func termsOf(query string) map[string]float64 {
	terms := map[string]float64{}
	add := func(weight float64, stems ...string) {
		for _, stem := range stems {
			terms[stem] = max(terms[stem], weight)
		}
	}
	var said []string
	for field := range strings.FieldsSeq(query) {
		if kind := kindOf(field); kind != "" {
			add(impliedWeight, stems(kind)...)
			add(faintWeight, stems(field)...)
		} else {
			said = append(said, words(field)...)
		}
	}
	for _, word := range said {
		stem := english.Stem(word, true)
		switch {
		case english.IsStopWord(word):
		case slices.Contains(filler, word):
			add(faintWeight, stem)
		default:
			add(1, stem)
		}
	}
	return terms
}

func kindOf(field string) string {
	field = strings.Trim(field, `"'()?!,;.`)
	if strings.ContainsAny(field, ".:+-") {
		for _, s := range shapes() {
			if s.pattern.MatchString(field) {
				return s.kind
			}
		}
	}
	return ""
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

func stems(text string) (stems []string) {
	for _, word := range words(text) {
		if !english.IsStopWord(word) {
			stems = append(stems, english.Stem(word, true))
		}
	}
	return stems
}
