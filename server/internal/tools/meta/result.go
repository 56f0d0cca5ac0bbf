package meta

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

// A matching line longer than this is shown as a window round its match.
const matchWindow = 400

type resultArgs struct {
	ResultID string `json:"result_id"`
	Offset   int    `json:"offset,omitempty" min:"0" desc:"A byte offset, such as next_offset."`
	Pattern  string `json:"pattern,omitempty" desc:"A regular expression. Gives only matching lines, as offset:text."`
}

type resultData struct {
	SizeBytes  int  `json:"size_bytes"`
	HasMore    bool `json:"has_more"`
	NextOffset int  `json:"next_offset,omitempty"`
}

func (ts toolset) readResult() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "read_result",
		Risk: control.Read,
		Core: true,
		Description: "Reads the rest of a reply that was too long and gave a result_id. Page through it with offset, " +
			"or pick lines with pattern.",
		Keywords: "truncated stored more",
		Uses: "the answer was truncated, cut off, too long; show the rest, the remainder, more, next page, " +
			"full response, continue reading the previous reply",
	}, func(_ context.Context, call tool.Call, args resultArgs) (*tool.Plan, error) {
		pattern, err := regexp.Compile(args.Pattern)
		if err != nil {
			return nil, fault.Errorf(fault.InvalidArgument, "pattern: %v", err)
		}
		return &tool.Plan{
			Summary: "Read a stored result",
			Run: func(ctx context.Context, _ string) (*tool.Result, error) {
				file, err := ts.Results.Open(call.Client().Name, args.ResultID)
				if err != nil {
					return nil, err
				}
				defer file.Close()
				info, err := file.Stat()
				if err != nil {
					return nil, err
				}
				size := int(info.Size())
				if args.Offset > size {
					return nil, fault.Errorf(fault.InvalidArgument, "offset %d is past the result's %d bytes",
						args.Offset, size)
				}
				wanted := size
				if args.Pattern == "" {
					wanted = tool.TextBudget + 2*utf8.UTFMax
				}
				content, err := io.ReadAll(io.NewSectionReader(file, int64(args.Offset), int64(wanted)))
				if err != nil {
					return nil, err
				}
				skipped := startOfRune(content, 0)
				offset := args.Offset + skipped
				text := string(content[skipped:])
				if args.Pattern == "" {
					text = tool.Cut(text, tool.TextBudget)
					end := offset + len(text)
					return page(fmt.Sprintf("Bytes %d to %d of %d", offset, end, size), text, end, size), nil
				}
				return matches(ctx, text, offset, pattern)
			},
		}, nil
	})
}

func matches(ctx context.Context, text string, offset int, pattern *regexp.Regexp) (*tool.Result, error) {
	size := offset + len(text)
	var out strings.Builder
	var found int
	for line := range strings.Lines(text) {
		if out.Len() > tool.TextBudget-2*matchWindow || ctx.Err() != nil {
			break
		}
		bare := strings.TrimRight(line, "\r\n")
		if match := pattern.FindStringIndex(bare); match != nil {
			start := 0
			if len(bare) > matchWindow {
				start = startOfRune(bare, max(match[0]-matchWindow/4, 0))
			}
			window := tool.Cut(bare[start:], matchWindow)
			if start+len(window) < len(bare) {
				window += "…"
			}
			fmt.Fprintf(&out, "%d:%s\n", offset+start, window)
			found++
		}
		offset += len(line)
	}
	return page(fmt.Sprintf("%d matching lines", found), out.String(), offset, size), ctx.Err()
}

func page(summary, text string, next, size int) *tool.Result {
	data := resultData{SizeBytes: size, HasMore: next < size}
	if data.HasMore {
		data.NextOffset = next
	}
	return &tool.Result{Summary: summary, Data: data, Text: []string{text}}
}

// startOfRune moves an index forward out of the middle of a character.
func startOfRune[T string | []byte](text T, index int) int {
	for index < len(text) && !utf8.RuneStart(text[index]) {
		index++
	}
	return index
}
