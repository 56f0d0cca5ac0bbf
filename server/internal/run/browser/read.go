package browser

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"deskhand/server/fault"
	"deskhand/server/internal/run/devtools"
)

// Outline is a page, or what has changed in it, as lines of text.
type Outline struct {
	Title, Text string
	// Matches counts those of a query.
	Matches int
	// Cut says that the budget left some out.
	Cut bool
	// Whole says that it is of a new document, and no list of changes.
	Whole bool
}

// outlineWriter joins the lines of a frame and of those in it.
type outlineWriter struct {
	step   string
	args   query
	frames int
	text   strings.Builder
	Outline
}

func (w *outlineWriter) write(ctx context.Context, f *frame, a answer, depth int) {
	w.Matches += a.Hits
	w.Cut = w.Cut || a.Cut
	for _, l := range a.Lines {
		if w.text.Len() >= w.args.Budget {
			w.Cut = true
			return
		}
		var child *frame
		var inner answer
		if l.Frame != 0 && w.frames < maxFrames {
			w.frames++
			// Half of what is left, so that a frame cannot crowd out the page.
			child, inner, _ = f.inChild(ctx, l.Frame, w.step, query{
				Query:  w.args.Query,
				Budget: max((w.args.Budget-w.text.Len())/2, 1),
			})
		}
		if l.Optional && len(inner.Lines) == 0 {
			continue
		}
		w.text.WriteString(strings.Repeat(" ", depth+l.Depth) + l.Text + "\n")
		w.write(ctx, child, inner, depth+l.Depth+1)
	}
}

func (f *frame) outline(ctx context.Context, step string, args query) (Outline, error) {
	a, err := f.step(ctx, step, args)
	if err != nil {
		return Outline{}, err
	}
	w := outlineWriter{step: step, args: args, Outline: Outline{Title: a.Title, Whole: a.Fresh}}
	w.write(ctx, f, a, 0)
	w.Text = w.text.String()
	return w.Outline, nil
}

// Snapshot outlines the page, or what a ref holds, within a budget of about so many bytes.
func (t *Tab) Snapshot(ctx context.Context, ref, words string, budget int) (Outline, error) {
	f, number, err := t.scope(ctx, ref)
	if err != nil {
		return Outline{}, err
	}
	o, err := f.outline(ctx, "outline", query{Ref: number, Query: words, Budget: budget})
	return o, t.explainFor(ctx, Target{Ref: ref}, err)
}

// scope is the whole page without a ref.
func (t *Tab) scope(ctx context.Context, ref string) (*frame, int, error) {
	if ref == "" {
		return t.top(), 0, nil
	}
	element, err := t.Find(ctx, Target{Ref: ref})
	if err != nil {
		return nil, 0, err
	}
	if element.Role == "iframe" {
		if child := element.frame.child(ctx, element.Ref); child != nil {
			return child, 0, nil
		}
	}
	return element.frame, element.Ref, nil
}

// maxExtract is the most characters that one extraction gives.
const maxExtract = 4 << 20

// Extract gives the page, or what a ref holds, as Markdown: its "text", "links" or "tables".
func (t *Tab) Extract(ctx context.Context, ref, format string) (Outline, error) {
	f, number, err := t.scope(ctx, ref)
	if err != nil {
		return Outline{}, err
	}
	a, err := f.step(ctx, "extract", query{Ref: number, Format: format, Budget: maxExtract})
	return Outline{Title: a.Title, Text: strings.Join(a.Texts, ""), Cut: a.Cut}, t.explain(err)
}

// maxScreenshotSide is the most of a whole page that is still legible in one picture.
const maxScreenshotSide = 4 * viewHeight

// Screenshot gives a PNG of what is in view, of an element, or of the whole page.
func (t *Tab) Screenshot(ctx context.Context, element *Element, fullPage bool) (png []byte, cut bool, err error) {
	var clip *page.Viewport
	var middle point
	var box answer
	if element != nil {
		middle, err = element.clickPoint(ctx, false)
		if err == nil {
			box, err = element.frame.step(ctx, "box", query{Ref: element.Ref})
		}
		if err != nil {
			return nil, false, t.explain(err)
		}
	}
	view, err := t.top().step(ctx, "view", query{})
	if element != nil {
		clip = &page.Viewport{
			X:      view.X + box.X + middle.offsetX,
			Y:      view.Y + box.Y + middle.offsetY,
			Width:  box.Width,
			Height: box.Height,
			Scale:  1,
		}
	} else if fullPage {
		clip = &page.Viewport{Width: view.Width, Height: view.Height, Scale: 1}
	}
	if clip != nil {
		cut = max(clip.Width, clip.Height) > maxScreenshotSide
		clip.Width = min(clip.Width, maxScreenshotSide)
		clip.Height = min(clip.Height, maxScreenshotSide)
	}
	var shot page.CaptureScreenshotResult
	if err == nil {
		shot, err = call(ctx, t, t.wire, page.CaptureScreenshot, page.CaptureScreenshotParams{
			Format:                "png",
			Clip:                  clip,
			CaptureBeyondViewport: new(clip != nil),
		})
	}
	return shot.Data, cut, t.explain(err)
}

// Evaluate runs a script as the page's own, and gives its value as JSON.
func (t *Tab) Evaluate(ctx context.Context, script string) (string, error) {
	if a, err := t.top().step(ctx, "passwords", query{}); err == nil {
		t.session.rememberPasswords(a.Texts...)
	}
	ran, err := call(ctx, t, t.wire, runtime.Evaluate, runtime.EvaluateParams{
		Expression:   script,
		AwaitPromise: new(true),
		ReplMode:     new(true),
		UserGesture:  new(true),
		Timeout:      runtime.TimeDelta((answerTimeout / 2).Milliseconds()),
	})
	refusal, ok := errors.AsType[*devtools.RefusalError](err)
	if ok && strings.Contains(refusal.Message, "terminated") {
		return "", fault.Errorf(fault.Timeout, "the script ran for %s, and was stopped", answerTimeout/2)
	}
	value, thrown := ran.Result, ran.ExceptionDetails
	if err == nil && thrown == nil && value.ObjectID != "" {
		const plain = `async function () { const v = await (typeof this === 'function' ? this() : this); ` +
			`return v instanceof Node ? v.outerHTML ?? v.textContent : v }`
		var called runtime.CallFunctionOnResult
		called, err = call(ctx, t, t.wire, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
			FunctionDeclaration: plain,
			ObjectID:            value.ObjectID,
			AwaitPromise:        new(true),
			ReturnByValue:       new(true),
		})
		refusal, ok := errors.AsType[*devtools.RefusalError](err)
		if ok && strings.HasPrefix(refusal.Message, "Object") {
			return "", fault.Errorf(fault.InvalidArgument, "the script ran, but its value cannot be given as JSON: %s",
				refusal.Message)
		}
		value, thrown = called.Result, called.ExceptionDetails
	}
	switch {
	case err != nil:
		return "", err
	case thrown != nil:
		return "", fault.Errorf(fault.CommandFailed, "the script threw %.1000s", exceptionText(thrown))
	}
	return cmp.Or(string(value.Value), string(value.UnserializableValue), string(value.Type)), nil
}
