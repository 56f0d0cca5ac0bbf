package upstream

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/spool"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/state/opstate"
)

const jobKind = "upstream"

// jobOutput is what a call that went on as a job prints, once.
type jobOutput struct {
	Summary  string          `json:"summary,omitempty"`
	Text     []string        `json:"text,omitempty"`
	Images   []control.Image `json:"images,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	Errors   []*fault.Error  `json:"errors,omitempty"`
}

// continueAsJob lets a call go on as a job. Its outcome is journalled when it has one.
func (p *proxy) continueAsJob(
	ctx context.Context,
	call tool.Call,
	sent *sentCall,
	operationID string,
) (*tool.Result, error) {
	request := job.Request{Client: call.Client().Name, OperationID: operationID, Text: p.name, Kind: jobKind}
	// A deadline that has passed makes Host turn the work into a job at once.
	overdue, cancel := context.WithTimeout(context.WithoutCancel(ctx), 0)
	defer cancel()
	result, err := p.hub.services.Runner.Host(overdue, request, func(ctx context.Context, output *job.Output) error {
		sent.wait(ctx, output.Explain)
		_, err := output.Write(outputOf(sent.result))
		if err != nil || len(sent.result.Errors) == 0 {
			return err
		}
		return sent.result.Errors[0]
	})
	if err != nil {
		sent.cancel()
		<-sent.done
		result = sent.result
		result.Warnings = append(result.Warnings, fmt.Sprintf("It could not go on as a job: %v.", err))
	}
	result.Settle = func(finish func(opstate.State)) {
		p.hub.running.Go(func() {
			<-sent.done
			finish(sent.state)
		})
	}
	return result, nil
}

// outputOf cuts the text to what a job's output holds whole.
func outputOf(result *tool.Result) []byte {
	out := jobOutput{result.Summary, result.Text, result.Images, result.Warnings, result.Errors}
	for budget := spool.Cap / 2; ; budget /= 2 {
		if encoded := control.Encode(out); len(encoded) <= spool.Cap/2 {
			return encoded
		}
		out.Text = nil
		out.Warnings = append(slices.Clip(result.Warnings),
			fmt.Sprintf("A job keeps only the first %d bytes of its text.", budget))
		left := budget
		for _, text := range result.Text {
			if left <= 0 {
				break
			}
			out.Text = append(out.Text, tool.Cut(text, left))
			left -= len(text)
		}
	}
}

// jobReply gives the reply that the call would have given.
func jobReply(record job.Record, output string, outcome command.Outcome) (*tool.Result, error) {
	var out jobOutput
	if json.Unmarshal([]byte(output), &out) != nil {
		out.Errors = []*fault.Error{
			fault.Errorf(fault.Uncertain, "the call of %s has no answer: %s", record.Command, command.Standing(record)).
				WithHint("It may have taken effect, and is not sent again."),
		}
	}
	return &tool.Result{
		Summary:  out.Summary,
		Data:     outcome,
		Text:     out.Text,
		Images:   out.Images,
		Warnings: out.Warnings,
		Errors:   out.Errors,
	}, nil
}
