//go:build linux

package atspi

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"deskhand/desktop/system"
	"deskhand/server/fault"
)

// parallel is how many elements are read at once, which hides the round trips.
const parallel = 8

// Read implements system.Accessibility.
func (r *Reader) Read(ctx context.Context, window system.Window) (*system.Element, error) {
	ctx, cancel := context.WithTimeout(ctx, system.ReadWithin+system.AnswerWithin)
	defer cancel()
	b, err := r.bus(ctx)
	if err != nil {
		return nil, err
	}
	root, err := b.frameOf(window)
	if err != nil {
		return nil, err
	}
	system.Grow(ctx, root, parallel, b.children)
	toScreen(root, window)
	return root, nil
}

// frameOf finds a window among its process's by title and place, since the bus does not know X's ids.
func (b bus) frameOf(window system.Window) (*system.Element, error) {
	frames, err := b.frames(window)
	if err != nil {
		return nil, err
	}
	var best *system.Element
	bestScore := 0.0
	for _, frame := range b.describeAll(frames) {
		score := likeness(scaled(frame.Bounds, scaleOf(frame, window)), window.Bounds)
		if frame.Name == window.Title && !window.Popup {
			score++
		}
		if score > max(bestScore, 0.5) {
			best, bestScore = frame, score
		}
	}
	if best == nil {
		return nil, fault.Errorf(fault.Unavailable, "%s does not show the controls of this window to accessibility",
			window.App.Name()).
			WithHint("Use desktop_screenshot and the mouse. Qt, Chromium and Firefox show theirs if launch_app " +
				"starts them.")
	}
	best.Role = system.RoleWindow
	return best, nil
}

// likeness is 1 for the same rectangle and 0 for two that lie apart.
func likeness(a, b image.Rectangle) float64 {
	area := func(r image.Rectangle) float64 { return float64(r.Dx()) * float64(r.Dy()) }
	return area(a.Intersect(b)) / max(area(a.Union(b)), 1)
}

// scaleOf is how many pixels make one of a toolkit's own units, such as 2 at 200%.
func scaleOf(frame *system.Element, window system.Window) int {
	return max(1, int(math.Round(float64(window.Bounds.Dx())/float64(max(frame.Bounds.Dx(), 1)))))
}

func scaled(r image.Rectangle, by int) image.Rectangle {
	return image.Rectangle{Min: r.Min.Mul(by), Max: r.Max.Mul(by)}
}

// toScreen turns bounds into pixels, or drops them where they cannot be trusted.
func toScreen(root *system.Element, window system.Window) {
	scale := scaleOf(root, window)
	trusted := likeness(scaled(root.Bounds, scale), window.Bounds) > 0.5
	// GTK 4 says that everything lies at the origin.
	placed := slices.ContainsFunc(slices.Collect(root.All()), func(e *system.Element) bool {
		return e.Bounds.Min != image.Point{}
	})
	for element := range root.All() {
		element.Bounds = scaled(element.Bounds, scale)
		if !trusted || !placed {
			element.Bounds = image.Rectangle{}
		}
	}
}

func (b bus) children(parent *system.Element) []*system.Element {
	o := objectOf(parent.Key)
	count := int(getProperty[int32](b, o, "Accessible.ChildCount"))
	if count <= 0 {
		return nil
	}
	if count <= system.MaxChildren {
		children, _ := callMethod[[]object](b, o, "Accessible.GetChildren") // it may have gone
		return b.describeAll(children)
	}
	parent.Partial = true
	first := b.firstInView(parent)
	var children []object
	for index := first; index < min(first+system.MaxChildren, count); index++ {
		child, err := callMethod[object](b, o, "Accessible.GetChildAtIndex", int32(index))
		if err != nil {
			break
		}
		children = append(children, child)
	}
	return b.describeAll(children)
}

