package script

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/jsvm"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
)

type replyData struct {
	Result json.RawMessage `json:"result,omitempty"`
	Line   int             `json:"line,omitempty"`
	Calls  int             `json:"calls"`
	// Changes are the calls that were journalled, in order.
	Changes []callRecord `json:"changes,omitempty"`
	command.Outcome
}

// reply words the end of a script, for its call or for job_wait.
func (s Services) reply(record job.Record, output string, outcome command.Outcome) (*tool.Result, error) {
	data := replyData{Outcome: outcome}
	var printed strings.Builder
	var failed []callRecord
	var underWay *callRecord
	var end *jsvm.End
	for line := range strings.Lines(output) {
		var e event
		err := json.Unmarshal([]byte(line), &e)
		switch {
		case err != nil: // a crash cut the line short
		case e.Log != nil:
			printed.WriteString(*e.Log + "\n")
		case e.Calling != nil:
			underWay = e.Calling
			data.Calls++
		case e.Called != nil:
			underWay = nil
			if e.Called.OperationID != "" {
				data.Changes = append(data.Changes, *e.Called)
			}
			if e.Called.Error != "" {
				failed = append(failed, *e.Called)
			}
		default:
			end = e.End
		}
	}
	if underWay != nil {
		data.Changes = append(data.Changes, s.cutShort(*underWay)...)
	}
	counts := tool.Counted(data.Calls, "call", "calls") + " and " + tool.Counted(len(data.Changes), "change", "changes")
	result := &tool.Result{Summary: "Ran the script: " + counts, Text: []string{printed.String()}}
	if len(failed) > 0 {
		result.Warnings = []string{
			fmt.Sprintf("%d of its calls failed, the first being %s (%s): %s",
				len(failed), failed[0].Tool, failed[0].Error, failed[0].Summary),
		}
	}
	if end != nil {
		data.Result = end.Result
		data.Line = end.Line
	}
	if failure := failureOf(record, end); failure != nil {
		result.Summary = "The script did not finish, after " + counts
		result.Errors = []*fault.Error{failure}
		if len(data.Changes) > 0 {
			result.NextActions = []string{"Its changes stand, and running it again would repeat them. undo_operation " +
				"with its operation_id takes them all back."}
		}
	}
	result.Data = data
	return result, nil
}

func failureOf(record job.Record, end *jsvm.End) *fault.Error {
	switch {
	case end == nil && record.Status == control.JobInterrupted:
		return fault.Errorf(fault.Uncertain, "the script was interrupted: %s", record.Detail).
			WithHint("It is not run again. data.changes lists what it had done.")
	case end == nil:
		return fault.Errorf(fault.Cancelled, "the script did not end by itself: %s", command.Standing(record))
	case end.Line > 0:
		end.Error.Message = fmt.Sprintf("line %d: %s", end.Line, end.Error.Message)
	}
	return end.Error
}

// cutShort asks the journal what came of the call that was under way at a crash.
func (s Services) cutShort(call callRecord) []callRecord {
	steps, err := s.Journal.Operation(context.Background(), call.OperationID)
	mayHaveActed := func(step journal.Step) bool { return step.State != opstate.NotDone }
	if err != nil || !slices.ContainsFunc(steps, mayHaveActed) {
		return nil
	}
	call.Summary = journal.Summarize(steps)
	if slices.ContainsFunc(steps, func(step journal.Step) bool { return step.State != opstate.Done }) {
		call.Error = fault.Uncertain
	}
	return []callRecord{call}
}
