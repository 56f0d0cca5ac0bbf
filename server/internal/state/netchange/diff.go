package netchange

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/text/textfile"
	"deskhand/server/internal/state/undo"
)

// A diff is for someone to read, so it takes in only so much.
const (
	maxDiffedFileBytes = 1 << 20
	maxDiffedBytes     = 8 << 20
	maxDiffedFiles     = 200
)

// Reader says whether someone may see a file that held some contents. A nil one may see all.
type Reader func(file File, contents ...[]byte) bool

// Diff is unified, and in UTF-8 whatever the files' encodings. Its notes say what it leaves out.
func Diff(ctx context.Context, images *undo.Store, files []File, mayRead Reader) (diff control.Diff) {
	var text strings.Builder
	var takenFiles, takenBytes int
	for i, file := range files {
		if takenFiles == maxDiffedFiles || takenBytes > maxDiffedBytes {
			diff.Notes = append(diff.Notes,
				fmt.Sprintf("The diff leaves out the last %d of %d files.", len(files)-i, len(files)))
			break
		}
		before, after, err := file.contents(ctx, images, maxDiffedFileBytes)
		if mayRead != nil && !mayRead(file, before, after) {
			diff.Withheld++
			continue
		}
		var hunks string
		if err == nil {
			hunks, err = file.diff(before, after)
		}
		if err != nil {
			diff.Notes = append(diff.Notes, fmt.Sprintf("No diff of %s: %v.", file.Path, err))
		}
		if hunks != "" {
			takenFiles++
			takenBytes += len(before) + len(after)
			text.WriteString(hunks)
		}
	}
	diff.Text = text.String()
	return diff
}

func (f File) diff(before, after []byte) (string, error) {
	old, oldErr := textfile.Parse(before, "")
	now, nowErr := textfile.Parse(after, "")
	if oldErr != nil || nowErr != nil {
		return "", errors.New("it is not text")
	}
	if old.Text == now.Text && !bytes.Equal(before, after) {
		return "", errors.New("only its line endings or its encoding changed")
	}
	oldLabel, newLabel := cmp.Or(f.From, f.Path), f.Path
	if f.Before.Kind == fschange.Absent {
		oldLabel = "/dev/null"
	}
	if f.After.Kind == fschange.Absent {
		newLabel = "/dev/null"
	}
	return textfile.Diff(oldLabel, newLabel, old.Text, now.Text), nil
}
