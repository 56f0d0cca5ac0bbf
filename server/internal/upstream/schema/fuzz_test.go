package schema

import (
	"encoding/json"
	"testing"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

func FuzzArgumentsFitAnySchemaOrAreRefused(f *testing.F) {
	f.Add(`{"type":"object","properties":{"a":{"type":"array","items":{"type":"integer"}},"b":{"anyOf":[{"type":"null"},{"type":"object"}]}},"required":["a","c"]}`, `{"a":"[1]","b":null}`)
	f.Fuzz(func(t *testing.T, schema, arguments string) {
		value, ok := tool.ParseJSON([]byte(arguments))
		if !ok {
			return
		}
		members, refusal := Clean([]byte(schema)).Fit(value)
		if _, err := json.Marshal(members); err != nil || refusal != nil && refusal.Code != fault.InvalidArgument {
			t.Fatalf("they became %v: %v, %v", members, refusal, err)
		}
	})
}

func FuzzClean(f *testing.F) {
	f.Add([]byte(withProperty(`{"anyOf":[{"$ref":"#/$defs/tree"},{"$ref":"#"}],"default":1,"enum":["a"]}`)))
	f.Fuzz(func(t *testing.T, raw []byte) { checkCleaned(t, raw) })
}
