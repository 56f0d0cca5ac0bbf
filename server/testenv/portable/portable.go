// Package portable holds a tool's input schema to the subset of JSON Schema
// that every MCP client accepts. One schema outside it can fail a whole chat.
package portable

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// keywords are those that each type may have beside type, description and default.
var keywords = map[string]string{
	"object":  "properties required additionalProperties",
	"array":   "items minItems maxItems",
	"string":  "enum",
	"integer": "minimum maximum",
	"number":  "minimum maximum",
	"boolean": "",
}

type schema struct {
	Type       string
	Properties map[string]json.RawMessage
	Required   []string
	Enum       []*string
}

// Faults says where a schema leaves the subset.
func Faults(root json.RawMessage) []string {
	var s schema
	if json.Unmarshal(root, &s) != nil || s.Type != "object" || s.Properties == nil {
		return []string{"the root is no object with properties"}
	}
	return faultsAt("", root)
}

func faultsAt(path string, raw json.RawMessage) (faults []string) {
	fault := func(format string, args ...any) { faults = append(faults, path+": "+fmt.Sprintf(format, args...)) }
	var s schema
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil || json.Unmarshal(raw, &s) != nil || slices.Contains(s.Enum, nil) {
		fault("it is no object with one type and an enum of strings")
		return faults
	}
	allowed, typed := keywords[s.Type]
	if !typed {
		fault("it has no type")
	}
	for _, keyword := range slices.Sorted(maps.Keys(members)) {
		switch {
		case !slices.Contains(strings.Fields("type description default "+allowed), keyword):
			fault("it has %s", keyword)
		case keyword == "items", keyword == "additionalProperties":
			faults = append(faults, faultsAt(path+"/"+keyword, members[keyword])...)
		}
	}
	if s.Type == "array" && members["items"] == nil {
		fault("it has no items")
	}
	for _, name := range s.Required {
		if s.Properties[name] == nil {
			fault("it requires %s, which it lacks", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		faults = append(faults, faultsAt(path+"/"+name, s.Properties[name])...)
	}
	return faults
}
