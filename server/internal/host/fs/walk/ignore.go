package walk

import (
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// foldCase is git's core.ignoreCase as `git init` sets it on each platform.
const foldCase = runtime.GOOS == "windows" || runtime.GOOS == "darwin"

// ruleFile is one ignore file. Its rules beat those of its parent.
type ruleFile struct {
	parent *ruleFile
	base   int // the length of its folder's path from the top of the repository
	rules  []rule
}

type rule struct {
	pattern    string // in doublestar's syntax
	head, tail string // plain text that a match starts and ends with
	plain      bool   // the pattern has no wildcard
	negated    bool
	folderOnly bool
	anchored   bool // matches the path from the rule's folder, not just the name
}

// with adds the rules in text, which apply in the folder base.
func (f *ruleFile) with(text, base string) *ruleFile {
	var rules []rule
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimSuffix(line, "\n")
		line = strings.TrimSuffix(line, "\r")
		if parsed, ok := parseRule(line); ok {
			rules = append(rules, parsed)
		}
	}
	if len(rules) == 0 {
		return f
	}
	return &ruleFile{parent: f, base: len(base), rules: rules}
}

func parseRule(line string) (parsed rule, ok bool) {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		trimmed += " " // the first trailing space was escaped
	}
	line = trimmed
	if strings.HasPrefix(line, "#") {
		return rule{}, false
	}
	line, parsed.negated = strings.CutPrefix(line, "!")
	line, parsed.folderOnly = strings.CutSuffix(line, "/")
	parsed.anchored = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")
	if foldCase {
		line = strings.ToLower(line)
	}
	const special = `*?[]\`
	first := strings.IndexAny(line, special)
	parsed.plain = first < 0
	if parsed.plain {
		parsed.pattern = line
		return parsed, line != ""
	}
	parsed.head = line[:first]
	parsed.tail = strings.TrimPrefix(line[strings.LastIndexAny(line, special)+1:], "/")
	parsed.pattern = toDoublestar(line)
	return parsed, doublestar.ValidatePattern(parsed.pattern)
}

// gitSyntax escapes braces, which git takes literally, and spells out the
// character classes that doublestar lacks.
var gitSyntax = strings.NewReplacer(
	`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, `{`, `\{`, `}`, `\}`,
	"[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:alnum:]", "a-zA-Z0-9", "[:xdigit:]", "0-9a-fA-F",
	"[:lower:]", "a-z", "[:upper:]", "A-Z", "[:space:]", " \t", "[:blank:]", " \t",
	"[:punct:]", `"-.!:-@\[-_\{-~`+"`", "[:graph:]", `"-~!`, "[:print:]", " -~", "[:cntrl:]", "\x01-\x1f\x7f",
)

func toDoublestar(pattern string) string {
	for strings.Contains(pattern, "***") && !strings.Contains(pattern, `\*`) {
		pattern = strings.ReplaceAll(pattern, "***", "**")
	}
	// For git, a/** is what lies in a, but not a itself.
	if strings.HasSuffix(pattern, "/**") {
		pattern += "/*"
	}
	return gitSyntax.Replace(pattern)
}

// ignores judges an entry of the folder whose path from the top of the
// repository is given. The last rule that matches decides.
func (f *ruleFile) ignores(folder, name string, isFolder bool) bool {
	for ; f != nil; f = f.parent {
		path := folder[f.base:] + name
		if foldCase {
			path = strings.ToLower(path)
		}
		last := path[strings.LastIndexByte(path, '/')+1:]
		for _, rule := range slices.Backward(f.rules) {
			subject := last
			if rule.anchored {
				subject = path
			}
			if (isFolder || !rule.folderOnly) && rule.matches(subject) {
				return !rule.negated
			}
		}
	}
	return false
}

func (r *rule) matches(subject string) bool {
	if r.plain {
		return subject == r.pattern
	}
	return strings.HasSuffix(subject, r.tail) && strings.HasPrefix(subject, r.head) &&
		doublestar.MatchUnvalidated(r.pattern, subject)
}
