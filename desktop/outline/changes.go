package outline

import (
	"fmt"

	"deskhand/desktop/system"
)

// maxGone is how many controls that have gone are named. More are counted.
const maxGone = 5

// Changes lists what differs from an earlier reading of the window: "+" is
// new, "~" has another value or state, and "-" has gone.
func (o Outline) Changes(earlier *system.Element) []string {
	before := map[Target]*system.Element{}
	for element := range earlier.All() {
		if element != earlier && useful(element) {
			before[targetOf(o.Window, element)] = element
		}
	}
	var lines []string
	for element := range o.Root.All() {
		if element == o.Root || !useful(element) {
			continue
		}
		target := targetOf(o.Window, element)
		was, known := before[target]
		switch {
		case !known:
			lines = append(lines, "+ "+o.Line(element))
		case differs(was, element):
			lines = append(lines, "~ "+o.Line(element))
		}
		delete(before, target)
	}
	if len(before) > maxGone {
		return append(lines, fmt.Sprintf("- %d controls", len(before)))
	}
	for element := range earlier.All() {
		if before[targetOf(o.Window, element)] == element {
			lines = append(lines, "- "+Label(element))
		}
	}
	return lines
}

// differs reports whether a control has another value or state. Merely losing the focus does not count.
func differs(was, now *system.Element) bool {
	sameState := was.State == now.State || was.State == now.State|system.Focused
	return was.Value != now.Value || !sameState
}
