package portable_test

import (
	"strings"
	"testing"

	"deskhand/server/testenv/portable"
)

func TestEachFaultIsFoundHoweverDeep(t *testing.T) {
	for property, want := range map[string]string{
		`{"type":"object","properties":{"format":{"type":"string","description":"\"anyOf\""}}}`: "",

		`true`:                                "one type",
		`{}`:                                  "no type",
		`{"type":"null"}`:                     "no type",
		`{"type":["null","string"]}`:          "one type",
		`{"type":"integer","enum":[1]}`:       "enum of strings",
		`{"type":"string","enum":["a",null]}`: "enum of strings",
		`{"type":"array"}`:                    "no items",
		`{"type":"array","items":true}`:       "/b/items: it is no object",
		`{"type":"object","additionalProperties":false}`: "/b/additionalProperties",
		`{"type":"object","required":["x"]}`:             "requires x",
		`{"type":"object","$ref":"#"}`:                   "has $ref",
		`{"type":"string","anyOf":[]}`:                   "has anyOf",
		`{"type":"string","oneOf":[]}`:                   "has oneOf",
		`{"type":"string","allOf":[]}`:                   "has allOf",
		`{"type":"string","format":"uri"}`:               "has format",
		`{"type":"number","exclusiveMinimum":0}`:         "has exclusiveMinimum",
	} {
		root := `{"type":"object","properties":{"a":{"type":"array","items":{"type":"object","properties":{"b":` +
			property + `}}}}}`
		got := strings.Join(portable.Faults([]byte(root)), "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s has the faults %q, want %q", property, got, want)
		}
	}
	for _, root := range []string{`{"type":"object"}`, `{"type":"string","properties":{}}`, `true`} {
		if portable.Faults([]byte(root)) == nil {
			t.Errorf("the root %s passes", root)
		}
	}
}
