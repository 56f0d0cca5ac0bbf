// Package schema rewrites the JSON schema of an upstream tool into the subset that every client
// accepts, without text that the user could not see. It also fits a call's arguments to that schema.
package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
)

const (
	maxDepth = 10
	// maxNodes bounds what references can expand to. So many bytes of text count as one more.
	maxNodes, nodeBytes = 4000, 100
	// MaxText is the most bytes that are passed on of one description or message of a server.
	MaxText = 4000
)

// node is an object of a JSON schema, as a server wrote it.
type node = map[string]any

// Cleaned is a schema in the subset that every client accepts.
type Cleaned struct {
	*jsonschema.Schema
	// loose marks the parts whose type was picked from several, or made up, so that the server
	// may accept other values there.
	loose map[*jsonschema.Schema]bool
	// nullable marks the parts that accept null, and closed the objects that accept no other
	// properties. The subset cannot say either.
	nullable, closed map[*jsonschema.Schema]bool

	root  node
	nodes int
}

// Clean accepts any input. What is no object's schema becomes that of an object without properties.
func Clean(raw json.RawMessage) *Cleaned {
	value, _ := tool.ParseJSON(raw)
	c := &Cleaned{
		loose:    map[*jsonschema.Schema]bool{},
		nullable: map[*jsonschema.Schema]bool{},
		closed:   map[*jsonschema.Schema]bool{},
	}
	c.root, _ = value.(node)
	c.Schema = c.convert(value, nil, 0)
	if c.Type != "object" {
		c.Schema = &jsonschema.Schema{Type: "object"}
	}
	if c.Properties == nil {
		c.Properties = map[string]*jsonschema.Schema{}
	}
	c.root = nil
	return c
}

// flat is a node with its references and unions folded in.
type flat struct {
	node
	refs            []string // those on the way here
	loose, nullable bool
}

func (c *Cleaned) flatten(value any, refs []string, depth int) flat {
	given, _ := value.(node)
	f := flat{node: node{}, refs: refs}
	maps.Copy(f.node, given)
	c.nodes++
	if c.nodes > maxNodes || depth > 2*maxDepth {
		return f
	}
	if ref, ok := given["$ref"].(string); ok && slices.Contains(refs, ref) {
		f.absorb(flat{node: node{"type": "object"}, loose: true}, false)
	} else if ok {
		target := c.flatten(c.follow(ref), append(slices.Clip(refs), ref), depth+1)
		f.refs = target.refs
		f.absorb(target, true)
	}
	for _, part := range listOf(given["allOf"]) {
		f.absorb(c.flatten(part, refs, depth+1), true)
	}
	var choices []flat
	for _, part := range slices.Concat(listOf(given["anyOf"]), listOf(given["oneOf"])) {
		if choice := c.flatten(part, refs, depth+1); choice.node["type"] == "null" {
			f.nullable = true
		} else {
			choices = append(choices, choice)
		}
	}
	f.choose(choices)
	return f
}

// choose takes the first choice, with the values and properties of those like it.
func (f *flat) choose(choices []flat) {
	if len(choices) == 1 {
		f.refs = choices[0].refs
		f.absorb(choices[0], true)
		return
	}
	var values []any
	enumerated := true
	for _, choice := range choices {
		f.loose = true
		if typeOf(choice.node) == typeOf(choices[0].node) {
			values = append(values, enumOf(choice.node)...)
			enumerated = enumerated && enumOf(choice.node) != nil
			for _, key := range []string{"enum", "const", "additionalProperties"} {
				delete(choice.node, key)
			}
			f.absorb(choice, false)
			f.node["type"] = typeOf(choices[0].node)
		}
	}
	if enumerated && len(values) > 0 {
		f.node["enum"] = values
	}
}

// absorb adds what f does not say itself. Unless binding, the other requires nothing.
func (f *flat) absorb(other flat, binding bool) {
	f.loose, f.nullable = f.loose || other.loose, f.nullable || other.nullable
	for key, value := range other.node {
		switch _, has := f.node[key]; {
		case key == "required":
			if binding {
				f.node[key] = slices.Concat(listOf(f.node[key]), listOf(value))
			}
		case key == "properties" && has:
			ours, _ := f.node[key].(node)
			theirs, _ := value.(node)
			f.node[key] = joinProperties(ours, theirs, binding)
		case !has:
			f.node[key] = value
		}
	}
}

// joinProperties makes a choice of a property that two choices have.
func joinProperties(ours, theirs node, binding bool) node {
	joined := node{}
	maps.Copy(joined, theirs)
	for name, property := range ours {
		if other, both := joined[name]; both && !binding {
			property = node{"anyOf": []any{property, other}}
		}
		joined[name] = property
	}
	return joined
}

