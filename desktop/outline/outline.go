package outline

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"deskhand/desktop/system"
)

// The most characters that are shown of a name, and of a value.
const (
	nameLength  = 200
	valueLength = 500
)

// Outline is one reading of a window.
type Outline struct {
	Window uint64
	Root   *system.Element
	Refs   *Refs
}

// useful leaves out containers that say nothing, and text that repeats its control's name.
func useful(element *system.Element) bool {
	switch element.Role {
	case system.RoleGroup, system.RoleImage, system.RoleCell, system.RoleText:
		said := strings.TrimSpace(element.Name) != "" && (element.Parent == nil || element.Name != element.Parent.Name)
		return said || element.Value != "" || element.State.Has(system.Focused)
	}
	return true
}

// Line describes one control: its role, name, ref, states and value.
func (o Outline) Line(element *system.Element) string { return o.line(element, valueLength) }

func (o Outline) line(element *system.Element, valueLength int) string {
	line := Label(element)
	if element != o.Root && element.Role != system.RoleText {
		line += " [" + o.Refs.name(targetOf(o.Window, element)) + "]"
	}
	if element.AutomationID != "" {
		line += " id=" + quote(element.AutomationID, nameLength)
	}
	line += states(element)
	if element.Value != "" {
		line += " = " + quote(element.Value, valueLength)
	}
	if element.Partial {
		line += " …"
	}
	return line
}

func states(element *system.Element) (words string) {
	for bit, name := range system.StateNames {
		if element.State.Has(1 << bit) {
			words += " " + name
		}
	}
	return words
}

// Label is a control's role and name.
func Label(element *system.Element) string {
	if element.Name == "" {
		return string(element.Role)
	}
	return string(element.Role) + " " + quote(strings.TrimSpace(element.Name), nameLength)
}

// quote keeps an app's text on one line, where it cannot pass for another control.
func quote(text string, length int) string {
	characters := []rune(text)
	if len(characters) <= length {
		return fmt.Sprintf("%q", string(characters))
	}
	return fmt.Sprintf("%q+%d", string(characters[:length]), len(characters)-length)
}

// Text is the outline from an element down, a control a line. Below the
// window, the first control's value is given whole.
func (o Outline) Text(from *system.Element) string {
	var text strings.Builder
	text.WriteString(o.line(from, system.MaxValue) + "\n")
	o.write(&text, from, 1, useful)
	return text.String()
}

func (o Outline) write(text *strings.Builder, parent *system.Element, depth int, shown func(*system.Element) bool) {
	for _, element := range parent.Children {
		if !shown(element) {
			o.write(text, element, depth, shown)
			continue
		}
		text.WriteString(strings.Repeat(" ", depth) + o.Line(element) + "\n")
		o.write(text, element, depth+1, shown)
	}
}

// Search is the outline of the controls whose role, name, id, state or value holds
// every word of a query, with their count.
func (o Outline) Search(from *system.Element, query string) (string, int) {
	words := strings.Fields(strings.ToLower(query))
	kept, matches := map[*system.Element]bool{}, 0
	for element := range from.All() {
		parts := []string{string(element.Role), element.Name, element.AutomationID, element.Value, states(element)}
		text := strings.ToLower(strings.Join(parts, " "))
		isMissing := func(word string) bool { return !strings.Contains(text, word) }
		if !useful(element) || slices.ContainsFunc(words, isMissing) {
			continue
		}
		matches++
		for outer := element; outer != nil && !kept[outer]; outer = outer.Parent {
			kept[outer] = true
		}
	}
	var text strings.Builder
	text.WriteString(o.Line(from) + "\n")
	o.write(&text, from, 1, func(element *system.Element) bool { return kept[element] && useful(element) })
	return text.String(), matches
}

// Partial reports whether the budgets left anything out.
func (o Outline) Partial() bool {
	return slices.ContainsFunc(slices.Collect(o.Root.All()), func(element *system.Element) bool {
		return element.Partial
	})
}

// At is the innermost named control at a point, or nil.
func (o Outline) At(point image.Point) *system.Element {
	var found *system.Element
	for element := range o.Root.All() {
		// What comes later lies on top, except that a menu lies over everything.
		overMenu := found != nil && found.Role == system.RoleMenuItem && element.Role != system.RoleMenuItem
		isControl := element != o.Root && element.Role != system.RoleGroup && useful(element)
		if isControl && point.In(element.Bounds) && !overMenu {
			found = element
		}
	}
	return found
}
