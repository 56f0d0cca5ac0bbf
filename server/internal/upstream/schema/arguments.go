package schema

import (
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

// Fit mends arguments as clients misspell them, where the server's schema
// leaves no doubt. All else goes to the server as it came.
func (c *Cleaned) Fit(value any) (map[string]any, *fault.Error) {
	members, ok := c.mend(value, c.Schema).(node)
	if !ok {
		return nil, fault.Errorf(fault.InvalidArgument, "the arguments must be an object")
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if c.closed[c.Schema] && c.Properties[name] == nil && name != "dry_run" {
			return nil, fault.Errorf(fault.InvalidArgument, "unknown argument %.60q; the nearest is %q",
				name, tool.Nearest(name, c.PropertyOrder))
		}
	}
	for _, name := range c.Required {
		// Some servers list as required what they have a default for.
		if _, given := members[name]; !given && c.Properties[name].Default == nil {
			return nil, fault.Errorf(fault.InvalidArgument, "the argument %q is missing", name)
		}
	}
	return members, nil
}

func (c *Cleaned) mend(value any, schema *jsonschema.Schema) any {
	if schema == nil || c.loose[schema] && schema != c.Schema {
		return value
	}
	value = tool.Coerce(value, schema.Type)
	switch typed := value.(type) {
	case []any:
		for i, item := range typed {
			typed[i] = c.mend(item, schema.Items)
		}
	case node:
		for name, member := range typed {
			property := schema.Properties[name]
			switch {
			case property == nil:
				typed[name] = c.mend(member, schema.AdditionalProperties)
			case c.meansUnset(member, property) && !slices.Contains(schema.Required, name):
				delete(typed, name)
			default:
				typed[name] = c.mend(member, property)
			}
		}
	}
	return value
}

// meansUnset reports a null or a "" that cannot be meant as a value.
func (c *Cleaned) meansUnset(value any, schema *jsonschema.Schema) bool {
	if c.loose[schema] {
		return false
	}
	if value == nil {
		return !c.nullable[schema]
	}
	if value != "" {
		return false
	}
	outsideEnum := len(schema.Enum) > 0 && !slices.Contains(schema.Enum, value)
	return schema.Type != "string" || outsideEnum
}
