// Package outline turns a window's controls into a few lines of text, gives
// them short refs, and finds them again.
package outline

import (
	"maps"
	"strconv"
	"strings"
	"sync"

	"deskhand/desktop/system"
)

// maxRefs bounds what is remembered for one client.
const maxRefs = 20_000

// Target is what a ref stands for. A control that is renamed counts as another
// one, since lists reuse a row for other content.
type Target struct {
	Window uint64
	Key    string
	Role   system.Role
	Name   string
}

func targetOf(window uint64, element *system.Element) Target {
	return Target{Window: window, Key: element.Key, Role: element.Role, Name: element.Name}
}

// Refs are one client's. A control keeps its ref from one outline to the next,
// and no ref is given twice. The zero value is ready, and safe for concurrent use.
type Refs struct {
	mu      sync.Mutex
	last    int
	numbers map[Target]int
	targets map[int]Target
}

func (r *Refs) name(target Target) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.numbers == nil {
		r.numbers, r.targets = map[Target]int{}, map[int]Target{}
	}
	number, known := r.numbers[target]
	if !known {
		if len(r.numbers) >= maxRefs {
			oldest := r.last - maxRefs/2
			maps.DeleteFunc(r.numbers, func(_ Target, number int) bool { return number <= oldest })
			maps.DeleteFunc(r.targets, func(number int, _ Target) bool { return number <= oldest })
		}
		r.last++
		number = r.last
		r.numbers[target], r.targets[number] = number, target
	}
	return "e" + strconv.Itoa(number)
}

// Lookup finds what a ref was given for.
func (r *Refs) Lookup(ref string) (Target, bool) {
	number, _ := strconv.Atoi(strings.TrimPrefix(strings.Trim(ref, "[] "), "e")) // 0 is no ref
	r.mu.Lock()
	defer r.mu.Unlock()
	target, known := r.targets[number]
	return target, known
}
