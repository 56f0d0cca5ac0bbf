package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"deskhand/desktop/system"
	"deskhand/server/fault"
	"deskhand/server/internal/run/devtools"
)

// appearTimeout is how long a call waits for its target to be there.
const appearTimeout = 3 * time.Second

// Target names an element, by a ref or by what it is.
type Target struct {
	Ref      string `json:"ref,omitempty" desc:"From a snapshot, such as e12."`
	Role     string `json:"role,omitempty"`
	Name     string `json:"name,omitempty" desc:"Its name or text, or part of it."`
	Selector string `json:"selector,omitempty" desc:"CSS."`
}

func (t Target) String() string {
	if t.Ref != "" {
		return fmt.Sprintf("%.20s", t.Ref)
	}
	text := fmt.Sprintf("%.40s", cmp.Or(t.Role, "element"))
	if t.Name != "" {
		text += fmt.Sprintf(" %.200q", t.Name)
	}
	if t.Selector != "" {
		text += fmt.Sprintf(" that fits %.200q", t.Selector)
	}
	return text
}

// Element is one that has been found.
type Element struct {
	Ref         int
	Role, Label string
	Password    bool
	// Within is the text of its row, which tells it apart from similar elements.
	Within string
	frame  *frame
}

// Origin is that of the frame that holds it.
func (e Element) Origin() string { return e.frame.origin() }

func (e Element) String() string {
	if e.Within == "" {
		return fmt.Sprintf("%s [e%d]", e.Label, e.Ref)
	}
	return fmt.Sprintf("%s [e%d] in %s", e.Label, e.Ref, e.Within)
}

// Matches gives the first of the elements that fit a target best, and how many do.
func (t *Tab) Matches(ctx context.Context, target Target) (found []Element, count int, err error) {
	args := query{Role: strings.ToLower(target.Role), Name: target.Name, Selector: target.Selector}
	from := t.top()
	if target.Ref != "" {
		args.Ref, _ = strconv.Atoi(strings.TrimPrefix(strings.Trim(target.Ref, "[] "), "e")) // 0 is no ref
		from = t.frameOf(args.Ref)
		if from == nil {
			return nil, 0, nil
		}
	}
	best := 0
	err = from.inAll(ctx, "locate", args, func(f *frame, a answer) {
		if a.Rank == 0 || best != 0 && a.Rank > best {
			return
		}
		if a.Rank != best {
			found, count, best = nil, 0, a.Rank
		}
		for _, element := range a.Matches {
			element.frame = f
			found = append(found, element)
		}
		count += a.Count
	})
	// A frame that has gone refuses, as does a page between two documents.
	_, refused := errors.AsType[*devtools.RefusalError](err)
	_, stale := errors.AsType[staleError](err)
	if stale || refused {
		return nil, 0, nil
	}
	return found, count, t.explain(err)
}

// Find waits a moment for the one element that a target names. Its errors list the candidates.
func (t *Tab) Find(ctx context.Context, target Target) (Element, error) {
	if target == (Target{}) {
		return Element{}, fault.Errorf(fault.InvalidArgument, "give ref, or any of role, name and selector").
			WithHint("browser_snapshot shows them.")
	}
	var found []Element
	var count int
	var err error
	system.Await(ctx, appearTimeout, func() bool {
		found, count, err = t.Matches(ctx, target)
		return err != nil || count > 0 || target.Ref != ""
	})
	switch {
	case err != nil:
		return Element{}, err
	case count == 1:
		return found[0], nil
	case count > 1:
		return Element{}, fault.Errorf(fault.Ambiguous, "%d elements match the %s: %s",
			count, target, list(found, count)).WithHint("Give the ref of one.")
	case target.Ref != "":
		return Element{}, t.explainFor(ctx, target, staleError{})
	}
	return Element{}, fault.Errorf(fault.NoMatch, "the page has no %s%s", target, t.candidates(ctx, target)).
		WithHint("Look with browser_snapshot, or wait with browser_wait_for.")
}

// Explain words the error of an element's method.
func (t *Tab) Explain(ctx context.Context, err error) error { return t.explainFor(ctx, Target{}, err) }

// explainFor also words the error of an element that has gone.
func (t *Tab) explainFor(ctx context.Context, target Target, err error) error {
	if stale, ok := errors.AsType[staleError](err); ok {
		return fault.Errorf(fault.NotFound, "the %s is stale: %v%s",
			strings.TrimSpace(fmt.Sprintf("ref %.20s", target.Ref)), stale, t.candidates(ctx, target)).
			WithHint("Use one of these, or call browser_snapshot again.")
	}
	return t.explain(err)
}

func (t *Tab) candidates(ctx context.Context, target Target) string {
	number, _ := strconv.Atoi(strings.TrimPrefix(target.Ref, "e")) // 0 is no ref
	a, _ := t.top().step(ctx, "candidates", query{Ref: number, Role: target.Role, Name: target.Name})
	if len(a.Matches) > 0 {
		return "; it has " + list(a.Matches, 0)
	}
	return ""
}

func list(elements []Element, count int) string {
	const shown = 12
	var lines []string
	for _, element := range elements[:min(len(elements), shown)] {
		lines = append(lines, element.String())
	}
	if count > len(lines) {
		lines = append(lines, fmt.Sprintf("and %d more", count-len(lines)))
	}
	return strings.Join(lines, "; ")
}

// Focused gives the element that has the keyboard, through frames.
func (t *Tab) Focused(ctx context.Context) (Element, error) {
	f := t.top()
	for {
		a, err := f.step(ctx, "focused", query{})
		if err != nil || len(a.Matches) == 0 {
			return Element{Label: "page", frame: f}, t.explain(err)
		}
		element := a.Matches[0]
		element.frame = f
		if element.Role != "iframe" {
			return element, nil
		}
		f = f.child(ctx, element.Ref)
		if f == nil {
			return element, nil
		}
	}
}
