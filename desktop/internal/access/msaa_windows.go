package access

import (
	"fmt"
	"image"
	"unsafe"

	"github.com/go-ole/go-ole"
	"github.com/lxn/win"
	"golang.org/x/sys/windows"

	"deskhand/desktop/internal/com"
	"deskhand/desktop/system"
)

var (
	oleacc                     = windows.NewLazySystemDLL("oleacc.dll")
	accessibleObjectFromWindow = oleacc.NewProc("AccessibleObjectFromWindow")
	accessibleChildren         = oleacc.NewProc("AccessibleChildren")
)

// accessible is an IAccessible, or a simple child of one.
type accessible struct {
	scope  *com.Scope
	object *com.Object
	child  *ole.VARIANT
}

func childID(id int64) *ole.VARIANT { return &ole.VARIANT{VT: ole.VT_I4, Val: id} }

// accessibleOf gives a part of a window, such as win.OBJID_CLIENT.
func accessibleOf(scope *com.Scope, window win.HWND, part int32) (accessible, bool) {
	var object *com.Object
	result, _, _ := accessibleObjectFromWindow.Call(uintptr(window), uintptr(uint32(part)),
		uintptr(unsafe.Pointer(idAccessible)), uintptr(unsafe.Pointer(&object)))
	return accessible{scope, scope.Hold(object), childID(0)}, com.Check(result) == nil && object != nil
}

// call passes a copy of the child's id, which the method may write over.
//
//go:uintptrescapes
func (a accessible) call(slot int, args ...uintptr) error {
	id := *a.child
	if len(args) == 0 {
		return a.object.Call(slot, uintptr(unsafe.Pointer(&id)))
	}
	return a.object.Call(slot, uintptr(unsafe.Pointer(&id)), args[0])
}

func (a accessible) text(slot int) string {
	var text *uint16
	_ = a.call(slot, uintptr(unsafe.Pointer(&text))) // after an error the text is empty
	return com.TakeString(text)
}

func (a accessible) number(slot int) uint32 {
	var value ole.VARIANT
	if a.call(slot, uintptr(unsafe.Pointer(&value))) != nil {
		return 0
	}
	defer value.Clear() //nolint:errcheck // it only frees
	if value.VT != ole.VT_I4 {
		return 0
	}
	return uint32(value.Val)
}

// describe gives nil for what is not on screen.
func (a accessible) describe(key string) *system.Element {
	bits := a.number(accState)
	if bits&(stateInvisible|stateOffscreen) != 0 {
		return nil
	}
	e := &system.Element{Key: key, Role: accessibleRoles.Of(a.number(accRole)), Name: a.text(accName)}
	e.State = system.Focused.If(bits&stateFocused != 0) |
		system.Disabled.If(bits&stateUnavailable != 0) |
		system.Checked.If(bits&stateChecked != 0) |
		system.Mixed.If(bits&stateMixed != 0) |
		system.Selected.If(bits&stateSelected != 0) |
		system.Expanded.If(bits&stateExpanded != 0) |
		system.Collapsed.If(bits&stateCollapsed != 0) |
		system.ReadOnly.If(bits&stateReadOnly != 0 && e.Role.HasValue()) |
		system.Password.If(bits&stateProtected != 0)
	if e.Role.HasValue() && !e.State.Has(system.Password) {
		e.Value = fmt.Sprintf("%.*s", system.MaxValue, a.text(accValue))
	}
	var left, top, width, height int32
	id := *a.child
	err := a.object.Call(accLocation, uintptr(unsafe.Pointer(&left)), uintptr(unsafe.Pointer(&top)),
		uintptr(unsafe.Pointer(&width)), uintptr(unsafe.Pointer(&height)), uintptr(unsafe.Pointer(&id)))
	if err == nil {
		e.Bounds = image.Rect(int(left), int(top), int(left+width), int(top+height))
	}
	return e
}

func (a accessible) children(parent *system.Element) []foundNode {
	if a.child.Val != 0 { // a simple child has none
		return nil
	}
	var count int32
	if err := a.object.Call(accChildCount, uintptr(unsafe.Pointer(&count))); err != nil || count <= 0 {
		return nil
	}
	parent.Partial = count > system.MaxChildren
	values := make([]ole.VARIANT, min(count, system.MaxChildren))
	result, _, _ := accessibleChildren.Call(uintptr(unsafe.Pointer(a.object)), 0, uintptr(len(values)),
		uintptr(unsafe.Pointer(&values[0])), uintptr(unsafe.Pointer(&count)))
	if com.Check(result) != nil {
		return nil
	}
	var children []foundNode
	for index, value := range values[:count] {
		child := accessible{a.scope, a.object, childID(int64(int32(value.Val)))}
		if value.VT == ole.VT_DISPATCH && com.Pointer(&value) != nil {
			child.object, _ = a.scope.As(a.scope.Hold(com.Pointer(&value)), idAccessible) // nil after an error
			child.child = childID(0)
		} else if value.VT != ole.VT_I4 {
			continue
		}
		if child.object == nil {
			continue
		}
		if element := child.describe(fmt.Sprint("msaa ", parent.Key, "/", index)); element != nil {
			children = append(children, foundNode{element, child})
		}
	}
	return children
}

func (a accessible) act(_ *system.Element, action system.Action, value string) (err error) {
	switch action {
	case system.Invoke:
		err = a.call(accDoDefaultAction)
	case system.Select:
		id := *a.child
		err = a.object.Call(accSelect, takeFocus|takeSelection, uintptr(unsafe.Pointer(&id)))
	case system.SetValue:
		err = com.WithString(value, func(text uintptr) error { return a.call(accPutValue, text) })
	default:
		return system.ErrNoPattern
	}
	if err != nil { // MSAA has many ways to say that it cannot
		return system.ErrNoPattern
	}
	return nil
}
