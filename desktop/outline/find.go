package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"deskhand/desktop/system"
	"deskhand/server/fault"
)

const maxCandidates = 12

// Locator names a control, by a ref or by what it is.
type Locator struct {
	Ref          string `json:"ref,omitempty" desc:"From ui_snapshot, such as e12."`
	Role         string `json:"role,omitempty" desc:"As ui_snapshot shows it."`
	Name         string `json:"name,omitempty" desc:"The name, or part of it."`
	AutomationID string `json:"automation_id,omitempty"`
}

func (l Locator) String() string {
	if l.Ref != "" {
		return fmt.Sprintf("%.20s", l.Ref)
	}
	text := fmt.Sprintf("%.40s", cmp.Or(l.Role, "control"))
	if l.Name != "" {
		text += " " + quote(l.Name, nameLength)
	}
	if l.AutomationID != "" {
		text += " id=" + quote(l.AutomationID, nameLength)
	}
	return text
}

// Check reports a locator that names nothing.
func (l Locator) Check() error {
	if l == (Locator{}) {
		return fault.Errorf(fault.InvalidArgument, "give ref, or any of role, name and automation_id").
			WithHint("ui_snapshot shows them.")
	}
	return nil
}

func (o Outline) where(matches func(*system.Element) bool) []*system.Element {
	return slices.DeleteFunc(slices.Collect(o.Root.All()), func(element *system.Element) bool {
		return element == o.Root || !useful(element) || !matches(element)
	})
}

// Same finds the control of another reading in this one, or gives nil.
func (o Outline) Same(element *system.Element) *system.Element {
	return o.byTarget(targetOf(o.Window, element))
}

func (o Outline) byTarget(target Target) *system.Element {
	for element := range o.Root.All() {
		if targetOf(o.Window, element) == target {
			return element
		}
	}
	return nil
}

// plain drops what a name has only for show, such as the dots of "Save As…".
func plain(name string) string { return strings.ToLower(strings.Trim(name, " .…:")) }

// Matches lists the controls that a locator fits best. A whole name beats a
// part of one, and a control beats the label that names it.
func (o Outline) Matches(locator Locator) []*system.Element {
	if locator.Ref != "" {
		target, _ := o.Refs.Lookup(locator.Ref)
		return o.where(func(element *system.Element) bool { return targetOf(o.Window, element) == target })
	}
	wholeName := func(name string) bool { return name == locator.Name || locator.Name == "" }
	plainName := func(name string) bool { return plain(name) == plain(locator.Name) }
	partOfName := func(name string) bool {
		return strings.Contains(strings.ToLower(name), strings.ToLower(locator.Name))
	}
	for _, nameFits := range []func(name string) bool{wholeName, plainName, partOfName} {
		found := o.where(func(e *system.Element) bool {
			roleFits := locator.Role == "" || strings.EqualFold(locator.Role, string(e.Role))
			idFits := locator.AutomationID == "" || locator.AutomationID == e.AutomationID
			return roleFits && idFits && nameFits(e.Name)
		})
		controls := slices.DeleteFunc(slices.Clone(found), func(e *system.Element) bool {
			return e.Role == system.RoleText
		})
		if len(controls) > 0 {
			return controls
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// Find gives the one control that a locator fits. Its errors list the candidates.
func (o Outline) Find(locator Locator) (*system.Element, error) {
	found := o.Matches(locator)
	if len(found) == 1 {
		return found[0], nil
	}
	if len(found) > 1 {
		return nil, fault.Errorf(fault.Ambiguous, "%d controls match %s: %s", len(found), locator, o.list(found)).
			WithHint("Give the ref of one.")
	}
	if target, known := o.Refs.Lookup(locator.Ref); known {
		was := Locator{Role: string(target.Role), Name: target.Name}
		return nil, fault.Errorf(fault.NotFound, "the ref %s is stale: the window no longer shows that %s%s",
			locator, was, o.nearest(was)).
			WithHint("Use one of these, or call ui_snapshot again.")
	}
	return nil, fault.Errorf(fault.NoMatch, "the window shows no %s%s", locator, o.nearest(locator)).
		WithHint("A menu shows its items once it is open. ui_wait_for_element waits for a control.")
}

func (o Outline) nearest(locator Locator) string {
	for _, looser := range []Locator{locator, {Name: locator.Name}, {Role: locator.Role}} {
		if found := o.Matches(looser); len(found) > 0 && looser != (Locator{}) {
			return "; the nearest are " + o.list(found)
		}
	}
	if found := o.Matches(Locator{}); len(found) > 0 {
		return "; it has " + o.list(found)
	}
	return ""
}

func (o Outline) list(elements []*system.Element) string {
	var lines []string
	for _, element := range elements[:min(len(elements), maxCandidates)] {
		lines = append(lines, o.line(element, 40))
	}
	if more := len(elements) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "; ")
}
