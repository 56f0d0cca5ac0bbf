package syntax

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"
)

func checkJSON(_, text string) *Problem {
	// The parser wants a line comment to end in a newline, even the last.
	_, err := hujson.Parse([]byte(text + "\n"))
	if err == nil {
		return nil
	}
	line, column := 1, 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return problemAt(text, min(line, 1+strings.Count(text, "\n")), column-1, err.Error())
}

// lostStrictness notes the first comment or trailing comma in a file such as
// package.json, whose readers may accept neither.
func lostStrictness(path, before, after string) *Problem {
	err := json.Unmarshal([]byte(after), new(json.RawMessage))
	syntaxErr, ok := errors.AsType[*json.SyntaxError](err)
	if !ok || strings.EqualFold(filepath.Ext(path), ".jsonc") || !json.Valid([]byte(before)) {
		return nil
	}
	const message = "the file was strict JSON and now has a comment or a trailing comma"
	problem := problemAtOffset(after, int(syntaxErr.Offset)-1, message)
	problem.Doubtful = true
	return problem
}
