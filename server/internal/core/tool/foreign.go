package tool

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"deskhand/server/fault"
)

// Foreign declares a tool of an upstream server, named "server:tool". Its
// arguments are that server's to judge: fit only mends how a client spelled them.
func Foreign(
	spec Spec,
	schema *jsonschema.Schema,
	fit func(any) (map[string]any, *fault.Error),
	plan func(context.Context, Call, json.RawMessage) (*Plan, error),
) *Tool {
	t := newTool(spec, schema, plan)
	// A dry_run of the server's own is an argument like any other.
	t.ownsDryRun = schema.Properties[dryRunName] != nil
	t.fit = fit
	t.Domain = Upstream
	return t
}

func newTool(
	spec Spec,
	schema *jsonschema.Schema,
	plan func(context.Context, Call, json.RawMessage) (*Plan, error),
) *Tool {
	return &Tool{Spec: spec, Schema: schema, plan: plan, schemaJSON: sync.OnceValue(func() json.RawMessage {
		encoded, _ := json.Marshal(schema) // it holds only what JSON can
		return encoded
	})}
}

// SchemaJSON is Schema, encoded once.
func (t *Tool) SchemaJSON() json.RawMessage { return t.schemaJSON() }

// fitted coerces the arguments as a whole.
func (t *Tool) fitted(value any) (map[string]any, *fault.Error) {
	if t.fit == nil {
		value, failure := checkValue(value, t.Schema, "")
		members, _ := value.(map[string]any)
		return members, failure
	}
	members, failure := t.fit(value)
	if flag, given := members[dryRunName]; given && !t.ownsDryRun && flag != nil && flag != "" {
		members[dryRunName], failure = checkValue(flag, &jsonschema.Schema{Type: "boolean"}, dryRunName)
	}
	return members, failure
}
