// Package patch reads and applies diffs as git, diff and language models write them.
package patch

import (
	"fmt"
	"io/fs"
	"strings"

	"deskhand/server/fault"
)

// File is what a patch does to one file.
type File struct {
	OldPath string      // empty for a new file
	NewPath string      // empty for a deleted file
	Copy    bool        // OldPath stays, though NewPath differs
	Mode    fs.FileMode // 0o644 or 0o755 if the patch sets one

	hunks []hunk
	blob  string // the start of git's name for the old content
}

// HasHunks reports whether the patch says anything about the file's content.
func (f *File) HasHunks() bool { return len(f.hunks) > 0 }

// StartsFromNothing reports whether the patch could be meant for a file that
// does not exist, though its header does not say so.
func (f *File) StartsFromNothing() bool {
	return f.OldPath == f.NewPath && len(f.hunks) == 1 && f.hunks[0].oldStart == 0 && len(f.hunks[0].side('-')) == 0
}

type hunk struct {
	line     int      // in the patch, for messages
	oldStart int      // as the header states it; -1 if it does not
	anchors  []string // lines that come before the hunk, in order
	appends  bool     // with no context, it goes to the end of the file
	atEnd    bool     // it ends with the file's last line
	lines    []hunkLine
}

type hunkLine struct {
	kind      byte // ' ', '-' or '+'
	text      string
	noNewline bool
}

// side gives the hunk's lines before ('-') or after ('+') the change.
func (h *hunk) side(kind byte) (lines []hunkLine) {
	for _, line := range h.lines {
		if line.kind == ' ' || line.kind == kind {
			lines = append(lines, line)
		}
	}
	return lines
}

// Parse reads a patch. Text around it, such as a Markdown fence or a commit
// message, is skipped.
func Parse(text string) ([]*File, error) {
	r := newReader(text)
	var files []*File
	for r.more() {
		var file *File
		var err error
		switch line := r.peek(0); {
		case isEnvelopeFile(line):
			file, err = r.envelopeFile()
		case r.startsFile(0):
			file, err = r.unifiedFile()
		case strings.HasPrefix(line, "@@"):
			err = r.errorf("this hunk follows no file header").WithHint("Put '--- a/PATH' and '+++ b/PATH' before it.")
		case strings.HasPrefix(line, "Binary files "):
			err = r.binaryError()
		default:
			r.skipLine()
		}
		if err != nil {
			return nil, err
		}
		if file != nil {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return nil, fault.Errorf(fault.InvalidArgument, "the patch names no file").
			WithHint("Send a unified diff: '--- a/PATH', '+++ b/PATH', '@@', then lines that start with a space, " +
				"- or +.")
	}
	return files, nil
}

type reader struct {
	lines     []string
	at        int
	fenced    bool // a Markdown fence is open
	afterDiff bool // a `diff -u` command line came before
}

func newReader(text string) *reader {
	text = strings.TrimPrefix(text, "\uFEFF")
	// If even the headers end in CRLF, one CR on each line is the patch's own.
	if strings.Count(text, "\r\n") == strings.Count(text, "\n") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return &reader{lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
}

func (r *reader) more() bool { return r.at < len(r.lines) }

func (r *reader) peek(ahead int) string {
	if r.at+ahead >= len(r.lines) {
		return ""
	}
	return strings.TrimSuffix(r.lines[r.at+ahead], "\r")
}

// skipLine passes over a line that is no part of the patch.
func (r *reader) skipLine() {
	line := r.peek(0)
	if isFence(line) {
		r.fenced = !r.fenced
	}
	r.afterDiff = r.afterDiff || strings.HasPrefix(line, "diff -")
	r.at++
}

func isFence(line string) bool {
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}

func (r *reader) errorf(format string, args ...any) *fault.Error {
	line := min(r.at+1, len(r.lines))
	return fault.Errorf(fault.InvalidArgument, "line %d of the patch: %s", line, fmt.Sprintf(format, args...))
}

func (r *reader) binaryError() error {
	return r.errorf("a change to a binary file cannot be applied").
		WithHint("Leave that file out, and use copy_file for it.")
}
