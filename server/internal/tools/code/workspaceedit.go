package code

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/lsp"
	"deskhand/server/internal/host/code/outline"
	"deskhand/server/internal/host/code/syntax"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/text/textfile"
)

// rewrite is a file on its way through a server's edits.
type rewrite struct {
	path     string
	state    fschange.State
	before   string
	content  []byte
	document *textfile.Document
	edits    int
}

// rewrites turns what a server wants into new contents, all or none. check, if
// set, vets each edit against the text that it replaces.
func (q *question) rewrites(
	edit lsp.WorkspaceEdit,
	check func(old, replacement string) bool,
) (files []*rewrite, err error) {
	for _, step := range edit.Steps() {
		if step.Kind != "" && step.Kind != "create" {
			return nil, fault.Errorf(fault.Unavailable, "%s would %s a file, which only move_file and delete_file do",
				q.Name(), step.Kind)
		}
		path := q.Visible(step.URI + step.Document.URI)
		if path == "" {
			return nil, fault.Errorf(fault.Denied, "the change reaches a file that is outside the workspace or that "+
				"you may not read, so none of it was made")
		}
		if len(files) == 0 || files[len(files)-1].path != path {
			file, err := q.load(path, step.Kind == "create")
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
		if err := files[len(files)-1].apply(step.Edits, check); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(files, func(f *rewrite) bool {
		return f.state.Kind == fschange.File && f.before == f.document.Text
	}), nil
}

func (q *question) load(path string, creates bool) (f *rewrite, err error) {
	if _, err := q.call.Path(path, tool.Edit); err != nil {
		return nil, err
	}
	f = &rewrite{path: path}
	if f.content, f.state, err = fschange.Read(path, outline.MaxBytes); err != nil {
		return nil, err
	} else if f.state.Kind != fschange.File && (!creates || f.state.Kind != fschange.Absent) {
		return nil, fault.Errorf(fault.StaleFile, "%s would edit %s, which is not a file", q.Name(), path).
			WithHint("Repeat the call.")
	}
	if f.document, err = textfile.Parse(f.content, ""); err != nil {
		return nil, fault.Errorf(fault.InvalidArgument, "%s would edit %s, which is not text", q.Name(), path)
	}
	f.before = f.document.Text
	plain := f.document.IsUTF8() && !f.document.BOM
	if q.Differs(path, f.state.SHA256, plain) {
		if _, err := q.Open(path); err != nil {
			return nil, err
		}
		q.askAgain = true
	}
	return f, nil
}

func (f *rewrite) apply(given []lsp.TextEdit, check func(old, replacement string) bool) (err error) {
	text := f.document.Text
	lines := outline.LinesOf(f.document.Text)
	var edits []textfile.Edit
	for _, edit := range given {
		edits = append(edits, textfile.Edit{
			Start: edit.Range.Start.Offset(text, lines),
			End:   edit.Range.End.Offset(text, lines),
			New:   f.document.Normalize(edit.NewText),
		})
	}
	slices.SortStableFunc(edits, func(a, b textfile.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	// Projects that share a file each report its edits.
	edits = slices.CompactFunc(edits, func(a, b textfile.Edit) bool { return a == b && a.End > a.Start })
	at := strings.IndexAny(text, extraLineBreaks(f.path))
	if at >= 0 && len(edits) > 0 && at < edits[len(edits)-1].End {
		return fault.Errorf(fault.Conflict, "line %d of %s holds a lone carriage return or a Unicode line separator, "+
			"so the language server's edits would be misplaced; none was made", lines.Number(at), f.path).
			WithHint("Remove that character, or write it as an escape.")
	}
	end := 0
	for _, edit := range edits {
		fits := end <= edit.Start && edit.Start <= edit.End
		if fits && check != nil {
			fits = check(text[edit.Start:edit.End], edit.New)
		}
		if !fits {
			return fault.Errorf(fault.Conflict,
				"the language server's edits do not fit %s at line %d, so none was made",
				f.path, lines.Number(edit.Start)).
				WithHint("The file may have been changing. Repeat the call.")
		}
		end = edit.End
	}
	f.content, err = f.document.Apply(edits)
	if err != nil {
		return err
	}
	f.edits += len(edits)
	f.document = f.document.Reparse(f.content)
	return nil
}

// extraLineBreaks are the characters at which a file's server starts a line, and Deskhand does not.
func extraLineBreaks(path string) string {
	language := outline.LanguageOf(path)
	switch {
	case language == nil || language.Family == outline.Go:
		return ""
	case language.Family == outline.TypeScript:
		return "\r\u2028\u2029"
	}
	return "\r"
}

// change asks the server for an edit, and asks again if the server had an outdated text of a file.
func (q *question) change(
	ask func() (lsp.WorkspaceEdit, error),
	check func(old, replacement string) bool,
) ([]*rewrite, error) {
	for range 10 {
		edit, err := ask()
		if err != nil {
			return nil, err
		}
		q.askAgain = false
		files, err := q.rewrites(edit, check)
		if !q.askAgain {
			return files, err
		}
	}
	return nil, fault.Errorf(fault.StaleFile, "the files kept changing under the language server").
		WithHint("Repeat the call.")
}

type rewritten struct {
	Files int `json:"files"`
	Edits int `json:"edits"`
}

// planRewrites plans to write all the files as one change.
func planRewrites(files []*rewrite, summary string, result *tool.Result) (*tool.Plan, error) {
	var set fschange.Set
	var diff strings.Builder
	data := rewritten{Files: len(files)}
	for _, f := range files {
		if err := set.Write(f.path, f.state, f.content, 0); err != nil {
			return nil, err
		}
		diff.WriteString(textfile.Diff(f.path, f.path, f.before, f.document.Text))
		problem := syntax.Compare(f.path, f.before, f.document.Text)
		if problem != nil && !problem.Doubtful {
			return nil, fault.Errorf(fault.InvalidArgument, "the change would break %s: %s", f.path, problem).
				WithHint("Nothing was written.")
		}
		data.Edits += f.edits
	}
	result.Data = data
	if result.Text == nil {
		result.Text = []string{textfile.ShortDiff(diff.String())}
	}
	summary = fmt.Sprintf("%s in %s", summary, tool.Counted(len(files), "file", "files"))
	return &tool.Plan{
		Summary: summary,
		Preview: control.Preview{Diff: diff.String()},
		Changes: set.Changes(),
		Run:     tool.Reply(result),
	}, nil
}
