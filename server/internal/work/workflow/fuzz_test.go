package workflow

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"unicode/utf8"

	"deskhand/server/control"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/tool"
)

func FuzzAcceptedDefinitionCanRunToItsEnd(f *testing.F) {
	f.Add(`{"name":"a","steps":[{"name":"x","tool":"echo","args":{"text":"{{parameters.p}}"},"timeout_sec":5},
		{"name":"y","tool":"echo","needs":[],"args":{"text":"{{steps.x.data.a}}"},"verify":[{"field":"a","equals":"1"}],"compensate":{"tool":"echo"}}]}`)
	f.Add(`{"name":"a","steps":[{"name":"x","tool":"echo","needs":["y"]},{"name":"y","tool":"echo","args":null,"timeout_sec":1}]}`)
	type echoArgs struct {
		Text       string `json:"text,omitempty"`
		TimeoutSec int    `json:"timeout_sec,omitempty"`
	}
	tools := catalog.New()
	tools.Add("test", catalog.Access{}, tool.New(tool.Spec{Name: "echo", Risk: control.Read, Description: "Echoes."},
		func(context.Context, tool.Call, echoArgs) (*tool.Plan, error) { return new(tool.Plan), nil }))
	s := &Service{Services: Services{Catalog: anyClient{tools}}}
	f.Fuzz(func(t *testing.T, text string) {
		source := Source{Definition: new(Definition), Parameters: []byte(`{"p":"value"}`)}
		if json.Unmarshal([]byte(text), source.Definition) != nil {
			return
		}
		d, _, err := s.Resolve(source, Setting{})
		if err != nil {
			return
		}
		done := map[string]bool{}
		for range d.Steps {
			for _, step := range d.Steps {
				done[step.Name] = !slices.ContainsFunc(step.Needs, func(need string) bool { return !done[need] })
			}
		}
		if len(done) != len(d.Steps) || slices.Contains(slices.Collect(maps.Values(done)), false) {
			t.Fatalf("of %+v these could run: %v", d, done)
		}
	})
}

type anyClient struct{ tools *catalog.Catalog }

func (c anyClient) Lookup(_ tool.Client, name string) (*tool.Tool, error) {
	if found := c.tools.Named(name); found != nil {
		return found, nil
	}
	return nil, invalid("there is no such tool")
}

func FuzzCheckHoldsOfItsOwnValueOnly(f *testing.F) {
	f.Add("a \"b\"", "0")
	f.Add("null", "\"null\"")
	f.Fuzz(func(t *testing.T, value, other string) {
		if value == "" || other == "" || !utf8.ValidString(value) {
			return
		}
		reply := tool.Outcome{Data: control.Encode(map[string][]string{"items": {value}})}
		same := Check{Field: "items.0", Equals: value}.evaluate(reply)
		differs := Check{Field: "items.0", Equals: other}.evaluate(reply)
		if same != nil || (differs == nil) != (value == other) {
			t.Fatalf("the checks give %v and %v", same, differs)
		}
	})
}
