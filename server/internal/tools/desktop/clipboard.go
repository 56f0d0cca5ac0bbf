package desktop

import (
	"context"
	"strings"
	"unicode/utf8"

	"deskhand/desktop/system"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

type clipboardArgs struct {
	Text string `json:"text"`
}

func (ts *toolset) clipboardTools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: "clipboard_read",
			Risk: control.Read,
			Description: "Gives the text on the user's clipboard. Choose it after copying in an app whose controls " +
				"cannot be read.",
			Keywords: "paste copied get",
			Uses:     "what did I just copy or cut; what is on, in my clipboard; use the copied text",
		}, ts.planClipboardRead),
		tool.New(tool.Spec{
			Name: "clipboard_write",
			Risk: control.Write,
			Description: "Puts text on the user's clipboard, in place of what is there. Choose it to hand the user a " +
				"text, or to paste a long one with hotkey.",
			Keywords: "copy set put",
			Uses:     "copy this text, put it on my clipboard so that I can paste it",
		}, ts.planClipboardWrite),
	}
}

func characters(text string) string {
	return tool.Counted(utf8.RuneCountInString(text), "character", "characters")
}

func (ts *toolset) planClipboardRead(context.Context, tool.Call, struct{}) (*tool.Plan, error) {
	err := ts.desktop.Ready() // without a desktop the user is not asked
	return &tool.Plan{
		Summary: "Read the clipboard",
		Effects: []tool.Effect{seeClipboard},
		Run: func(ctx context.Context, _ string) (*tool.Result, error) {
			text, err := ts.desktop.ReadClipboard(ctx)
			if text == "" {
				return &tool.Result{Summary: "The clipboard holds no text"}, err
			}
			return &tool.Result{Summary: "Read " + characters(text) + " from the clipboard", Text: []string{text}}, err
		},
	}, err
}

func (ts *toolset) planClipboardWrite(_ context.Context, _ tool.Call, args clipboardArgs) (*tool.Plan, error) {
	if len(args.Text) > system.MaxClipboard {
		return nil, system.ErrClipboardTooLarge
	}
	if strings.Contains(args.Text, "\x00") {
		return nil, fault.Errorf(fault.InvalidArgument, "the clipboard cannot hold a NUL character")
	}
	err := ts.desktop.Ready() // without a desktop the user is not asked
	what := characters(args.Text) + " on the clipboard"
	return &tool.Plan{
		Summary: "Put " + what,
		Preview: control.Preview{Notes: []string{"Text:\n" + args.Text}},
		Effects: []tool.Effect{{Kind: tool.WriteClipboard, Target: seeClipboard.Target}},
		Run: func(ctx context.Context, _ string) (*tool.Result, error) {
			return &tool.Result{Summary: "Put " + what}, ts.desktop.WriteClipboard(ctx, args.Text)
		},
	}, err
}
