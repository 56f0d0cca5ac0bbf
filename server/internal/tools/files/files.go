// Package files holds the tools that read, search and change files. Those
// that change them only plan; the gate writes.
package files

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/text/textfile"
)

// maxFileBytes is the most that is held in memory: the largest file that can
// be edited, and the largest whose read gives a hash and a line count.
const maxFileBytes = 32 << 20

// requireFile explains why a state is not that of a regular file.
func requireFile(path string, state fschange.State) error {
	switch state.Kind {
	case fschange.File:
		return nil
	case fschange.Absent:
		return notFound(path)
	case fschange.Dir:
		return fault.Errorf(fault.InvalidArgument, "%s is a folder, not a file", path).
			WithHint("list_directory shows what it holds.")
	default:
		noun := state.Kind.Noun()
		if info, err := os.Lstat(path); err == nil {
			noun = "a " + typeName(info.Mode())
		}
		return fault.Errorf(fault.InvalidArgument, "%s is %s, not a regular file", path, noun)
	}
}

func notFound(path string) error {
	return fault.Errorf(fault.NotFound, "%s does not exist", path).
		WithHint("search_files with search_type name finds a file by a part of its name, such as %q.",
			filepath.Base(path))
}

// explainBinary names the kind of a file that turned out not to be text.
func explainBinary(err error, path string, head []byte, size int64) error {
	if !errors.Is(err, textfile.ErrBinary) {
		return err
	}
	return fault.Errorf(fault.InvalidArgument, "%s is a binary file (%s, %d bytes), not text",
		path, mediaType(head), size).
		WithHint("If it is text after all, pass its encoding, such as utf-8 or utf-16le.")
}

func mediaType(head []byte) string {
	kind, _, _ := strings.Cut(http.DetectContentType(head), ";")
	return kind
}

// formatData tells how a file differs from plain UTF-8 with LF.
type formatData struct {
	Encoding   string `json:"encoding,omitempty"`
	BOM        bool   `json:"bom,omitempty"`
	LineEnding string `json:"line_ending,omitempty"`
}

func describeFormat(format textfile.Format) formatData {
	data := formatData{BOM: format.BOM}
	if !format.IsUTF8() {
		data.Encoding = format.Name
	}
	if format.Mixed {
		data.LineEnding = "mixed"
	} else if format.Ending != textfile.LF {
		data.LineEnding = string(format.Ending)
	}
	return data
}

func guessWarning(path string, format textfile.Format) string {
	if format.IsUTF8() {
		return filepath.Base(path) + " is not UTF-8, and its encoding cannot be guessed. Pass encoding."
	}
	return fmt.Sprintf("%s is not UTF-8; %s is a guess. If the text looks wrong, pass encoding.",
		filepath.Base(path), format.Name)
}
