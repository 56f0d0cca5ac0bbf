package tool

import (
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the known name that a mistyped one most likely meant, or ""
// if none is known.
func Nearest(typed string, known []string) string {
	const longestName = 64
	typed = strings.ToLower(typed[:min(len(typed), longestName)])
	var nearest string
	best := -1.0
	for _, name := range known {
		score := levenshtein.Similarity(typed, name, nil)
		if strings.Contains(typed, name) || strings.Contains(name, typed) {
			score++ // "file_path" means "path", however many letters differ
		}
		if score > best {
			nearest, best = name, score
		}
	}
	return nearest
}
