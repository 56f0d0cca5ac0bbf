package files

import (
	"context"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/text/textfile"
)

type anchorArgs struct {
	Path        string `json:"path" desc:"The file: absolute, or relative to the workspace."`
	StartMarker string `json:"start_marker" desc:"Exact text that occurs once."`
	EndMarker   string `json:"end_marker" desc:"Exact text; its first occurrence after start_marker counts."`
	Replacement string `json:"replacement" desc:"All that is to stand between the markers, line breaks included."`
	fileOptions
}

var replaceBetweenAnchors = tool.New(tool.Spec{
	Name: "replace_between_anchors",
	Risk: control.Write,
	Description: "Replace everything between two markers in a file, and keep the markers. " +
		"Use it for a long block or a generated section, so that the old text need not be repeated.",
	Keywords: "edit block section region range begin end",
	Uses: "rewrite, regenerate or update the section, block, part or region between two markers, headings, tags " +
		"or comments; from begin to end, start and stop delimiters",
}, func(_ context.Context, call tool.Call, args anchorArgs) (*tool.Plan, error) {
	if args.StartMarker == "" || args.EndMarker == "" {
		return nil, fault.Errorf(fault.InvalidArgument, "start_marker and end_marker must not be empty")
	}
	d, err := openText(call, args.Path, args.Encoding, args.ExpectedSHA256)
	if err == nil {
		err = args.applyTo(d)
	}
	if err != nil {
		return nil, err
	}
	what := "the text between the markers in " + d.path
	return planOne(d, args.editOptions, "Replace "+what, &tool.Result{Summary: "Replaced " + what})
})

func (args anchorArgs) applyTo(d *draft) error {
	text := d.after.Text
	start := spelledAs(d.after, args.StartMarker)
	end := spelledAs(d.after, args.EndMarker)
	allowed := 1
	if strings.Contains(end, start) {
		allowed = 2 // as with the --- round front matter
	}
	before, rest, found := strings.Cut(text, start)
	inner, _, closed := strings.Cut(rest, end)
	count := strings.Count(text, start)
	switch {
	case !found:
		return fault.Errorf(fault.NoMatch, "start_marker does not occur in %s", d.path).
			WithHint("%s", textfile.Nearest(text, start))
	case count > allowed:
		return fault.Errorf(fault.Ambiguous, "start_marker occurs %d times in %s: at %s",
			count, d.path, occurrences(text, start)).
			WithHint("Make it longer, so that it occurs once.")
	case !closed && strings.Contains(text, end):
		return fault.Errorf(fault.NoMatch, "end_marker does not occur after start_marker in %s", d.path).
			WithHint("start_marker is at %s, and end_marker at %s.", occurrences(text, start), occurrences(text, end))
	case !closed:
		return fault.Errorf(fault.NoMatch, "end_marker does not occur in %s", d.path).
			WithHint("%s", textfile.Nearest(text, end))
	}
	from := len(before) + len(start)
	return d.edit(textfile.Edit{Start: from, End: from + len(inner), New: d.after.Normalize(args.Replacement)})
}
