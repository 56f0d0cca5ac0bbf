//go:build linux

package atspi

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/godbus/dbus/v5"

	"deskhand/desktop/system"
	"deskhand/server/fault"
)

// Act implements system.Accessibility.
func (r *Reader) Act(
	ctx context.Context,
	window system.Window,
	element *system.Element,
	action system.Action,
	value string,
) error {
	b, err := r.bus(ctx)
	if err != nil {
		return err
	}
	o := objectOf(element.Key)
	done := false
	switch action {
	case system.Invoke:
		done, err = b.invoke(element)
	case system.Select:
		done, err = b.selectSelf(element)
	case system.Expand, system.Collapse:
		done, err = b.doAction(o, "expand or contract", string(action), "toggle")
	case system.SetValue:
		done, err = b.setValue(o, value)
	case system.Choose:
		done, err = b.choose(o, value)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return system.NotAnswering(window)
	case err == nil && !done:
		return system.ErrNoPattern
	}
	return err
}

// defaultActions are the names that toolkits give to a control's main action, in the order of preference.
var defaultActions = []string{
	"click", "press", "toggle", "jump", "activate", "check", "uncheck", "showmenu", "open", "dodefault",
}

func (b bus) invoke(element *system.Element) (bool, error) {
	switch element.Role {
	case system.RoleTab, system.RoleListItem, system.RoleCell, system.RoleTreeItem:
		if selected, err := b.selectSelf(element); selected || err != nil {
			return selected, err
		}
	case system.RoleButton, system.RoleMenuItem, system.RoleLink:
		if !element.Bounds.Empty() && b.actsWhileAnswering(objectOf(element.Key)) {
			return false, nil
		}
	case system.RoleTextBox: // its default action would be Enter
		return callMethod[bool](b, objectOf(element.Key), "Component.GrabFocus")
	}
	return b.doAction(objectOf(element.Key), defaultActions...)
}

// actsWhileAnswering detects GTK before version 4. If an action there opens a
// modal dialog, the app ignores the bus until that closes, so a click is better.
func (b bus) actsWhileAnswering(o object) bool {
	app := object{o.Owner, rootPath}
	toolkit := strings.ToLower(getProperty[string](b, app, "Application.ToolkitName"))
	return (toolkit == "gtk" || toolkit == "gail") && getProperty[string](b, app, "Application.Version") < "4"
}

// doAction performs the first of the named actions that an object has.
func (b bus) doAction(o object, names ...string) (bool, error) {
	if !b.offers(o, "Action") {
		return false, nil
	}
	var offered []string
	for index := range min(getProperty[int32](b, o, "Action.NActions"), 16) {
		name, _ := callMethod[string](b, o, "Action.GetName", index) // an empty name matches nothing
		offered = append(offered, strings.ToLower(name))
	}
	for _, name := range names {
		if index := slices.Index(offered, name); index >= 0 {
			return callMethod[bool](b, o, "Action.DoAction", int32(index))
		}
	}
	return false, nil
}

func (b bus) selectSelf(element *system.Element) (bool, error) {
	if element.Parent == nil || !b.offers(objectOf(element.Parent.Key), "Selection") {
		return false, nil
	}
	index, err := callMethod[int32](b, objectOf(element.Key), "Accessible.GetIndexInParent")
	if err != nil {
		return false, err
	}
	return callMethod[bool](b, objectOf(element.Parent.Key), "Selection.SelectChild", index)
}

func (b bus) setValue(o object, value string) (bool, error) {
	if b.offers(o, "Value") {
		number, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return false, fault.Errorf(fault.InvalidArgument, "the control takes a number, not %.40q", value)
		}
		const setProperty = "org.freedesktop.DBus.Properties.Set"
		err = b.call(o, setProperty, prefix+"Value", "CurrentValue", dbus.MakeVariant(number)).Err
		return err == nil, err
	}
	if !b.offers(o, "EditableText") {
		return false, nil
	}
	return callMethod[bool](b, o, "EditableText.SetTextContents", value)
}

// choose works on a closed combo box too, whose options lie in a menu below it.
func (b bus) choose(o object, value string) (bool, error) {
	if !b.offers(o, "Selection") || getProperty[int32](b, o, "Accessible.ChildCount") > system.MaxChildren {
		return false, nil
	}
	options, err := callMethod[[]object](b, o, "Accessible.GetChildren")
	if len(options) > 0 {
		if role, _ := callMethod[uint32](b, options[0], "Accessible.GetRole"); roles.Of(role) == system.RoleMenu {
			options, err = callMethod[[]object](b, options[0], "Accessible.GetChildren")
		}
	}
	index := slices.IndexFunc(options, func(option object) bool {
		return getProperty[string](b, option, "Accessible.Name") == value
	})
	if err != nil || index < 0 {
		return false, err
	}
	return callMethod[bool](b, o, "Selection.SelectChild", int32(index))
}
