package e2e

import (
	"encoding/json"
	"maps"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// route is a way to make a call.
type route string

const (
	directly   route = "directly"
	inBatch    route = "in a batch"
	inScript   route = "in a script"
	inWorkflow route = "in a workflow"
	// A step that uses another's result cannot be foreseen, so only the gate stands in its way.
	inLateStep route = "in a step that is judged as it runs"
)

var (
	routes      = []route{directly, inBatch, inScript, inWorkflow, inLateStep}
	inWorkflows = []route{inWorkflow, inLateStep}
)

// barring is the error for a tool that the route cannot reach.
func (r route) barring() fault.Error {
	if r == inBatch {
		return fault.Error{Code: fault.InvalidArgument, Message: "a batch cannot hold"}
	}
	return fault.Error{Code: fault.Denied, Message: "cannot call"}
}

func (r route) wrap(tool string, arguments args) (string, args) {
	call := args{"name": tool, "args": arguments}
	// A watch never ends, and a workflow would wait for it.
	step := args{"name": "call", "tool": tool, "args": arguments, "background": tool == "start_validation_watch"}
	switch r {
	case inBatch:
		return "batch", args{"calls": []args{call}}
	case inScript:
		return "code_execution", args{"code": "call_tool(input.name, input.args)", "input": call, "timeout_sec": 300}
	case inWorkflow:
		return "workflow_start", workflowOf(step)
	case inLateStep:
		// The result that it uses is its dry_run: whether a listing of two files has left one out.
		first := args{"name": "first", "tool": "list_directory", "args": args{"path": "pair", "limit": 2}}
		if arguments["dry_run"] != nil {
			first["args"].(args)["limit"] = 1
		}
		step["args"] = with(arguments, "dry_run", "{{steps.first.data.has_more}}")
		return "workflow_start", workflowOf(first, step)
	}
	return tool, arguments
}

func workflowOf(steps ...args) args { return args{"definition": args{"name": "test", "steps": steps}} }

// call gives the reply of the call that does the work, however deep it lies.
func (r route) call(s *stage, tool string, arguments args) control.Head {
	outer, wrapped := r.wrap(tool, arguments)
	got := s.head(outer, wrapped)
	if r != directly {
		got = s.unwrap(outer, got)
	}
	return s.unwrap(tool, got)
}

// unwrap looks into the reply of a tool that makes another call. One that got no further is left as it is.
func (s *stage) unwrap(tool string, got control.Head) control.Head {
	switch tool {
	case "batch":
		if items := decode[struct{ Items []control.Head }](got.Data).Items; len(items) > 0 {
			return items[0]
		}
	case "code_execution":
		if result := decode[struct{ Result *control.Head }](got.Data).Result; result != nil {
			return *result
		}
	case "workflow_start":
		if id := decode[control.Workflow](got.Data).ID; id != "" {
			status := s.head("workflow_status", args{"workflow_id": id, "step": "call", "wait_sec": 45})
			w := decode[control.Workflow](status.Data)
			got = control.Head{
				OK:      w.State == control.WorkflowCompleted,
				Summary: status.Summary,
				Data:    decode[struct{ Reply json.RawMessage }](status.Data).Reply,
			}
			if w.Error != nil {
				got.Errors = []*fault.Error{w.Error}
			}
		}
	}
	return got
}

func (s *stage) head(tool string, arguments args) control.Head {
	got, err := s.agent.try(tool, arguments)
	if got.head == "" { // else only its data has another shape than a command's
		must(s.t, err)
	}
	return decode[control.Head]([]byte(got.head))
}

// decode gives the zero value for what is not there.
func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

func with[T any](arguments args, name string, value T) args {
	arguments = maps.Clone(arguments)
	arguments[name] = value
	return arguments
}

func isDryRun(got control.Head) bool {
	data := decode[struct {
		DryRun   bool `json:"dry_run"`
		Decision string
	}](got.Data)
	return got.OK && data.DryRun && data.Decision != "deny"
}

func fails(got control.Head, code fault.Code, saying string) bool {
	return !got.OK && len(got.Errors) > 0 && got.Errors[0].Code == code &&
		strings.Contains(got.Errors[0].Message, saying)
}

func told(got control.Head) []byte {
	encoded, _ := json.Marshal(got) // it was just decoded
	return encoded
}
