package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/testenv/portable"
)

func withProperty(property string) json.RawMessage {
	return json.RawMessage(`{"type":"object","properties":{"p":` + property +
		`},"$defs":{"tree":{"properties":{"kids":{"items":{"$ref":"#/$defs/tree"}}}}}}`)
}

func TestSchemasAreCleaned(t *testing.T) {
	for given, want := range map[string]string{
		`true`: `{"type":"string"}`,
		`{"type":["null","integer"],"format":"int32","exclusiveMinimum":0}`:     `{"type":"integer","minimum":0}`,
		`{"anyOf":[{"type":"array"},{"type":"null"}],"description":"a\u200bb"}`: `{"type":"array","items":{"type":"string"},"description":"ab"}`,
		`{"oneOf":[{"const":"a"},{"enum":["b"]},{"type":"number"}]}`:            `{"type":"string","enum":["a","b"]}`,
		`{"anyOf":[{"const":"a"},{"type":"string"}]}`:                           `{"type":"string"}`,
		`{"enum":[1,2]}`:          `{"type":"number","description":"One of 1, 2."}`,
		`{"$ref":"#/$defs/tree"}`: `{"type":"object","properties":{"kids":{"type":"array","items":{"type":"object"}}}}`,
		`{"allOf":[{"properties":{"a":{}},"required":["a","z"]},{"properties":{"b":{}}}]}`:                   `{"type":"object","properties":{"a":{"type":"string"},"b":{"type":"string"}},"required":["a"]}`,
		`{"oneOf":[{"properties":{"k":{"const":"x"}},"required":["k"]},{"properties":{"k":{"const":"y"}}}]}`: `{"type":"object","properties":{"k":{"type":"string","enum":["x","y"]}}}`,
	} {
		if got := string(control.Encode(Clean(withProperty(given)).Properties["p"])); got != want {
			t.Errorf("%s became\n%s, not\n%s", given, got, want)
		}
	}
}

func TestArgumentsAreMendedOnlyWhereTheSchemaIsSure(t *testing.T) {
	for _, c := range [][3]string{
		{`{"type":"integer"}`, `"12345678901234567890"`, `{"p":12345678901234567890}`},
		{`{"type":"integer"}`, `""`, `{}`},
		{`{"type":"string"}`, `""`, `{"p":""}`},
		{`{"type":"string"}`, `"[1]"`, `{"p":"[1]"}`},
		{`{"type":"string"}`, `null`, `{}`},
		{`{"type":["string","null"]}`, `null`, `{"p":null}`},
		{`{"type":["string","number"]}`, `5`, `{"p":5}`},
		{`{}`, `{"a":"1"}`, `{"p":{"a":"1"}}`},
		{`{"items":{"type":"boolean"}}`, `"[\"True\"]"`, `{"p":[true]}`},
	} {
		value, _ := tool.ParseJSON([]byte(`{"p":` + c[1] + `}`))
		if got, failure := Clean(withProperty(c[0])).Fit(value); string(control.Encode(got)) != c[2] {
			t.Errorf("%s for %s became %s, %v", c[1], c[0], control.Encode(got), failure)
		}
	}
	strict := Clean(json.RawMessage(`{"properties":{"path":{}},"required":["path"],"additionalProperties":false}`))
	for want, args := range map[string]node{`the nearest is "path"`: {"file_path": 1}, `"path" is missing`: {}} {
		if _, failure := strict.Fit(args); failure == nil || !strings.Contains(failure.Message, want) {
			t.Errorf("%v: want %s, got %v", args, want, failure)
		}
	}
}

func checkCleaned(t interface{ Fatalf(string, ...any) }, raw []byte) {
	schema := control.Encode(Clean(raw).Schema)
	if faults := portable.Faults(schema); faults != nil {
		t.Fatalf("%s became %s: %q", raw, schema, faults)
	}
}

func anySchema(t *rapid.T, depth int) any {
	leaves := []any{
		true, nil, 1, "#", "#/properties/a", "string", "array", "object", []any{"null", "integer"}, []any{"a", 1},
	}
	if depth == 0 || rapid.IntRange(0, 3).Draw(t, "leaf") == 0 {
		return rapid.SampledFrom(leaves).Draw(t, "value")
	}
	schema := node{}
	keys := strings.Fields(
		"type $ref items enum const format required default additionalProperties properties anyOf allOf oneOf")
	for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 0, 4).Draw(t, "keys") {
		schema[key] = anySchema(t, depth-1)
		switch {
		case key == "properties":
			schema[key] = node{"a": schema[key], "b": anySchema(t, depth-1)}
		case strings.HasSuffix(key, "Of"):
			schema[key] = []any{schema[key], anySchema(t, depth-1)}
		}
	}
	return schema
}

func TestAnySchemaBecomesSafe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkCleaned(t, control.Encode(node{"properties": node{"a": anySchema(t, 4)}})) })
}

func TestReferencesCannotBlowASchemaUp(t *testing.T) {
	const maxDefinition = 512 << 10 // the most that a server may send for one tool
	definitions := node{}
	for level := range 30 {
		properties := node{}
		for i := range 30 {
			properties[fmt.Sprint("p", i)] = node{"$ref": fmt.Sprint("#/d/", level+1)}
		}
		definitions[fmt.Sprint(level)] = node{"properties": properties, "description": strings.Repeat("long ", 1000)}
	}
	size := len(control.Encode(Clean(control.Encode(node{"$ref": "#/d/0", "d": definitions})).Schema))
	if size > maxDefinition {
		t.Errorf("it has %d bytes", size)
	}
}
