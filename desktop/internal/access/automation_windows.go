package access

import (
	"errors"
	"fmt"
	"image"
	"math"
	"strconv"
	"unsafe"

	"github.com/go-ole/go-ole"
	"github.com/lxn/win"

	"deskhand/desktop/internal/com"
	"deskhand/desktop/system"
)

// cachedProperties are fetched for all of a control's children in one call. Values are
// not among them, since a password's must not be asked for.
var cachedProperties = []uintptr{
	propertyRuntimeID, propertyBounds, propertyControlType, propertyName, propertyFocused, propertyEnabled,
	propertyAutomationID, propertyPassword, propertyOffscreen, propertyReadOnly, propertyExpansion,
	propertySelected, propertyToggle,
	hasExpandCollapse, hasInvoke, hasRangeValue, hasSelectionItem, hasText, hasToggle, hasValue,
}

// automation is one reading through UI Automation.
type automation struct {
	scope   *com.Scope
	request *com.Object
	// foundPatterns says that some control can be operated.
	foundPatterns bool
}

// automated is an IUIAutomationElement.
type automated struct {
	*automation
	object *com.Object
}

func createAutomation(scope *com.Scope) (*com.Object, error) {
	client, err := scope.Create(classAutomation8, idAutomation2)
	if err != nil {
		return scope.Create(classAutomation, idAutomation)
	}
	for _, slot := range []int{putConnectionTimeout, putTransactionTimeout} {
		_ = client.Call(slot, uintptr(system.AnswerWithin.Milliseconds())) // the thread has its own limit too
	}
	return client, nil
}

func (r Reader) openAutomation(scope *com.Scope, window win.HWND) (root automated, err error) {
	create := r.automation
	if create == nil {
		create = createAutomation
	}
	client, err := create(scope)
	if err != nil {
		return root, err
	}
	root.automation = &automation{scope: scope}
	if root.request, err = scope.Get(client, createCacheRequest); err != nil {
		return root, err
	}
	err = root.request.Call(putTreeScope, scopeElement|scopeChildren)
	for _, property := range cachedProperties {
		err = errors.Join(err, root.request.Call(addProperty, property))
	}
	if err == nil {
		root.object, err = scope.Get(client, elementFromHandle, uintptr(window))
	}
	if err == nil && root.object == nil {
		err = errors.New("the window has no automation element")
	}
	return root, err
}

// property passes a value to read, and is empty if there is none.
func property[T any](a automated, slot int, id uintptr, read func(*ole.VARIANT) T) (none T) {
	var value ole.VARIANT
	if a.object.Call(slot, id, uintptr(unsafe.Pointer(&value))) != nil {
		return none
	}
	defer value.Clear() //nolint:errcheck // it only frees
	return read(&value)
}

func asText(v *ole.VARIANT) string { return v.ToString() }

func asNumber(v *ole.VARIANT) uint32 {
	if v.VT != ole.VT_I4 {
		return math.MaxUint32
	}
	return uint32(v.Val)
}

func (a automated) is(id uintptr) bool {
	return property(a, getCachedPropertyValue, id, func(v *ole.VARIANT) bool {
		return v.VT == ole.VT_BOOL && int16(v.Val) != 0
	})
}

func (a automated) number(id uintptr) uint32 {
	return property(a, getCachedPropertyValue, id, asNumber)
}

func (a automated) children(parent *system.Element) []foundNode {
	switch parent.Role {
	case system.RoleCheckBox, system.RoleRadio, system.RoleTextBox, system.RoleImage, system.RoleSlider,
		system.RoleProgressBar:
		return nil // these have no children of interest, which saves a call
	}
	updated, err := a.scope.Get(a.object, buildUpdatedCache, uintptr(unsafe.Pointer(a.request)))
	parent.Partial = errors.Is(err, errTimedOut)
	if err != nil || updated == nil {
		return nil
	}
	list, err := a.scope.Get(updated, getCachedChildren)
	if err != nil || list == nil {
		return nil
	}
	var count int32
	if err := list.Call(arrayLength, uintptr(unsafe.Pointer(&count))); err != nil {
		return nil
	}
	var children []foundNode
	for index := range count {
		object, err := a.scope.Get(list, arrayElement, uintptr(index))
		child := automated{a.automation, object}
		if err != nil || object == nil || child.is(propertyOffscreen) {
			continue
		}
		parent.Partial = len(children) == system.MaxChildren
		if parent.Partial {
			break
		}
		children = append(children, foundNode{child.describe(fmt.Sprint(parent.Key, "/", index)), child})
	}
	return children
}

