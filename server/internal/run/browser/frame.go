package browser

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"deskhand/server/fault"
	"deskhand/server/internal/run/devtools"
)

//go:embed page/*.js
var scripts embed.FS

var installer = sync.OnceValue(func() string {
	names, _ := fs.Glob(scripts, "page/*.js") // the pattern is valid
	source := "function () {\n"
	for _, name := range names {
		content, _ := scripts.ReadFile(name) // it is embedded
		source += string(content)
	}
	return source + "}"
})

// The limits of how many frames one reading enters.
const (
	maxFrames     = 30
	maxFrameDepth = 5
)

// frame is a document of a tab.
type frame struct {
	tab *Tab
	id  cdp.FrameID
	// owner is the ref of its element in parent.
	parent *frame
	owner  int
}

// refRange is a run of refs that one frame gave out.
type refRange struct {
	first, end int
	frame      *frame
}

func (t *Tab) top() *frame { return &frame{tab: t, id: t.mainFrame()} }

// frameOf gives nil for a ref that is not this tab's.
func (t *Tab) frameOf(ref int) *frame {
	if i := slices.IndexFunc(t.refRanges, func(s refRange) bool { return s.first <= ref && ref < s.end }); i >= 0 {
		return t.refRanges[i].frame
	}
	return nil
}

func (f *frame) wire() devtools.Wire {
	return locked(f.tab.session, func() devtools.Wire {
		for outer := f; outer != nil; outer = outer.parent {
			if wire, own := f.tab.frameWires[outer.id]; own {
				return wire
			}
		}
		return f.tab.wire
	})
}

func (f *frame) origin() string {
	return locked(f.tab.session, func() string {
		for outer := f; outer != nil; outer = outer.parent {
			if origin := f.tab.frameOrigins[outer.id]; origin != "" {
				return origin
			}
		}
		return f.tab.origin
	})
}

func (f *frame) depth() (depth int) {
	for outer := f.parent; outer != nil; outer = outer.parent {
		depth++
	}
	return depth
}

// query is the arguments of any step in page/.
type query struct {
	Ref      int      `json:"ref,omitempty"`
	Role     string   `json:"role,omitempty"`
	Name     string   `json:"name,omitempty"`
	Selector string   `json:"selector,omitempty"`
	Query    string   `json:"query,omitempty"`
	Format   string   `json:"format,omitempty"`
	Budget   int      `json:"budget,omitempty"`
	Text     string   `json:"text"`
	Values   []string `json:"values,omitempty"`
	Enabled  bool     `json:"enabled,omitempty"`
	X        float64  `json:"x"`
	Y        float64  `json:"y"`
	Still    int64    `json:"still,omitempty"`
	Most     int64    `json:"most,omitempty"`
}

// answer is the result of any step.
type answer struct {
	NextRef int
	Problem *struct{ Stale, Invalid, Missing *string }

	Title             string
	Lines             []line
	Cut, Fresh, Holds bool
	Frames            []int
	Texts             []string

	Rank, Count int
	Matches     []Element
	Hits        int

	Obstacle, Next      string
	X, Y, Width, Height float64
}

type line struct {
	Text  string
	Depth int
	// Frame is the ref of the frame that it names.
	Frame int
	// Optional says that it is wanted only if its frame has lines.
	Optional bool
}

// staleError says what an element was, if that is known.
type staleError struct{ label string }

func (e staleError) Error() string { return "the page no longer has the " + cmp.Or(e.label, "element") }

// evaluate runs a function in a world of Deskhand's own, which shares the
// document with the page but none of its scripts.
func (f *frame) evaluate(ctx context.Context, function string, byValue bool) (*runtime.RemoteObject, error) {
	wire := f.wire()
	world, err := call(ctx, f.tab, wire, page.CreateIsolatedWorld,
		page.CreateIsolatedWorldParams{FrameID: f.id, WorldName: "deskhand"})
	if err != nil {
		return nil, err
	}
	run := func(source string) (runtime.CallFunctionOnResult, error) {
		return call(ctx, f.tab, wire, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
			FunctionDeclaration: source,
			ExecutionContextID:  world.ExecutionContextID,
			ReturnByValue:       &byValue,
			AwaitPromise:        new(true),
		})
	}
	// An element named "deskhand" would be a global too, but has no run.
	result, err := run("() => globalThis.deskhand?.run instanceof Function ? " + function + " : undefined")
	if err == nil && result.Result.Type == "undefined" {
		_, err = run(installer())
		if err == nil {
			result, err = run("() => " + function)
		}
	}
	if err == nil && result.ExceptionDetails != nil {
		err = staleError{}
	}
	return result.Result, err
}

