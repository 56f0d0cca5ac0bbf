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
		text := WithoutHidden(string(control.Encode(value)))
		if len(text) <= MaxText {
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
	size := len(schema.Description) + len(schema.Default) + len(fmt.Sprint(schema.Enum, schema.PropertyOrder))
	c.nodes += size / nodeBytes
	return schema
}

func (c *Cleaned) addProperties(schema *jsonschema.Schema, f flatNode, depth int) {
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

// addValues keeps an enum of strings, and lists the values of any other enum in the description.
func addValues(schema *jsonschema.Schema, n node) {
	var others []string
	for _, value := range enumOf(n) {
		text, isText := value.(string)
		switch {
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