func (c *Cleaned) follow(ref string) any {
	path, local := strings.CutPrefix(ref, "#")
	if !local {
		return nil
	}
	var at any = c.root
	for _, key := range strings.Split(path, "/")[1:] {
		members, _ := at.(node)
		at = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
	}
	return at
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}

func enumOf(n node) []any {
	if value, ok := n["const"]; ok {
		return []any{value}
	}
	return listOf(n["enum"])
}

var types = []string{"string", "integer", "number", "boolean", "array", "object"}

// typesOf returns the types that a node names, or else implies.
func typesOf(n node) (named []string) {
	for _, name := range append(slices.Clone(listOf(n["type"])), n["type"]) {
		if name, ok := name.(string); ok && slices.Contains(types, name) {
			named = append(named, name)
		}
	}
	switch {
	case len(named) > 0:
	case n["properties"] != nil:
		return []string{"object"}
	case n["items"] != nil:
		return []string{"array"}
	}
	return named
}

func typeOf(n node) string {
	if named := typesOf(n); len(named) > 0 {
		return named[0]
	}
	if values := enumOf(n); len(values) > 0 {
		switch values[0].(type) {
		case json.Number:
			return "number"
		case bool:
			return "boolean"
		}
	}
	return "string"
}

func (c *Cleaned) convert(value any, refs []string, depth int) *jsonschema.Schema {
	f := c.flatten(value, refs, depth)
	description, _ := f.node["description"].(string)
	schema := &jsonschema.Schema{Type: typeOf(f.node), Description: tool.Cut(WithoutHidden(description), MaxText)}
	c.loose[schema] = f.loose || len(typesOf(f.node)) != 1
	c.nullable[schema] = f.nullable || f.node["nullable"] == true || slices.Contains(listOf(f.node["type"]), "null")
	if value, ok := f.node["default"]; ok && value != nil {
		if text := WithoutHidden(string(control.Encode(value))); len(text) <= MaxText {
			schema.Default = json.RawMessage(text)
		}
	}
	deeper := depth < maxDepth && c.nodes <= maxNodes
	switch schema.Type {
	case "object":
		if deeper {
			c.addProperties(schema, f, depth)
		}
	case "array":
		items := f.node["items"]
		if !deeper {
			items = nil
		}
		schema.Items = c.convert(items, f.refs, depth+1)
	default:
		addValues(schema, f.node)
	}
	c.nodes += (len(schema.Description) + len(schema.Default) +
		len(fmt.Sprint(schema.Enum, schema.PropertyOrder))) / nodeBytes
	return schema
}

func (c *Cleaned) addProperties(schema *jsonschema.Schema, f flat, depth int) {
	properties, _ := f.node["properties"].(node)
	c.closed[schema] = f.node["additionalProperties"] == false && f.node["patternProperties"] == nil
	if others, _ := f.node["additionalProperties"].(node); len(others) > 0 {
		schema.AdditionalProperties = c.convert(others, f.refs, depth+1)
	}
	if len(properties) > 0 {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if name == WithoutHidden(name) {
			schema.Properties[name] = c.convert(properties[name], f.refs, depth+1)
			schema.PropertyOrder = append(schema.PropertyOrder, name)
		}
	}
	for _, name := range listOf(f.node["required"]) {
		if name, ok := name.(string); ok && schema.Properties[name] != nil && !slices.Contains(schema.Required, name) {
			schema.Required = append(schema.Required, name)
		}
	}
}

// addValues keeps an enum of strings, and words any other.
func addValues(schema *jsonschema.Schema, n node) {
	var others []string
	for _, value := range enumOf(n) {
		switch text, isText := value.(string); {
		case isText && schema.Type == "string":
			schema.Enum = append(schema.Enum, WithoutHidden(text))
		case value != nil:
			others = append(others, WithoutHidden(string(control.Encode(value))))
		}
	}
	if len(others) > 0 && schema.Type != "string" {
		schema.Description = strings.TrimSpace(fmt.Sprintf("%s One of %s.",
			schema.Description, tool.Cut(strings.Join(others, ", "), MaxText)))
	}
	if schema.Type == "integer" || schema.Type == "number" {
		schema.Minimum = cmp.Or(numberOf(n["minimum"]), numberOf(n["exclusiveMinimum"]))
		schema.Maximum = cmp.Or(numberOf(n["maximum"]), numberOf(n["exclusiveMaximum"]))
	}
}

func numberOf(value any) *float64 {
	text, _ := value.(json.Number)
	number, err := text.Float64()
	if err != nil {
		return nil
	}
	return &number
}
