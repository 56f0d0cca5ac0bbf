package system

import (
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

// Accessibility reads and operates an app's controls.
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

// If gives the state if a condition holds, and otherwise no state.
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
	queue := []*Element{root}
	for len(queue) > 0 {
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
				if seen[child.Key] || child.Role == RoleOrnament {
					continue
				}
				seen[child.Key] = true
				child.Parent = parent
				parent.Children = append(parent.Children, child)
				if !child.State.Has(Password) { // its children may spell it out
					queue = append(queue, child)
				}
			}
		}
	}
}
