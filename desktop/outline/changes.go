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
		if was, known := before[target]; !known {
			lines = append(lines, "+ "+o.Line(element))
		} else if was.Value != element.Value ||
			was.State != element.State && was.State != element.State|system.Focused {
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
