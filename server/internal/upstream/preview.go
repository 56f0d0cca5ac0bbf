package upstream

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
)

// shownArguments are a pop-up's notes: each argument in full, and text in its own lines.
func shownArguments(args json.RawMessage) (notes []string) {
	value, _ := tool.ParseJSON(args)
	members, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		label := strings.Trim(string(control.Encode(name)), `"`)
		if text, ok := members[name].(string); ok && strings.Contains(text, "\n") {
			notes = append(notes, label+":")
			for line := range strings.SplitSeq(text, "\n") {
				notes = append(notes, "  │ "+line)
			}
		} else {
			notes = append(notes, label+": "+string(control.Encode(members[name])))
		}
	}
	if notes == nil {
		return []string{"It has no arguments."}
	}
	return notes
}
