package upstream

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/document/picture"
	"deskhand/server/internal/upstream/schema"
)

const (
	// pictureBudget keeps a reply under the megabyte that clients take, once in base64.
	pictureBudget = 700_000
	maxPictures   = 20
)

// resultOf turns a server's answer into a reply. The gate stores what is over its budget.
func resultOf(ctx context.Context, name string, answer *mcp.CallToolResult) *tool.Result {
	r := &reply{Result: tool.Result{Summary: "Called " + name}}
	for _, content := range answer.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			r.Text = append(r.Text, content.Text)
		case *mcp.ImageContent:
			r.addPicture(ctx, content.Data)
		case *mcp.ResourceLink:
			r.Text = append(r.Text, fmt.Sprintf("Resource %s: %s %s", content.URI, content.Name, content.Description))
		case *mcp.EmbeddedResource:
			if resource := content.Resource; resource != nil && resource.Blob == nil {
				r.Text = append(r.Text, "Resource "+resource.URI+":", resource.Text)
			} else if resource != nil {
				r.addPicture(ctx, resource.Blob)
			}
		default:
			r.warn(notPassedOn)
		}
	}
	structured := control.Encode(answer.StructuredContent)
	if answer.StructuredContent != nil && r.pictures == 0 && !repeats(r.Text, structured) {
		r.Text = append(r.Text, string(structured))
	}
	switch {
	case len(answer.InputRequests) > 0:
		r.Errors = []*fault.Error{
			fault.Errorf(fault.Unavailable,
				"%s wants to ask the user or a model, which Deskhand does not pass on", name),
		}
	case answer.IsError:
		r.Errors = []*fault.Error{
			fault.Errorf(fault.CommandFailed, "%s reported an error", name).WithHint("Its own words follow."),
		}
	}
	return &r.Result
}

// repeats reports whether text gives the structured content again, as JSON or
// as the string that it wraps. Some servers give only a line about it.
func repeats(texts []string, structured []byte) bool {
	const wrapping = 50
	var size int
	for _, text := range texts {
		size += len(control.Encode(text)) + 1
		if json.Valid([]byte(text)) {
			return true
		}
	}
	return len(texts) > 0 && len(structured) <= size+wrapping && bytes.Contains(structured, control.Encode(texts[0]))
}

const notPassedOn = "Content that is neither text nor a picture was left out."

type reply struct {
	tool.Result
	pictures, pictureBytes int
}

func (r *reply) warn(warning string) {
	if !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

func (r *reply) addPicture(ctx context.Context, data []byte) {
	const tooMany = "Some pictures were left out, since a reply has room for only so many."
	r.pictures++
	if r.pictures > maxPictures {
		r.warn(tooMany)
		return
	}
	fitted, err := picture.Fit(ctx, withoutBadChunks(data))
	switch {
	case err != nil:
		r.warn(fmt.Sprintf("A picture was left out: %v.", err))
	case fitted == nil:
		r.warn(notPassedOn)
	case r.pictureBytes+len(fitted.Data) > pictureBudget:
		r.warn(tooMany)
	default:
		if fitted.Scale != 1 {
			r.warn(fmt.Sprintf("A picture of %d by %d pixels was scaled by %.3f.",
				fitted.Width, fitted.Height, fitted.Scale))
		}
		r.Images = append(r.Images, control.Image(fitted.Image))
		r.pictureBytes += len(fitted.Data)
	}
}

// withoutBadChunks drops a PNG's optional chunks whose checksum is wrong, as
// viewers do. Go's decoder refuses the picture, and server-everything sends one.
func withoutBadChunks(data []byte) []byte {
	const signature, framing, optional = "\x89PNG\r\n\x1a\n", 12, 0x20
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	kept := []byte(signature)
	for len(rest) >= framing {
		length := binary.BigEndian.Uint32(rest)
		if int64(length) > int64(len(rest)-framing) {
			break
		}
		end := framing + int(length)
		required := rest[4]&optional == 0
		checksum := binary.BigEndian.Uint32(rest[end-4:])
		if required || crc32.ChecksumIEEE(rest[4:end-4]) == checksum {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return kept
}

// refusalOf is an approved tool's own error, which is its output like any other.
func refusalOf(name string, refusal *jsonrpc.Error) *fault.Error {
	code := fault.CommandFailed
	if refusal.Code == jsonrpc.CodeInvalidParams {
		code = fault.InvalidArgument
	}
	return fault.Errorf(code, "%s refused: %s", name, tool.Cut(refusal.Message, schema.MaxText))
}
