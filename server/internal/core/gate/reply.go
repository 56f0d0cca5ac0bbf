package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

// Reply is a call's reply, within its budget.
type Reply struct {
	control.Reply
	// These repeat what Head says: its first error, warnings and operation.
	Warnings    []string
	Error       *fault.Error
	OperationID string
}

type head control.Head

// gateData is what the gate adds to a tool's data.
type gateData struct {
	OperationID string `json:"operation_id,omitempty"`
	ResultID    string `json:"result_id,omitempty"`
	SizeBytes   int    `json:"size_bytes,omitempty"`
}

func headOf(result *tool.Result) head {
	h := head{
		OK:          len(result.Errors) == 0,
		Summary:     result.Summary,
		Warnings:    result.Warnings,
		Errors:      result.Errors,
		NextActions: result.NextActions,
	}
	h.add(control.Encode(result.Data))
	return h
}

// add joins an object's members to the data.
func (h *head) add(object json.RawMessage) {
	switch {
	case len(object) <= len("{}") || object[0] != '{':
	case h.Data == nil:
		h.Data = object
	default:
		h.Data = fmt.Appendf(nil, "%s,%s", h.Data[:len(h.Data)-1], object[1:])
	}
}

func (c *call) shape(result *tool.Result) Reply {
	h := headOf(result)
	h.add(control.Encode(gateData{OperationID: c.record.OperationID}))
	reply := Reply{
		Reply:       control.Reply{OK: h.OK, Head: control.Encode(h), Images: result.Images},
		OperationID: c.record.OperationID,
		Warnings:    h.Warnings,
	}
	if !h.OK {
		reply.Error = result.Errors[0]
	}
	size := len(reply.Head)
	for _, text := range result.Text {
		if text != "" {
			reply.Text = append(reply.Text, strings.ToValidUTF8(text, "\uFFFD"))
			size += len(reply.Text[len(reply.Text)-1])
		}
	}
	if size > tool.ReplyBudget {
		c.overflow(&reply, h)
	}
	return reply
}

// noticeRoom is kept for saying where the rest is.
const noticeRoom = 600

// overflow stores a reply that is over budget, and keeps of it what fits.
func (c *call) overflow(reply *Reply, h head) {
	whole := strings.Join(reply.Text, "\n")
	if len(reply.Head) > tool.ReplyBudget/2 {
		// The line of JSON is itself the bulk, so it is stored too.
		var indented bytes.Buffer
		_ = json.Indent(&indented, reply.Head, "", "") // it was just encoded
		whole = strings.TrimSuffix(indented.String()+"\n"+whole, "\n")
		h = head{OK: h.OK, Summary: tool.Cut(h.Summary, 1000)}
		if first := reply.Error; first != nil {
			h.Errors = []*fault.Error{
				{Code: first.Code, Message: tool.Cut(first.Message, 1000), Hint: tool.Cut(first.Hint, 500)},
			}
		}
		h.add(control.Encode(gateData{OperationID: c.record.OperationID}))
	}
	shown := tool.Cut(whole, tool.ReplyBudget-len(control.Encode(h))-noticeRoom)
	if id, err := c.Results.Put(c.caller.Client, whole); err != nil {
		h.Warnings = append(h.Warnings,
			fmt.Sprintf("Only the first %d of %d bytes follow, and the rest could not be stored: %.200s",
				len(shown), len(whole), tool.Explain(err).Message))
	} else {
		h.add(control.Encode(gateData{ResultID: id, SizeBytes: len(whole)}))
		h.NextActions = append(h.NextActions, fmt.Sprintf("Only the first %d of %d bytes follow. For more, call "+
			"read_result with result_id %q and offset %[1]d, or a pattern.", len(shown), len(whole), id))
	}
	reply.Head = control.Encode(h)
	reply.Text = []string{shown}
}
