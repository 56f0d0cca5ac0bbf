package access

import (
	"errors"
	"math"
	"strconv"
	"unsafe"

	"github.com/go-ole/go-ole"

	"deskhand/desktop/internal/com"
	"deskhand/desktop/system"
	"deskhand/server/fault"
)

func (a automated) pattern(number uintptr, id *ole.GUID) (*com.Object, error) {
	pattern, err := a.scope.Get(a.object, getCurrentPatternAs, number, uintptr(unsafe.Pointer(id)))
	if err != nil || pattern == nil {
		return nil, system.ErrNoPattern
	}
	return pattern, nil
}

// method is a method of a pattern.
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
	case errors.Is(err, errTimedOut): // a button's call does not return until the dialog that it opened has closed
		return nil
	}
	return err
}

// methodsFor lists the methods to try for the actions that need no choice.
var methodsFor = map[system.Action][]method{
	system.Select:   {selecting},
	system.Expand:   {expanding},
	system.Collapse: {collapsing},
}

func (a automated) act(element *system.Element, action system.Action, value string) error {
	methods := methodsFor[action]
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
