package desktop

import (
	"errors"
	"image"
	"slices"
	"strconv"
	"strings"

	"deskhand/desktop/keys"
	"deskhand/desktop/system"
	"deskhand/server/fault"
)

// Method is how a control was operated.
type Method string

// The methods. Unneeded is for a control that was in the wanted state already.
const (
	ByPattern  Method = "pattern"
	ByClick    Method = "click"
	ByKeyboard Method = "keyboard"
	Unneeded   Method = "none"
)

// Read gives the controls of the driver's window.
func (d *Driver) Read() (*system.Element, error) { return d.desktop.Read(d.ctx, d.window) }

// byPattern operates a control through accessibility, without real input.
func (d *Driver) byPattern(element *system.Element, action system.Action, value string) error {
	if element.State.Has(system.Disabled) {
		return fault.Errorf(fault.Conflict, "the %s %q is disabled", element.Role, element.Name)
	}
	if err := d.check(); err != nil {
		return err
	}
	return d.sys.Act(d.ctx, d.window, element, action, value)
}

// Act operates a control by its own pattern, or else by a real click.
func (d *Driver) Act(element *system.Element, action system.Action) (Method, error) {
	reached := map[system.Action]system.State{
		system.Select:   system.Selected,
		system.Expand:   system.Expanded,
		system.Collapse: system.Collapsed,
	}
	if element.State.Has(reached[action]) {
		return Unneeded, nil
	}
	if err := d.byPattern(element, action, ""); !errors.Is(err, system.ErrNoPattern) {
		return ByPattern, err
	}
	return ByClick, d.ClickOn(element)
}

// ClickOn clicks the middle of the part of a control that its containers show.
func (d *Driver) ClickOn(element *system.Element) error {
	shown := visiblePart(element)
	if shown.Empty() {
		const message = "the %s %q offers no such action, and is not on screen to be clicked"
		return fault.Errorf(fault.Unavailable, message, element.Role, element.Name).
			WithHint("Scroll it into view, or use desktop_screenshot and mouse_click.")
	}
	return d.Click(middle(shown), system.Left, 1)
}

// visiblePart clips a control's bounds to those of its containers.
func visiblePart(element *system.Element) image.Rectangle {
	visible := element.Bounds
	for inner := element; inner.Parent != nil; inner = inner.Parent {
		outer := inner.Parent
		// A menu, or the list of a combo box, hangs outside whatever holds it.
		if inner.Role == system.RoleMenuItem || inner.Role == system.RoleMenu || outer.Role == system.RoleComboBox {
			break
		}
		if !outer.Bounds.Empty() && outer.Role != system.RoleTab && outer.Role != system.RoleTreeItem {
			visible = visible.Intersect(outer.Bounds)
		}
	}
	return visible
}

func middle(r image.Rectangle) image.Point { return r.Min.Add(r.Size().Div(2)) }

// SetValue fills a field, moves a slider, or sets a check box to "true" or "false".
func (d *Driver) SetValue(element *system.Element, value string) (Method, error) {
	if element.Role == system.RoleCheckBox || element.Role == system.RoleRadio {
		checked, err := strconv.ParseBool(value)
		if err != nil || !checked && element.Role == system.RoleRadio {
			return "", fault.Errorf(fault.InvalidArgument,
				"a checkbox takes true or false, and a radio true, not %.40q", value)
		}
		if checked == element.State.Has(system.Checked) && !element.State.Has(system.Mixed) {
			return Unneeded, nil
		}
		return d.Act(element, system.Invoke)
	}
	if element.State.Has(system.ReadOnly) {
		return "", fault.Errorf(fault.Conflict, "the %s %q is read-only", element.Role, element.Name).
			WithHint("For a list of options use ui_select.")
	}
	if err := d.byPattern(element, system.SetValue, value); !errors.Is(err, system.ErrNoPattern) {
		return ByPattern, err
	}
	// Any other control would take the keys as commands.
	typedRoles := []system.Role{system.RoleTextBox, system.RoleDocument, system.RoleSpinButton}
	if !slices.Contains(typedRoles, element.Role) {
		return "", fault.Errorf(fault.InvalidArgument, "the %s %q takes no value", element.Role, element.Name).
			WithHint("Use ui_select or ui_invoke.")
	}
	return ByKeyboard, d.retype(element, value)
}

// retype empties a field with the keyboard, and types a value into it.
func (d *Driver) retype(element *system.Element, value string) error {
	strokes, err := Strokes(value)
	if err != nil {
		return err
	}
	if err := d.ClickOn(element); err != nil {
		return err
	}
	for _, chord := range []keys.Chord{{keys.Ctrl, "a"}, {"backspace"}} {
		if err := d.Press(chord); err != nil {
			return err
		}
	}
	typed, err := d.Type(strokes)
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		return fault.Errorf(failure.Code, "the field was emptied, but only %d characters were typed: %s",
			typed, failure.Message)
	}
	return err
}

// Choose selects the option of a list, a combo box, a tree or a set of tabs that has a name.
func (d *Driver) Choose(root, list *system.Element, name string) (Method, error) {
	if err := d.byPattern(list, system.Choose, name); !errors.Is(err, system.ErrNoPattern) {
		return ByPattern, err
	}
	options := optionsIn(list, nil)
	opens := list.Role == system.RoleComboBox && !list.State.Has(system.Expanded)
	if opens {
		if _, err := d.Act(list, system.Expand); err != nil {
			return "", err
		}
		// Its options may come in a window of their own.
		system.Await(d.ctx, settleWithin, func() bool {
			now, err := d.Read()
			if err == nil {
				options = optionsIn(now, root)
			}
			return len(options) > 0
		})
	}
	option, err := pick(options, name)
	var method Method
	if err == nil {
		method, err = d.Act(option, system.Select)
	}
	if opens && method != ByClick { // a click closes the list by itself
		collapseErr := d.byPattern(list, system.Collapse, "")
		if errors.Is(collapseErr, system.ErrNoPattern) && len(options) > 0 && err != nil {
			_ = d.Press(keys.Chord{"escape"}) // err is the error to report
		}
	}
	return method, err
}

// optionsIn lists what can be selected below an element, except what an earlier tree had.
func optionsIn(element, earlier *system.Element) []*system.Element {
	old := map[string]bool{element.Key: true}
	if earlier != nil {
		for known := range earlier.All() {
			old[known.Key] = true
		}
	}
	roles := []system.Role{
		system.RoleListItem, system.RoleMenuItem, system.RoleTab, system.RoleTreeItem, system.RoleCell,
		system.RoleRadio,
	}
	return slices.DeleteFunc(slices.Collect(element.All()), func(e *system.Element) bool {
		return old[e.Key] || !slices.Contains(roles, e.Role)
	})
}

func pick(options []*system.Element, name string) (*system.Element, error) {
	const shown = 30
	var names []string
	for _, option := range options[:min(len(options), shown)] {
		names = append(names, option.Name)
	}
	exactly := func(a, b string) bool { return a == b }
	for _, same := range []func(a, b string) bool{exactly, strings.EqualFold} {
		matching := slices.DeleteFunc(slices.Clone(options), func(option *system.Element) bool {
			return !same(option.Name, name)
		})
		if len(matching) == 1 {
			return matching[0], nil
		}
		if len(matching) > 1 {
			return nil, fault.Errorf(fault.Ambiguous, "%d options are named %.80q", len(matching), name).
				WithHint("Use ui_snapshot, and ui_invoke with a ref.")
		}
	}
	return nil, fault.Errorf(fault.NoMatch, "no option in view is named %.80q; of %d, the first are %.80q",
		name, len(options), names)
}
