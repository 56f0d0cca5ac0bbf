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
	"deskhand/server/fault"
)

// cached are fetched for all of a control's children in one call. Values are
// not among them, since a password's must not be asked for.
var cached = []uintptr{
	propertyRuntimeID, propertyBounds, propertyControlType, propertyName, propertyFocused, propertyEnabled,
	propertyAutomationID,
	propertyPassword, propertyOffscreen, propertyReadOnly, propertyExpansion, propertySelected, propertyToggle,
	hasExpandCollapse, hasInvoke, hasRangeValue, hasSelectionItem, hasText, hasToggle, hasValue,
}

// automation is one reading through UI Automation.
type automation struct {
	scope   *com.Scope
	request *com.Object
	// foundPatterns says that some control can be worked.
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
	for _, property := range cached {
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

func (a automated) children(parent *system.Element) []found {
	switch parent.Role {
	case system.RoleCheckBox, system.RoleRadio, system.RoleTextBox, system.RoleImage, system.RoleSlider,
		system.RoleProgressBar:
		return nil // which saves a call
	}
	updated, err := a.scope.Get(a.object, buildUpdatedCache, uintptr(unsafe.Pointer(a.request)))
	parent.Partial = errors.Is(err, errTimedOut)
	if err != nil || updated == nil {
		return nil
	}
	list, err := a.scope.Get(updated, getCachedChildren)
	var count int32
	if err != nil || list == nil || list.Call(arrayLength, uintptr(unsafe.Pointer(&count))) != nil {
		return nil
	}
	var children []found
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
		children = append(children, found{child.describe(fmt.Sprint(parent.Key, "/", index)), child})
	}
	return children
}

const errTimedOut = com.Error(0x80131505) // UIA_E_TIMEOUT

// describe takes place for a key if the control has no id of its own.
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
	works := a.is(hasInvoke) || a.is(hasToggle) || a.is(hasSelectionItem) || a.is(hasExpandCollapse) ||
		a.is(hasValue) || a.is(hasText)
	a.foundPatterns = a.foundPatterns || works && e.Role != system.RoleOrnament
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
	if a.is(hasText) {
		if pattern, err := a.pattern(patternText, idText); err == nil {
			var text *uint16
			whole, err := a.scope.Get(pattern, documentRange)
			if err == nil && whole != nil &&
				whole.Call(rangeText, system.MaxValue, uintptr(unsafe.Pointer(&text))) == nil {
				return com.TakeString(text)
			}
		}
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

func (a automated) pattern(number uintptr, id *ole.GUID) (*com.Object, error) {
	pattern, err := a.scope.Get(a.object, getCurrentPatternAs, number, uintptr(unsafe.Pointer(id)))
	if err != nil || pattern == nil {
		return nil, system.ErrNoPattern
	}
	return pattern, nil
}

// method is one of a pattern's.
type method struct {
	pattern uintptr
	id      *ole.GUID
	slot    int
}

var (
	invoking   = method{patternInvoke, idInvoke, invokeInvoke}
	toggling   = method{patternToggle, idToggle, toggleToggle}
	selecting  = method{patternSelectionItem, idSelectionItem, selectionItemSelect}
	expanding  = method{patternExpandCollapse, idExpandCollapse, expand}
	collapsing = method{patternExpandCollapse, idExpandCollapse, collapse}
	writing    = method{patternValue, idValue, valueSet}
	sliding    = method{patternRangeValue, idRangeValue, rangeValueSet}
)

func (a automated) call(m method, args ...uintptr) error {
	pattern, err := a.pattern(m.pattern, m.id)
	if err != nil {
		return err
	}
	const notImplemented, notSupported = com.Error(0x80004001), com.Error(0x80040204)
	err = pattern.Call(m.slot, args...)
	switch {
	case errors.Is(err, notImplemented), errors.Is(err, notSupported):
		return system.ErrNoPattern
	case errors.Is(err, errTimedOut): // as a button's does until the dialog that it opened has closed
		return nil
	}
	return err
}

func (a automated) act(element *system.Element, action system.Action, value string) error {
	methods := map[system.Action][]method{
		system.Select:   {selecting},
		system.Expand:   {expanding},
		system.Collapse: {collapsing},
	}[action]
	switch {
	case action == system.SetValue && a.is(hasRangeValue):
		number, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return fault.Errorf(fault.InvalidArgument, "the control takes a number, not %.40q", value)
		}
		return a.call(sliding, uintptr(math.Float64bits(number))) // Go passes each argument in its float register too
	case action == system.SetValue:
		return com.WithString(value, func(text uintptr) error { return a.call(writing, text) })
	case action == system.Invoke && (element.Role == system.RoleTextBox || element.Role == system.RoleDocument):
		return a.object.Call(setFocus)
	case action == system.Invoke && element.State.Has(system.Expanded):
		methods = []method{toggling, invoking, selecting, collapsing}
	case action == system.Invoke:
		methods = []method{toggling, invoking, selecting, expanding}
	}
	for _, m := range methods {
		if err := a.call(m); !errors.Is(err, system.ErrNoPattern) {
			return err
		}
	}
	return system.ErrNoPattern
}
