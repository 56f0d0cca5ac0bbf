package workflow

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"deskhand/server/control"

	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"
)

func FuzzSubstitute(f *testing.F) {
	for _, seed := range []string{
		`{"a":["{{steps.x.data.items.0}}","{{event.path}} "]}`, `"{{parameters.a.b}}"`, `[[["{{"]]]`,
		`{"{{event.a}}":null}`,
	} {
		f.Add([]byte(seed), "items.0")
	}
	f.Fuzz(func(t *testing.T, args []byte, path string) {
		if !json.Valid(args) {
			return
		}
		if found := member(args, path); found != nil && !json.Valid(found) {
			t.Fatalf("%s of %s is %s", path, args, found)
		}
		filled, err := substitute(args, nil, func(reference, *jsonschema.Schema) (json.RawMessage, error) {
			return control.Encode(`"}`), nil
		}, 0)
		if err != nil || !json.Valid(filled) || hasReference(filled) {
			t.Fatalf("%s became %s: %v", args, filled, err)
		}
	})
}

func TestOrderIsRefusedExactlyIfItHasACycle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var d Definition
		var names []string
		for i := range rapid.IntRange(1, 7).Draw(t, "steps") {
			names = append(names, fmt.Sprint("s", i))
		}
		for _, name := range names {
			d.Steps = append(d.Steps, Step{
				Name:  name,
				Needs: rapid.SliceOfN(rapid.SampledFrom(names), 0, 2).Draw(t, "needs"),
			})
		}
		var done []string
		for range names {
			for _, step := range d.Steps {
				if !slices.Contains(done, step.Name) &&
					!slices.ContainsFunc(step.Needs, func(need string) bool { return !slices.Contains(done, need) }) {
					done = append(done, step.Name)
				}
			}
		}
		if err := d.checkOrder(); (err == nil) != (len(done) == len(names)) {
			t.Fatalf("%d of %d steps can run, and the check gives %v", len(done), len(names), err)
		}
	})
}
