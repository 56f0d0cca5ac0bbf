package shells

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"deskhand/server/internal/core/tool"
)

var plainCommand = regexp.MustCompile(`^ *[\w./:=+\\-]+(?: +[\w./:=+\\-]+)* *$`)

// plainParts reads PowerShell and cmd, where only one command of plain words
// is understood for certain.
func (p Place) plainParts(text string, folderFirst bool) []tool.CommandPart {
	if !plainCommand.MatchString(text) {
		return nil
	}
	words := strings.Fields(text)
	names := words[:1]
	if folderFirst {
		if strings.ContainsAny(words[0], "=/") { // cmd ends a program's name there
			return nil
		}
		names = []string{filepath.Join(p.Dir, words[0]), words[0]}
	}
	path, found := p.find(names...)
	part, ok := partOf(path, words)
	if found && ok {
		return []tool.CommandPart{part}
	}
	return nil
}

// posixParts returns every command of a script, or none if anything but
// literal words, pipes and lists decides what runs.
func (p Place) posixParts(shell, text string) []tool.CommandPart {
	// The parser and the shells disagree about carriage returns and continued lines.
	odd := strings.Contains(text, "\\\n") || strings.HasSuffix(text, `\`) ||
		strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
	// In these cases the shell may find another program than Find does.
	isRelative := func(dir string) bool { return !filepath.IsAbs(dir) }
	elsewhere := onWindows || slices.ContainsFunc(filepath.SplitList(p.Env.Get("PATH")), isRelative)
	if odd || elsewhere {
		return nil
	}
	language := syntax.LangBash
	if shell == sh {
		language = syntax.LangPOSIX
	}
	parser := syntax.NewParser(syntax.Variant(language), syntax.KeepComments(true))
	script, err := parser.Parse(strings.NewReader(text), "")
	if err != nil {
		return nil
	}
	var parts []tool.CommandPart
	understood := true
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.File, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block:
			return true
		case *syntax.Stmt:
			understood = understood && node.Cmd != nil
			return true
		case *syntax.Redirect:
			understood = understood && isHarmlessRedirect(node)
		case *syntax.CallExpr:
			part, ok := p.partOfCall(node)
			parts = append(parts, part)
			understood = understood && ok
		default:
			understood = false
		}
		return false
	})
	if !understood {
		return nil
	}
	return parts
}

// isHarmlessRedirect accepts 2>&1 and /dev/null.
func isHarmlessRedirect(redirect *syntax.Redirect) bool {
	isStream := func(text string) bool { return text == "0" || text == "1" || text == "2" }
	if redirect.N != nil && !isStream(redirect.N.Value) {
		return false
	}
	switch redirect.Op { //nolint:exhaustive // all others are refused
	case syntax.DplOut:
		return isStream(redirect.Word.Lit())
	case syntax.RdrOut, syntax.AppOut, syntax.RdrIn, syntax.RdrAll:
		return redirect.Word.Lit() == "/dev/null"
	}
	return false
}

func (p Place) partOfCall(call *syntax.CallExpr) (tool.CommandPart, bool) {
	if len(call.Assigns) > 0 {
		return tool.CommandPart{}, false
	}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		value, ok := literal(word)
		if !ok {
			return tool.CommandPart{}, false
		}
		words[i] = value
	}
	path, found := p.find(words[0])
	part, ok := partOf(path, words)
	return part, found && ok
}

var (
	escaped       = regexp.MustCompile(`(?s)\\(.)`)
	escapedQuoted = regexp.MustCompile("\\\\([$`\"\\\\])")
)

// literal gives a word's value, if nothing is substituted in it. Wildcards stay as typed.
func literal(word *syntax.Word) (string, bool) {
	var value strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, "${") { // braces could spell a refused option
				return "", false
			}
			value.WriteString(escaped.ReplaceAllString(part.Value, "$1"))
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", false
			}
			value.WriteString(part.Value)
		case *syntax.DblQuoted:
			text := (&syntax.Word{Parts: part.Parts}).Lit()
			if part.Dollar || text == "" && len(part.Parts) > 0 || strings.Contains(text, "$[") {
				return "", false
			}
			value.WriteString(escapedQuoted.ReplaceAllString(text, "$1"))
		default:
			return "", false
		}
	}
	return value.String(), true
}
