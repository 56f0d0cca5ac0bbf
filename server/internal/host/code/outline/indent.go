package outline

import "strings"

// innerIndent is the indentation of the body's statements.
func (r replacement) innerIndent() string {
	body := r.symbol.Body
	start := strings.LastIndexByte(r.text[:body.Start], '\n') + 1
	for line := range strings.Lines(r.text[start:body.End]) {
		isSignature := start <= body.Start && strings.TrimSpace(r.text[start:body.Start]) != ""
		if lead := leadingSpace(line); !isSignature && len(lead) > len(r.indent) && strings.TrimSpace(line) != "" {
			return lead
		}
		start += len(line)
	}
	return r.indent + r.unit()
}

// unit is one step of indentation in the file.
func (r replacement) unit() string {
	if r.language.Family == Go {
		return "\t"
	}
	for line := range strings.Lines(r.text) {
		lead := leadingSpace(line)
		content := strings.TrimSpace(line)
		if lead != "" && content != "" && content[0] != '*' {
			return lead
		}
	}
	return "    "
}

// indented shifts the code so that its outermost lines have an indentation.
// It leaves the inside of strings alone, and uses tabs only if the file does.
func (r replacement) indented(indent string) string {
	lines := strings.Split(r.code, "\n")
	movable := make([]bool, len(lines))
	leastIndent := len(r.code)
	step := len(r.code)
	at, verbatim := 0, r.verbatim
	for i, line := range lines {
		for len(verbatim) > 0 && verbatim[0].End <= at {
			verbatim = verbatim[1:]
		}
		movable[i] = len(verbatim) == 0 || verbatim[0].Start >= at
		at += len(line) + 1
		if movable[i] && strings.TrimSpace(line) != "" {
			leastIndent = min(leastIndent, len(leadingSpace(line)))
		}
	}
	for i, line := range lines {
		if depth := len(leadingSpace(line)) - leastIndent; movable[i] && depth > 1 && strings.TrimSpace(line) != "" {
			step = min(step, depth)
		}
	}
	unit := r.unit()
	for i, line := range lines {
		if !movable[i] {
			continue
		}
		lines[i] = ""
		if strings.TrimSpace(line) == "" {
			continue
		}
		lead := leadingSpace(line)[leastIndent:]
		if unit[0] != '\t' {
			lead = strings.ReplaceAll(lead, "\t", unit)
		} else if !strings.Contains(lead, "\t") {
			lead = strings.ReplaceAll(lead, strings.Repeat(" ", step), "\t")
		}
		lines[i] = indent + lead + strings.TrimLeft(line, " \t")
	}
	return strings.Join(lines, "\n")
}
