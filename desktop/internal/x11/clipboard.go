//go:build linux

package x11

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"deskhand/desktop/system"
	"deskhand/server/fault"
)

// pieceBytes fits one request of the core protocol.
const pieceBytes = 64 << 10

// clipboard is ours to serve while we own the selection: X itself stores nothing.
type clipboard struct {
	reading sync.Mutex
	serving sync.Once
	offered atomic.Pointer[string]
}

// ReadClipboard implements system.System.
func (d *Desktop) ReadClipboard(ctx context.Context) (string, error) {
	d.clipboard.reading.Lock()
	defer d.clipboard.reading.Unlock()
	targets, err := d.convert(ctx, "TARGETS")
	if err != nil {
		return "", err
	}
	if d.hasAnyAtom(words(targets), "x-kde-passwordManagerHint") {
		return "", system.ErrClipboardConcealed
	}
	for _, target := range []string{"UTF8_STRING", "text/plain;charset=utf-8", "STRING"} {
		if d.hasAnyAtom(words(targets), target) {
			content, err := d.convert(ctx, target)
			return text(content), err
		}
	}
	return "", nil
}

// convert asks the clipboard's owner for one form of it. It is empty if there is none.
func (d *Desktop) convert(ctx context.Context, target string) ([]byte, error) {
	mailbox := d.atom("DESKHAND_SELECTION")
	form := d.atom(target)
	answers, stop := watch(d, func(event xproto.SelectionNotifyEvent) bool { return event.Target == form })
	defer stop()
	xproto.ConvertSelection(d.x, d.helper, d.atom("CLIPBOARD"), form, mailbox, xproto.TimeCurrentTime)
	answer, err := next(ctx, answers)
	if err != nil || answer.Property == xproto.AtomNone {
		return nil, err
	}
	pieces, stop := watch(d, func(event xproto.PropertyNotifyEvent) bool {
		return event.Atom == mailbox && event.State == xproto.PropertyNewValue
	})
	defer stop()
	var content []byte
	inPieces := false
	for {
		// Deleting the property asks for the next piece.
		piece, err := xproto.GetProperty(d.x, true, d.helper, mailbox, xproto.AtomAny, 0, system.MaxClipboard/4).Reply()
		switch {
		case err != nil:
			return nil, err
		case piece.Type == d.atom("INCR"):
			inPieces = true
		case piece.BytesAfter > 0 || len(content)+len(piece.Value) > system.MaxClipboard:
			return nil, system.ErrClipboardTooLarge
		case !inPieces || len(piece.Value) == 0:
			return append(content, piece.Value...), nil
		default:
			content = append(content, piece.Value...)
		}
		if _, err := next(ctx, pieces); err != nil {
			return nil, err
		}
	}
}

func next[E xgb.Event](ctx context.Context, events <-chan E) (none E, _ error) {
	select {
	case event := <-events:
		return event, nil
	case <-ctx.Done():
		return none, context.Cause(ctx)
	case <-time.After(system.AnswerWithin):
		return none, fault.Errorf(fault.Timeout, "the program that holds the clipboard does not answer")
	}
}

// WriteClipboard implements system.System.
func (d *Desktop) WriteClipboard(_ context.Context, content string) error {
	d.clipboard.offered.Store(&content)
	d.clipboard.serving.Do(func() {
		d.listen(func(event xgb.Event) {
			if request, ok := event.(xproto.SelectionRequestEvent); ok {
				go d.serve(request)
			}
		})
	})
	return xproto.SetSelectionOwnerChecked(d.x, d.helper, d.atom("CLIPBOARD"), xproto.TimeCurrentTime).Check()
}

func (d *Desktop) serve(request xproto.SelectionRequestEvent) {
	answer := xproto.SelectionNotifyEvent{
		Time:      request.Time,
		Requestor: request.Requestor,
		Selection: request.Selection,
		Target:    request.Target,
		Property:  request.Property,
	}
	forms := []xproto.Atom{d.atom("TARGETS"), d.atom("UTF8_STRING"), d.atom("text/plain;charset=utf-8")}
	set := func(mode byte, kind xproto.Atom, itemBits byte, items int, data []byte) {
		xproto.ChangeProperty(d.x, mode, request.Requestor, request.Property, kind, itemBits, uint32(items), data)
	}
	switch {
	case request.Target == forms[0]:
		list := make([]byte, 4*len(forms))
		for i, form := range forms {
			xgb.Put32(list[4*i:], uint32(form))
		}
		set(xproto.PropModeReplace, xproto.AtomAtom, 32, len(forms), list)
	case slices.Contains(forms, request.Target):
		set(xproto.PropModeReplace, request.Target, 8, 0, nil)
		for piece := range slices.Chunk([]byte(*d.clipboard.offered.Load()), pieceBytes) {
			set(xproto.PropModeAppend, request.Target, 8, len(piece), piece)
		}
	default:
		answer.Property = xproto.AtomNone
	}
	xproto.SendEvent(d.x, false, request.Requestor, xproto.EventMaskNoEvent, string(answer.Bytes()))
}
