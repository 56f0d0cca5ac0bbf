package tool

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Object is an argument that is any JSON object, such as another tool's arguments.
type Object = json.RawMessage

// schemaOf keeps to the subset that every client accepts: one type a
// property, and no references, unions, formats or boolean schemas.
func schemaOf(t reflect.Type) *jsonschema.Schema {
	if t == reflect.TypeFor[Object]() {
		return &jsonschema.Schema{Type: "object"}
	}
	switch t.Kind() { //nolint:exhaustive // the other kinds are refused below
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.String:
		return &jsonschema.Schema{Type: "string"}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Int, reflect.Int32, reflect.Int64:
		return &jsonschema.Schema{Type: "integer"}
	case reflect.Float64:
		return &jsonschema.Schema{Type: "number"}
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: schemaOf(t.Elem())}
	case reflect.Struct:
		schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
		for _, field := range reflect.VisibleFields(t) {
			if field.IsExported() && !field.Anonymous {
				addField(schema, field)
			}
		}
		return schema
	}
	panic(fmt.Sprintf("tool: %s cannot be an argument", t))
}

func addField(object *jsonschema.Schema, field reflect.StructField) {
	name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	if name == "" {
		panic("tool: the argument " + field.Name + " has no json tag")
	}
	property := schemaOf(field.Type)
	property.Description = field.Tag.Get("desc")
	if values, ok := field.Tag.Lookup("enum"); ok {
		for value := range strings.SplitSeq(values, ",") {
			property.Enum = append(property.Enum, value)
		}
	}
	property.Minimum = bound(field, "min")
	property.Maximum = bound(field, "max")
	addProperty(object, name, property)
	if !slices.Contains(strings.Split(options, ","), "omitempty") {
		object.Required = append(object.Required, name)
	}
}

func addProperty(object *jsonschema.Schema, name string, property *jsonschema.Schema) {
	if object.Properties[name] != nil {
		panic("tool: the argument " + name + " is declared twice")
	}
	object.Properties[name] = property
	object.PropertyOrder = append(object.PropertyOrder, name)
}

func bound(field reflect.StructField, tag string) *float64 {
	text, ok := field.Tag.Lookup(tag)
	if !ok {
		return nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(fmt.Sprintf("tool: the %s of %s: %v", tag, field.Name, err))
	}
	return &value
}
