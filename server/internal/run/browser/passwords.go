package browser

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A shorter password cannot be masked without garbling other text.
const shortestPassword, longestPassword, maxPasswords = 4, 200, 50

// passwords are kept only so that they can be masked.
type passwords struct {
	known   []string
	pattern *regexp.Regexp
}

func (p *passwords) add(password string) {
	length := utf8.RuneCountInString(password)
	if length < shortestPassword || slices.Contains(p.known, password) {
		return
	}
	p.known = append(p.known[max(0, len(p.known)-maxPasswords+1):], password)
	var patterns []string
	for _, known := range p.known {
		patterns = append(patterns, escapedPattern(fmt.Sprintf("%.*s", longestPassword, known)))
	}
	p.pattern = regexp.MustCompile(strings.Join(patterns, "|"))
	p.pattern.Longest()
}

// escapedPattern matches a text with any of its characters escaped for a URL, a string, HTML or Markdown.
func escapedPattern(text string) (pattern string) {
	for _, character := range text {
		plain := string(character)
		percent := ""
		for _, b := range []byte(plain) {
			percent += fmt.Sprintf("%%%02x", b)
		}
		entity := map[rune]string{'"': "|&quot;", ' ': `|\+`}[character]
		pattern += fmt.Sprintf(`(?:\\*%s|%s|(?i:%s|\\+u%04x)%s)`,
			regexp.QuoteMeta(plain), regexp.QuoteMeta(html.EscapeString(plain)), percent, character, entity)
	}
	return pattern
}

func (p *passwords) mask(text string) string {
	if p.pattern == nil {
		return text
	}
	return p.pattern.ReplaceAllLiteralString(text, "[password]")
}

func (s *Session) rememberPasswords(passwords ...string) {
	s.update(func() {
		for _, password := range passwords {
			s.passwords.add(password)
		}
	})
}

// Mask hides the passwords that the session has met, wherever a page has put them.
func (s *Session) Mask(text string) string {
	return locked(s, func() string { return s.passwords.mask(text) })
}
