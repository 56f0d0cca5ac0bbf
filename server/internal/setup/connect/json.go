package connect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"

	"github.com/tailscale/hujson"
)

// jsonFormat is JSON with comments. Its value is the member that holds the servers.
type jsonFormat string

func (f jsonFormat) read(text string) (e entry, present bool, _ error) {
	root, err := parseJSON(withObject(text))
	if err != nil {
		return e, false, err
	}
	servers := member(root, string(f))
	if servers == nil || servers.Value.Kind() == 'n' {
		return e, false, nil
	}
	if servers.Value.Kind() != '{' {
		return e, false, fmt.Errorf("%q is not an object", f)
	}
	own := member(servers, serverName)
	if own == nil {
		return e, false, nil
	}
	own.Standardize()
	_ = json.Unmarshal(own.Pack(), &e)
	return e, true, nil
}

func (f jsonFormat) put(text string, e entry) (_ string, err error) {
	text = withObject(text)
	// A new member goes first, so the last is put in first.
	for _, field := range slices.Backward(e.fields()) {
		path := []string{string(f), serverName, field.name}
		if field.value == nil {
			text, err = removeMember(text, path)
		} else {
			text, err = setMember(text, path, field.value)
		}
		if err != nil {
			return "", err
		}
	}
	return text, nil
}

func (f jsonFormat) remove(text string) (string, error) {
	return removeMember(text, []string{string(f), serverName})
}

// withObject completes a file that is empty, or has only comments.
func withObject(text string) string {
	completed := withLineEnd(text) + "{}\n"
	if _, err := hujson.Parse([]byte(completed)); err == nil {
		return completed
	}
	return text
}

func withLineEnd(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

func parseJSON(text string) (*hujson.Value, error) {
	// The parser wants a line's end after a last comment.
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	return &root, nil
}

// indexOf finds the last member of a name, which is the one that counts.
func indexOf(value *hujson.Value, name string) (*hujson.Object, int) {
	object, ok := value.Value.(*hujson.Object)
	if !ok {
		return nil, -1
	}
	for i, m := range slices.Backward(object.Members) {
		if key, _ := m.Name.Value.(hujson.Literal); key.String() == name {
			return object, i
		}
	}
	return object, -1
}

func member(value *hujson.Value, name string) *hujson.Value {
	if object, i := indexOf(value, name); i >= 0 {
		return &object.Members[i].Value
	}
	return nil
}

// descend follows a path as far as it is there, and returns the rest of it.
func descend(value *hujson.Value, path []string) (_ *hujson.Value, rest []string) {
	for ; len(path) > 0 && member(value, path[0]) != nil; path = path[1:] {
		value = member(value, path[0])
	}
	return value, path
}

func setMember(text string, path []string, value json.RawMessage) (string, error) {
	root, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	at, rest := descend(root, path)
	object, isObject := at.Value.(*hujson.Object)
	inserting := isObject && len(rest) > 0
	for i, name := range slices.Backward(rest) {
		if i > 0 || !inserting {
			value = fmt.Appendf(nil, "{%s:%s}", control.Encode(name), value)
		}
	}
	step := indentStep(text, root)
	outer := indentAt(text, at.StartOffset)
	if !inserting {
		same := at.Clone()
		if len(rest) == 0 {
			same.Minimize()
			if bytes.Equal(same.Pack(), value) {
				return text, nil
			}
		}
		return text[:at.StartOffset] + indented(value, outer, step) + text[at.EndOffset:], nil
	}

	// Going first, it needs no change to any line that is there.
	open := at.StartOffset + 1
	comma := ""
	inner := outer + step
	lead := string(object.AfterExtra)
	if len(object.Members) > 0 {
		comma = ","
		lead = string(object.Members[0].Name.BeforeExtra)
		inner = indentAt(text, object.Members[0].Name.StartOffset)
	}
	firstLine, _, broken := strings.Cut(lead, "\n")
	if step == "" || !broken && comma != "" {
		return text[:open] + string(control.Encode(rest[0])) + ":" + string(value) + comma + text[open:], nil
	}
	added := "\n" + inner + string(control.Encode(rest[0])) + ": " + indented(value, inner, step) + comma
	if !broken {
		added += "\n" + outer
	} else if !strings.Contains(firstLine, "/*") {
		open += len(firstLine) // a comment stays on the line of its brace
	}
	return text[:open] + added + text[open:], nil
}

// indentStep is one level of the file's indentation. A file on one line has none.
func indentStep(text string, root *hujson.Value) string {
	members := root.Value.(*hujson.Object).Members
	switch {
	case len(members) == 0:
		return "  "
	case !strings.Contains(text[root.StartOffset:root.EndOffset], "\n"):
		return ""
	}
	return cmp.Or(indentAt(text, members[0].Name.StartOffset), "  ")
}

func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

func indentAt(text string, offset int) string {
	line := text[lineStart(text, offset):offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func indented(value json.RawMessage, indent, step string) string {
	var out bytes.Buffer
	if step == "" || json.Indent(&out, value, indent, step) != nil {
		return string(value)
	}
	return out.String()
}

// removeMember removes a member with its comma and its line. Comments beside it stay.
func removeMember(text string, path []string) (string, error) {
	for { // it may be there twice
		root, err := parseJSON(text)
		if err != nil {
			return "", err
		}
		parent, rest := descend(root, path[:len(path)-1])
		object, i := indexOf(parent, path[len(path)-1])
		if len(rest) > 0 || i < 0 {
			return text, nil
		}
		m := object.Members[i]
		isLast := i == len(object.Members)-1
		before, after := text[:m.Name.StartOffset], text[m.Value.EndOffset:]
		if !isLast || m.Value.AfterExtra != nil {
			after = string(m.Value.AfterExtra) + after[len(m.Value.AfterExtra)+1:]
		} else if i > 0 {
			previous := object.Members[i-1].Value
			comma := previous.EndOffset + len(previous.AfterExtra)
			before = before[:comma] + before[comma+1:]
		}
		line, ownsIt := strings.CutSuffix(strings.TrimRight(before, " \t"), "\n")
		if ownsIt && strings.HasPrefix(after, "\n") {
			before = line
		}
		text = before + after
	}
}
