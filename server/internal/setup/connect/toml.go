package connect

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"deskhand/server/control"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlFormat is TOML. Its value is the table that holds the servers.
type tomlFormat string

func (f tomlFormat) read(text string) (e entry, present bool, _ error) {
	var root map[string]any
	if err := toml.Unmarshal([]byte(text), &root); err != nil {
		if failure, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := failure.Position()
			err = fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(failure.Error(), "toml: "))
		}
		return e, false, err
	}
	servers, isTable := root[string(f)].(map[string]any)
	if !isTable && root[string(f)] != nil {
		return e, false, fmt.Errorf("%s is not a table", f)
	}
	if slices.ContainsFunc(statements(text), func(s statement) bool {
		return !s.header && slices.Equal(s.key, []string{string(f)})
	}) {
		return e, false,
			fmt.Errorf("%s is an inline table, to which nothing can be added; write each server as [%[1]s.NAME]", f)
	}
	own, present := servers[serverName]
	_ = json.Unmarshal(control.Encode(own), &e)
	return e, present, nil
}

// statement is a table's header, or a key with its value.
type statement struct {
	header bool
	key    []string // from the root
	// Its lines are text[start:end], with the comment after it.
	start, end int
	// settings is what it says of a server that has no header, in the words
	// that would say so under one.
	settings []setting
}

type setting struct{ name, line string }

// statements takes apart text that has been read without error.
func statements(text string) (all []statement) {
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		node := parser.Expression()
		s := statement{header: node.Kind != unstable.KeyValue}
		if !s.header {
			s.key = slices.Clone(table)
		}
		var offsets []int
		for keys := node.Key(); keys.Next(); {
			s.key = append(s.key, string(keys.Node().Data))
			offsets = append(offsets, int(keys.Node().Raw.Offset))
		}
		last := int(node.Raw.Offset + node.Raw.Length)
		switch {
		case s.header:
			table = s.key
			last = offsets[len(offsets)-1]
		case len(s.key) > 2 && len(table) < 2:
			s.settings = []setting{{s.key[2], text[offsets[2-len(table)]:last]}}
		case len(s.key) == 2 && node.Value().Kind == unstable.InlineTable:
			for members := node.Value().Children(); members.Next(); {
				keys := members.Node().Key()
				keys.Next()
				s.settings = append(s.settings, setting{
					string(keys.Node().Data), string(parser.Raw(members.Node().Raw)),
				})
			}
		}
		rest, _, _ := strings.Cut(text[last:], "\n")
		s.start = lineStart(text, offsets[0])
		s.end = min(last+len(rest)+1, len(text))
		all = append(all, s)
	}
	return all
}

func (f tomlFormat) owns(s statement) bool {
	return len(s.key) >= 2 && s.key[0] == string(f) && s.key[1] == serverName
}

func (f tomlFormat) put(text string, e entry) (string, error) {
	var body strings.Builder
	replaced := map[string]bool{}
	for _, field := range e.fields() {
		replaced[field.name] = true
		if field.value != nil {
			fmt.Fprintf(&body, "%s = %s\n", field.name, tomlValue(field.value))
		}
	}
	var out strings.Builder
	var copied int
	var hasHeader bool
	for _, s := range statements(text) {
		switch {
		case !f.owns(s):
		case s.header && len(s.key) == 2:
			out.WriteString(withLineEnd(text[copied:s.end]) + body.String())
			copied, hasHeader = s.end, true
		case len(s.key) == 2 || len(s.settings) > 0 || replaced[s.key[2]]:
			out.WriteString(text[copied:s.start])
			copied = s.end
			for _, setting := range s.settings {
				if !replaced[setting.name] {
					body.WriteString(setting.line + "\n")
				}
			}
		}
	}
	text = out.String() + text[copied:]
	if hasHeader {
		return text, nil
	}
	if text != "" {
		text = withLineEnd(text) + "\n"
	}
	return fmt.Sprintf("%s[%s.%s]\n%s", text, f, serverName, &body), nil
}

// tomlValue respells JSON. Only its objects are written differently.
func tomlValue(value json.RawMessage) string {
	var table map[string]string
	if json.Unmarshal(value, &table) != nil {
		return string(value)
	}
	var members []string
	for _, name := range slices.Sorted(maps.Keys(table)) {
		members = append(members, fmt.Sprintf("%s = %s", control.Encode(name), control.Encode(table[name])))
	}
	return "{ " + strings.Join(members, ", ") + " }"
}

func (f tomlFormat) remove(text string) (string, error) {
	for _, s := range slices.Backward(statements(text)) {
		if !f.owns(s) {
			continue
		}
		if s.header && strings.HasSuffix(text[:s.start], "\n\n") {
			s.start-- // the empty line that set it apart
		}
		text = text[:s.start] + text[s.end:]
	}
	return text, nil
}