const errTimedOut = com.Error(0x80131505) // UIA_E_TIMEOUT

// describe reads a control. If it has no id of its own, its key is made from place.
func (a automated) describe(place string) *system.Element {
	e := &system.Element{
		Key:          "at " + place,
		Role:         controlTypes.Of(a.number(propertyControlType)),
		State:        a.state(),
		Name:         property(a, getCachedPropertyValue, propertyName, asText),
		AutomationID: property(a, getCachedPropertyValue, propertyAutomationID, asText),
	}
	id := property(a, getCachedPropertyValue, propertyRuntimeID, func(v *ole.VARIANT) []int32 {
		return com.Numbers[int32](v, ole.VT_I4)
	})
	if len(id) > 0 {
		e.Key = fmt.Sprint(id)
	}
	box := property(a, getCachedPropertyValue, propertyBounds, func(v *ole.VARIANT) []float64 {
		return com.Numbers[float64](v, ole.VT_R8)
	})
	if len(box) == 4 {
		e.Bounds = image.Rect(int(box[0]), int(box[1]), int(box[0]+box[2]), int(box[1]+box[3]))
	}
	hasPattern := a.is(hasInvoke) || a.is(hasToggle) || a.is(hasSelectionItem) || a.is(hasExpandCollapse) ||
		a.is(hasValue) || a.is(hasText)
	a.foundPatterns = a.foundPatterns || hasPattern && e.Role != system.RoleOrnament
	if e.Role == system.RoleGroup && a.is(hasInvoke) {
		e.Role = system.RoleButton
	}
	if e.Role.HasValue() && !e.State.Has(system.Password) {
		e.Value = a.value()
	}
	return e
}

func (a automated) state() system.State {
	const on, indeterminate, collapsed, leaf = 1, 2, 0, 3
	toggle := a.number(propertyToggle)
	expansion := a.number(propertyExpansion)
	toggles := a.is(hasToggle)
	expands := a.is(hasExpandCollapse) && expansion < leaf
	selected := a.is(hasSelectionItem) && a.is(propertySelected)
	radio := controlTypes.Of(a.number(propertyControlType)) == system.RoleRadio
	return system.Focused.If(a.is(propertyFocused)) |
		system.Disabled.If(!a.is(propertyEnabled)) |
		system.Checked.If(toggles && toggle == on || selected && radio) |
		system.Mixed.If(toggles && toggle == indeterminate) |
		system.Selected.If(selected && !radio) |
		system.Expanded.If(expands && expansion != collapsed) |
		system.Collapsed.If(expands && expansion == collapsed) |
		system.ReadOnly.If(a.is(hasValue) && a.is(propertyReadOnly)) |
		system.Password.If(a.is(propertyPassword))
}

func (a automated) value() string {
	// Text comes first, since it alone can be asked for a part.
	if text, ok := a.documentText(); ok {
		return text
	}
	if a.is(hasRangeValue) {
		return property(a, getCurrentPropertyValue, propertyRangeValue, func(v *ole.VARIANT) string {
			return strconv.FormatFloat(math.Float64frombits(uint64(v.Val)), 'g', 6, 64)
		})
	}
	if a.is(hasValue) {
		return fmt.Sprintf("%.*s", system.MaxValue, property(a, getCurrentPropertyValue, propertyValue, asText))
	}
	return ""
}

// documentText reads the start of a control's text through its Text pattern.
func (a automated) documentText() (string, bool) {
	if !a.is(hasText) {
		return "", false
	}
	pattern, err := a.pattern(patternText, idText)
	if err != nil {
		return "", false
	}
	whole, err := a.scope.Get(pattern, documentRange)
	if err != nil || whole == nil {
		return "", false
	}
	var text *uint16
	if err := whole.Call(rangeText, system.MaxValue, uintptr(unsafe.Pointer(&text))); err != nil {
		return "", false
	}
	return com.TakeString(text), true
}