// step runs one of the functions that page/*.js defines.
func (f *frame) step(ctx context.Context, name string, args query) (a answer, _ error) {
	s := f.tab.session
	encoded, err := json.Marshal(args) // JSON is JavaScript, and stays data in it
	if err != nil {
		return a, err
	}
	result, err := f.evaluate(ctx, fmt.Sprintf("deskhand.run(%q, %s, %d)", name, encoded, s.nextRef), true)
	if err != nil {
		s.nextRef += lostRefs
		return a, err
	}
	if err := json.Unmarshal(result.Value, &a); err != nil {
		return a, err
	}
	if a.NextRef > s.nextRef {
		f.tab.refRanges = f.tab.refRanges[max(0, len(f.tab.refRanges)-maxRefRanges):]
		f.tab.refRanges = append(f.tab.refRanges, refRange{s.nextRef, a.NextRef, f})
		s.nextRef = a.NextRef
	}
	switch p := a.Problem; {
	case p == nil:
		return a, nil
	case p.Stale != nil:
		return a, staleError{*p.Stale}
	case p.Missing != nil:
		return a, fault.Errorf(fault.NoMatch, "%s", *p.Missing)
	}
	return a, fault.Errorf(fault.InvalidArgument, "%s", *cmp.Or(a.Problem.Invalid, new("the page refused")))
}

const (
	maxRefRanges = 2000
	// lostRefs is how many refs are skipped after a step that gave no answer, since it may have used some.
	lostRefs = 100
)

// handle gives the browser's own name for an element.
func (f *frame) handle(ctx context.Context, ref int) (runtime.RemoteObjectID, error) {
	element, err := f.evaluate(ctx, fmt.Sprintf("deskhand.elementOf(%d)", ref), false)
	if err != nil {
		return "", err
	}
	return element.ObjectID, nil
}

// child gives the frame that an element holds, or nil.
func (f *frame) child(ctx context.Context, ref int) *frame {
	object, err := f.handle(ctx, ref)
	if err != nil || f.depth() == maxFrameDepth {
		return nil
	}
	described, err := call(ctx, f.tab, f.wire(), dom.DescribeNode, dom.DescribeNodeParams{ObjectID: object})
	if err != nil || described.Node.FrameID == "" {
		return nil
	}
	return &frame{tab: f.tab, id: described.Node.FrameID, parent: f, owner: ref}
}

// frameTimeout is how long a page waits for one of its frames.
const frameTimeout = 5 * time.Second

// inChild runs a step in the frame that an element holds. One that fails is left out.
func (f *frame) inChild(ctx context.Context, ref int, name string, args query) (*frame, answer, bool) {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	child := f.child(ctx, ref)
	if child == nil {
		return nil, answer{}, false
	}
	a, err := child.step(ctx, name, args)
	return child, a, err == nil
}

// inAll runs a step in a frame and those below it.
func (f *frame) inAll(ctx context.Context, name string, args query, hear func(*frame, answer)) error {
	a, err := f.step(ctx, name, args)
	if err != nil {
		return err
	}
	type visit struct {
		*frame
		answer
	}
	queue := []visit{{f, a}}
	for i := 0; i < len(queue); i++ {
		hear(queue[i].frame, queue[i].answer)
		for _, ref := range queue[i].Frames {
			if len(queue) == maxFrames {
				break
			}
			if child, a, ok := queue[i].inChild(ctx, ref, name, args); ok {
				queue = append(queue, visit{child, a})
			}
		}
	}
	return nil
}
