// Package secrets finds keys, tokens and passwords in text, and masks them.
package secrets

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"deskhand/server/control"
)

// Mask stands in for a secret.
const Mask = "[redacted]"

// Kind is a sort of secret.
type Kind struct {
	Name     string
	Severity control.Severity
}

var (
	privateKey       = Kind{"private_key", control.Critical}
	cloudKey         = Kind{"cloud_key", control.Critical}
	apiToken         = Kind{"api_token", control.High}
	connectionString = Kind{"connection_string", control.High}
	cardNumber       = Kind{"card_number", control.High}
	custom           = Kind{"custom", control.High}
	password         = Kind{"password", control.Medium}
	highEntropy      = Kind{"high_entropy", control.Low}
)

// Finding is a stretch of text that may be a secret.
type Finding struct {
	Kind
	Start, End int
	// Doubtful says that it only stands where a secret would, as next() does
	// in "token = next()". It is masked, but not reported as a secret.
	Doubtful bool
}

// Detector knows the built-in kinds, and the user's own patterns.
type Detector struct{ Custom []*regexp.Regexp }

// Find returns the secrets in text, in order and apart from one another. Of
// two that overlap, the worse gives its kind to both.
func (d Detector) Find(text string) []Finding {
	found := slices.Concat(findByRules(text), findCards(text), findRandom(text))
	for _, pattern := range d.Custom {
		for _, match := range pattern.FindAllStringIndex(text, -1) {
			if match[0] < match[1] {
				found = append(found, Finding{Kind: custom, Start: match[0], End: match[1]})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(a.Start, b.Start) })
	merged := found[:0]
	for _, next := range found {
		if len(merged) == 0 || merged[len(merged)-1].End <= next.Start {
			merged = append(merged, next)
			continue
		}
		last := &merged[len(merged)-1]
		last.End = max(last.End, next.End)
		if next.weight() > last.weight() {
			last.Kind = next.Kind
			last.Doubtful = next.Doubtful
		}
	}
	return merged
}

func (f Finding) weight() int {
	if f.Doubtful {
		return 0
	}
	return Rank(f.Severity)
}

// Rank orders severities from 1. It is 0 for anything else.
func Rank(severity control.Severity) int { return slices.Index(control.Severities, severity) + 1 }

// Mask replaces the secrets in text.
func (d Detector) Mask(text string) string {
	found := d.Find(text)
	if len(found) == 0 {
		return text
	}
	var masked strings.Builder
	var done int
	for _, finding := range found {
		masked.WriteString(text[done:finding.Start])
		masked.WriteString(Mask)
		done = finding.End
	}
	return masked.String() + text[done:]
}

// minKnownPrefix is how many bytes of a secret's start must match for MaskKnown to mask them.
const minKnownPrefix = 8

// MaskKnown replaces a secret that was found elsewhere, even where text holds
// only its start, or lacks the words by which it was known.
func MaskKnown(text, secret string) string {
	if len(secret) < minKnownPrefix {
		return text
	}
	var masked strings.Builder
	for {
		at := strings.Index(text, secret[:minKnownPrefix])
		if at < 0 {
			return masked.String() + text
		}
		same := minKnownPrefix
		for same < len(secret) && at+same < len(text) && text[at+same] == secret[same] {
			same++
		}
		masked.WriteString(text[:at] + Mask)
		text = text[at+same:]
	}
}
