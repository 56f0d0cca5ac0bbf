package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"deskhand/app/internal/console"
	"deskhand/server/control"
	"deskhand/server/fault"
)

// callOutput is a reply's line of JSON with its other blocks beside it.
type callOutput struct {
	control.Head
	Text   []string        `json:"text,omitempty"`
	Images []control.Image `json:"images,omitempty"`
}

func (c *cli) callCommand() *cobra.Command {
	cmd := c.liveCommand("call TOOL [JSON]", "Try a tool as the client \"cli\", through the gate",
		cobra.RangeArgs(1, 2),
		c.callTool)
	cmd.Example = `  deskhand call read_file '{"path": "README.md"}'` +
		"\n  deskhand call write_file - < arguments.json"
	return cmd
}

func (c *cli) callTool(ctx context.Context, client *control.Client, args []string) error {
	arguments, err := c.callArguments(args[1:])
	if err != nil {
		return err
	}
	reply, err := client.Call(ctx, control.Call{Tool: args[0], Args: arguments})
	if err != nil {
		return err
	}
	output := callOutput{Text: reply.Text, Images: reply.Images}
	if err := json.Unmarshal(reply.Head, &output); err != nil {
		return err
	}
	if err := show(c, output, func() { c.printReply(reply) }); err != nil || reply.OK {
		return err
	}
	return console.Reported(output.Errors[0])
}

func (c *cli) callArguments(args []string) (json.RawMessage, error) {
	if len(args) == 0 {
		return nil, nil
	}
	text := []byte(args[0])
	if args[0] == "-" {
		var err error
		if text, err = io.ReadAll(transform.NewReader(c.stdin, unicode.BOMOverride(transform.Nop))); err != nil {
			return nil, err
		}
	}
	var arguments json.RawMessage
	if err := json.Unmarshal(text, &arguments); err != nil {
		return nil, fault.Errorf(fault.InvalidArgument, "the arguments are not JSON: %v", err).
			WithHint("If your shell drops the quotes, give - and pipe the JSON in.")
	}
	return arguments, nil
}

// printReply prints the text unchanged to a pipe. For a terminal it escapes control characters.
func (c *cli) printReply(reply control.Reply) {
	for _, text := range append([]string{string(reply.Head)}, reply.Text...) {
		if isTerminal(c.stdout) {
			c.sayLines("", strings.ReplaceAll(text, "\r\n", "\n"))
		} else {
			_, _ = fmt.Fprintln(c.stdout, strings.TrimSuffix(text, "\n"))
		}
	}
	for _, image := range reply.Images {
		c.note("[%s, %d bytes; -o json gives it]", image.MIMEType, len(image.Data))
	}
}
