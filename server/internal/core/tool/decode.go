package tool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"deskhand/server/fault"
)

const dryRunName = "dry_run"

// Arguments are a call's arguments, checked against the tool's schema.
type Arguments struct {
	// JSON is the same for every spelling of the same arguments. It leaves
	// out dry_run.
	JSON   json.RawMessage
	DryRun bool
}

// Decode coerces arguments to their declared types, as clients that send
// numbers, booleans and arrays as strings need, and checks them.
func (t *Tool) Decode(raw json.RawMessage) (Arguments, error) {
	var value any = map[string]any{}
	if trimmed := bytes.TrimSpace(raw); len(trimmed) > 0 && string(trimmed) != "null" {
		if hasTooManyValues(trimmed) {
			return Arguments{}, fault.Errorf(fault.TooLarge, "the arguments hold over %d values", maxValues).
				WithHint("Split the call.")
		}
		var ok bool
		if value, ok = ParseJSON(trimmed); !ok {
			return Arguments{}, fault.Errorf(fault.InvalidArgument, "the arguments are not valid JSON")
		}
	}
	members, failure := t.fitted(value)
	if failure != nil {
		if failure.Hint == "" {
			failure.Hint = "Call it as " + t.Signature() + "."
		}
		return Arguments{}, failure
	}
	var dryRun bool
	if !t.ownsDryRun {
		dryRun, _ = members[dryRunName].(bool)
		delete(members, dryRunName)
	}
	canonical, err := json.Marshal(members)
	return Arguments{JSON: canonical, DryRun: dryRun}, err
}

// Signature shows the tool with its arguments, as in "read_file(path, offset?)".
func (t *Tool) Signature() string {
	names := slices.Clone(t.Schema.PropertyOrder)
	for i, name := range names {
		if !slices.Contains(t.Schema.Required, name) {
			names[i] += "?"
		}
	}
	return t.Name + "(" + strings.Join(names, ", ") + ")"
}

// checkValue returns value as the schema's type, and checks it. name is its place, for errors.
func checkValue(value any, schema *jsonschema.Schema, name string) (any, *fault.Error) {
	switch typed := Coerce(value, schema.Type).(type) {
	case string:
		if schema.Type == "string" {
			return checkString(typed, schema, name)
		}
	case bool:
		if schema.Type == "boolean" {
			return typed, nil
		}
	case json.Number:
		if schema.Type == "integer" || schema.Type == "number" {
			return checkNumber(typed, schema, name)
		}
	case []any:
		if schema.Type == "array" {
			return checkArray(typed, schema, name)
		}
	case map[string]any:
		if schema.Type == "object" {
			return checkObject(typed, schema, name)
		}
	}
	return nil, wrongType(value, schema, name)
}

func checkString(text string, schema *jsonschema.Schema, name string) (any, *fault.Error) {
	if len(schema.Enum) > 0 && !slices.Contains(schema.Enum, any(text)) {
		return nil, invalid("%s must be one of %v, not %s", name, schema.Enum, describe(text))
	}
	return text, nil
}

func checkNumber(number json.Number, schema *jsonschema.Schema, name string) (any, *fault.Error) {
	const exactIntegers = 1 << 53
	value, err := number.Float64()
	switch {
	case err != nil || math.Abs(value) > exactIntegers:
		return nil, invalid("%s is too large", name)
	case schema.Type == "integer" && value != math.Trunc(value):
		return nil, wrongType(number, schema, name)
	case schema.Minimum != nil && value < *schema.Minimum:
		return nil, invalid("%s must be at least %.0f, not %s", name, *schema.Minimum, number)
	case schema.Maximum != nil && value > *schema.Maximum:
		return nil, invalid("%s must be at most %.0f, not %s", name, *schema.Maximum, number)
	}
	return json.Number(strconv.FormatFloat(value, 'f', -1, 64)), nil
}

func checkArray(items []any, schema *jsonschema.Schema, name string) (any, *fault.Error) {
	for i, item := range items {
		var failure *fault.Error
		if items[i], failure = checkValue(item, schema.Items, fmt.Sprintf("%s[%d]", name, i)); failure != nil {
			return nil, failure
		}
	}
	return items, nil
}

func checkObject(members map[string]any, schema *jsonschema.Schema, name string) (any, *fault.Error) {
	if schema.Properties == nil && schema.AdditionalProperties == nil {
		return members, nil
	}
	place := func(key string) string { return strings.TrimPrefix(name+"."+key, ".") }
	for _, key := range slices.Sorted(maps.Keys(members)) {
		property, declared := schema.Properties[key]
		if !declared {
			property = schema.AdditionalProperties
		}
		switch value := members[key]; {
		case property == nil:
			failure := invalid("unknown argument %s", describe(place(key)))
			if nearest := Nearest(key, schema.PropertyOrder); nearest != "" {
				failure.Message += fmt.Sprintf("; the nearest is %q", nearest)
			}
			return nil, failure
		case value == nil, declared && value == "" && !slices.Contains(schema.Required, key):
			delete(members, key)
		default:
			var failure *fault.Error
			if members[key], failure = checkValue(value, property, place(key)); failure != nil {
				return nil, failure
			}
		}
	}
	for _, key := range schema.Required {
		if _, ok := members[key]; !ok {
			return nil, invalid("the argument %q is missing", place(key))
		}
	}
	return members, nil
}

func wrongType(value any, schema *jsonschema.Schema, name string) *fault.Error {
	if name == "" {
		name = "the arguments"
	}
	article := "a"
	if strings.ContainsAny(schema.Type[:1], "aeiou") {
		article = "an"
	}
	return invalid("%s must be %s %s, not %s", name, article, schema.Type, describe(value))
}

func describe(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case []any:
		return "an array"
	case map[string]any:
		return "an object"
	case string:
		return fmt.Sprintf("%.60q", value)
	}
	return fmt.Sprintf("%.60s", fmt.Sprint(value))
}

func invalid(format string, args ...any) *fault.Error {
	return fault.Errorf(fault.InvalidArgument, format, args...)
}
