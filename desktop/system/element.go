package system

import (
	"cmp"
	"context"
	"errors"
	"image"
	"iter"
	"sync"
	"time"
)

// The budgets of one reading of a window.
const (
	MaxElements = 3000
	// MaxChildren is the most that are read of one long list.
	MaxChildren = 300
	// MaxValue is the most characters that are read of one value.
	MaxValue   = 16_000
	ReadWithin = 8 * time.Second
)

// Accessibility reads and works an app's controls.
type Accessibility interface {
	// CanRead says why no window's controls can be read.
	CanRead(context.Context) error
	// Read gives what a window shows. The value of a password field is never fetched.
	Read(context.Context, Window) (*Element, error)
	// Act does what an element's own pattern offers, or returns ErrNoPattern.
	Act(ctx context.Context, window Window, element *Element, action Action, value string) error
}

// ErrNoPattern means that nothing was done, and that real input may do it.
var ErrNoPattern = errors.New("the control offers no such action")

// Action is what can be done to an element.
type Action string

// The actions.
const (
	// Invoke is the default action: it presses, toggles, selects or opens.
	Invoke   Action = "invoke"
	Select   Action = "select"
	Expand   Action = "expand"
	Collapse Action = "collapse"
	SetValue Action = "set_value"
	// Choose selects the option that the value names, in a list or a combo box.
	Choose Action = "choose"
)

// Role is a kind of control, named the same on every platform and in every language.
type Role string

// The roles. Group is any mere container.
const (
	RoleButton      Role = "button"
	RoleCell        Role = "cell"
	RoleCheckBox    Role = "checkbox"
	RoleComboBox    Role = "combobox"
	RoleDocument    Role = "document"
	RoleGroup       Role = "group"
	RoleHeader      Role = "header"
	RoleImage       Role = "image"
	RoleLink        Role = "link"
	RoleList        Role = "list"
	RoleListItem    Role = "listitem"
	RoleMenu        Role = "menu"
	RoleMenuBar     Role = "menubar"
	RoleMenuItem    Role = "menuitem"
	RoleProgressBar Role = "progressbar"
	RoleRadio       Role = "radio"
	RoleSlider      Role = "slider"
	RoleSpinButton  Role = "spinbutton"
	RoleStatusBar   Role = "statusbar"
	RoleTab         Role = "tab"
	RoleTabList     Role = "tablist"
	RoleTable       Role = "table"
	RoleText        Role = "text"
	RoleTextBox     Role = "textbox"
	RoleToolBar     Role = "toolbar"
	RoleTree        Role = "tree"
	RoleTreeItem    Role = "treeitem"
	RoleWindow      Role = "window"
	// RoleOrnament is of no use to an agent: a separator, a scroll bar, a title bar.
	RoleOrnament Role = "ornament"
)

// HasValue reports whether elements of a role hold one.
func (r Role) HasValue() bool {
	switch r {
	case RoleTextBox, RoleDocument, RoleComboBox, RoleSlider, RoleSpinButton, RoleProgressBar, RoleCell:
		return true
	}
	return false
}

// State is a set of an element's states.
type State uint16

// The states, in the order of StateNames.
const (
	Focused State = 1 << iota
	Disabled
	Checked
	Mixed
	Selected
	Expanded
	Collapsed
	ReadOnly
	Password
)

// StateNames are the words for the states.
var StateNames = []string{
	"focused", "disabled", "checked", "mixed", "selected", "expanded", "collapsed", "readonly", "password",
}

// Has reports whether any of some states is in the set.
func (s State) Has(states State) bool { return s&states != 0 }

// If is the state where a condition holds, and else none.
func (s State) If(condition bool) State {
	if condition {
		return s
	}
	return 0
}

// Element is a control as it was when it was read.
type Element struct {
	// Key finds it again in its window.
	Key          string
	Role         Role
	Name         string
	Value        string
	AutomationID string
	State        State
	// Bounds are empty if the app does not tell.
	Bounds image.Rectangle

	Parent   *Element
	Children []*Element
	// Partial says that it has children that the budgets left out.
	Partial bool
}

// All yields an element and those below it, in reading order.
func (e *Element) All() iter.Seq[*Element] {
	return func(yield func(*Element) bool) { e.walk(yield) }
}

func (e *Element) walk(yield func(*Element) bool) bool {
	if !yield(e) {
		return false
	}
	for _, child := range e.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// Grow reads the tree below root level by level, so that what the budgets cut
// off is what lies deepest. With one worker, children runs on the caller's thread.
func Grow(ctx context.Context, root *Element, workers int, children func(*Element) []*Element) {
	deadline := time.Now().Add(ReadWithin)
	seen := map[string]bool{root.Key: true} // some apps' trees have loops
	for queue := []*Element{root}; len(queue) > 0; {
		if len(seen) >= MaxElements || ctx.Err() != nil || time.Now().After(deadline) {
			for _, unread := range queue {
				unread.Partial = true
			}
			return
		}
		parents := queue[:min(workers, len(queue))]
		queue = queue[len(parents):]
		found := make([][]*Element, len(parents))
		var others sync.WaitGroup
		for i := 1; i < len(parents); i++ {
			others.Go(func() { found[i] = children(parents[i]) })
		}
		found[0] = children(parents[0])
		others.Wait()
		for i, parent := range parents {
			for _, child := range found[i] {
				if !seen[child.Key] && child.Role != RoleOrnament {
					seen[child.Key], child.Parent = true, parent
					parent.Children = append(parent.Children, child)
					if !child.State.Has(Password) { // its children may spell it out
						queue = append(queue, child)
					}
				}
			}
		}
	}
}

// Roles names a platform's own numbers.
type Roles map[uint32]Role

// NewRoles takes the numbers that each role stands for.
func NewRoles(numbers map[Role][]uint32) Roles {
	roles := Roles{}
	for role, list := range numbers {
		for _, number := range list {
			roles[number] = role
		}
	}
	return roles
}

// Of is RoleGroup for a number that has no name.
func (r Roles) Of(number uint32) Role { return cmp.Or(r[number], RoleGroup) }