// firstInView is the index of a child near the top of what a long list shows.
func (b bus) firstInView(list *system.Element) int {
	const belowHeader, earlier = 48, 20
	at := list.Bounds.Min.Add(image.Pt(8, belowHeader))
	x := int32(at.X)
	y := int32(at.Y)
	child, err := callMethod[object](b, objectOf(list.Key), "Component.GetAccessibleAtPoint", x, y, uint32(0))
	if err != nil {
		return 0
	}
	index, _ := callMethod[int32](b, child, "Accessible.GetIndexInParent") // after an error, start at the top
	return max(0, int(index)-earlier)
}

// describeAll leaves out what is not on screen, and what has gone meanwhile.
func (b bus) describeAll(objects []object) []*system.Element {
	elements := make([]*system.Element, len(objects))
	var readers sync.WaitGroup
	for first := range min(parallel, len(objects)) {
		readers.Go(func() {
			for i := first; i < len(objects); i += parallel {
				elements[i] = b.describe(objects[i])
			}
		})
	}
	readers.Wait()
	return slices.DeleteFunc(elements, func(element *system.Element) bool { return element == nil })
}

func (b bus) states(o object) uint64 {
	words, err := callMethod[[]uint32](b, o, "Accessible.GetState")
	if err != nil || len(words) < 2 {
		return 0
	}
	return uint64(words[0]) | uint64(words[1])<<32
}

func (b bus) describe(o object) *system.Element {
	states := b.states(o)
	if states&stateShowing == 0 {
		return nil
	}
	role, err := callMethod[uint32](b, o, "Accessible.GetRole")
	if err != nil {
		return nil
	}
	e := &system.Element{Key: o.key(), Role: roles.Of(role), State: stateOf(states, role)}
	if e.Role == system.RoleOrnament {
		return e
	}
	e.Name = getProperty[string](b, o, "Accessible.Name")
	e.Bounds = b.extents(o)
	if e.Role == system.RoleGroup || e.Role == system.RoleWindow {
		return e
	}
	e.AutomationID = getProperty[string](b, o, "Accessible.AccessibleId")
	if !e.State.Has(system.Password) && (e.Role.HasValue() || e.Role == system.RoleText && e.Name == "") {
		e.Value = b.value(o, e.Role)
	}
	if e.Role == system.RoleText || e.Role == system.RoleCell {
		e.Name = cmp.Or(e.Name, e.Value)
		e.Value = ""
	} else if e.Role == system.RoleComboBox && e.Value == "" {
		e.Name, e.Value = "", e.Name // GTK names a combo box after what is chosen
	}
	if e.Name == "" && e.Role != system.RoleCell {
		e.Name = cmp.Or(b.label(o), getProperty[string](b, o, "Accessible.Description"))
	}
	return e
}

func (b bus) offers(o object, name string) bool {
	interfaces, _ := callMethod[[]string](b, o, "Accessible.GetInterfaces") // after an error it offers none
	return slices.Contains(interfaces, prefix+name)
}

func (b bus) value(o object, role system.Role) string {
	if role == system.RoleSlider || role == system.RoleProgressBar {
		return strconv.FormatFloat(getProperty[float64](b, o, "Value.CurrentValue"), 'g', 6, 64)
	}
	if !b.offers(o, "Text") {
		return ""
	}
	length := min(getProperty[int32](b, o, "Text.CharacterCount"), system.MaxValue)
	text, _ := callMethod[string](b, o, "Text.GetText", int32(0), length) // after an error it is empty
	// U+FFFC stands for an embedded child.
	return strings.ReplaceAll(text, "\uFFFC", "")
}

func (b bus) label(o object) string {
	type relation struct {
		Kind    uint32
		Targets []object
	}
	relations, _ := callMethod[[]relation](b, o, "Accessible.GetRelationSet") // after an error it has none
	for _, relation := range relations {
		if relation.Kind == relationLabelledBy && len(relation.Targets) > 0 {
			return getProperty[string](b, relation.Targets[0], "Accessible.Name")
		}
	}
	return ""
}
