package walk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
)

const maxExamples = 4

// Tally counts paths and keeps the shallowest few, whatever order they come in.
type Tally struct {
	Count    int
	Examples []string

	mu sync.Mutex
}

// Add may be called from several goroutines.
func (t *Tally) Add(rel string) {
	depth := func(rel string) int { return strings.Count(strings.TrimSuffix(rel, "/"), "/") }
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Count++
	at, _ := slices.BinarySearchFunc(t.Examples, rel, func(a, b string) int {
		return cmp.Or(depth(a)-depth(b), strings.Compare(a, b))
	})
	if at < maxExamples {
		t.Examples = slices.Insert(t.Examples, at, rel)[:min(t.Count, maxExamples)]
	}
}

// String gives the count and examples, or "" for none.
func (t *Tally) String() string {
	if t.Count == 0 {
		return ""
	}
	examples := strings.Join(t.Examples, ", ")
	if t.Count > len(t.Examples) {
		examples += ", ..."
	}
	return fmt.Sprintf("%d (%s)", t.Count, examples)
}

// Compare orders slash paths as a depth-first walk of sorted folders would.
func Compare(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return len(a) - len(b)
}
