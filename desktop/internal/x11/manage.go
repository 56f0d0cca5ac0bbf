//go:build linux

package x11

import (
	"context"
	"image"
	"math/rand/v2"
	"time"

	"github.com/jezek/xgb/xproto"

	"deskhand/desktop/system"
)

// Manage implements system.System.
func (d *Desktop) Manage(window system.Window, change system.WindowChange, bounds image.Rectangle) error {
	// A window manager obeys a pager where it would refuse an app the focus.
	const fromPager, iconic, remove, add = 2, 3, 0, 1
	id := xproto.Window(window.ID)
	maximized := func(how uint32) error {
		vertical := uint32(d.atom("_NET_WM_STATE_MAXIMIZED_VERT"))
		horizontal := uint32(d.atom("_NET_WM_STATE_MAXIMIZED_HORZ"))
		return d.askManager(id, "_NET_WM_STATE", how, vertical, horizontal, fromPager)
	}
	switch change {
	case system.Focus:
		if len(d.numbers(d.root, "_NET_SUPPORTING_WM_CHECK")) == 0 {
			xproto.ConfigureWindow(d.x, id, xproto.ConfigWindowStackMode, []uint32{xproto.StackModeAbove})
			return xproto.SetInputFocusChecked(d.x, xproto.InputFocusParent, id, xproto.TimeCurrentTime).Check()
		}
		return d.askManager(id, "_NET_ACTIVE_WINDOW", fromPager)
	case system.Minimize:
		return d.askManager(id, "WM_CHANGE_STATE", iconic)
	case system.Maximize:
		return maximized(add)
	case system.Restore:
		return maximized(remove)
	case system.Close:
		return d.askManager(id, "_NET_CLOSE_WINDOW", 0, fromPager)
	}
	if err := maximized(remove); err != nil {
		return err
	}
	// The place is the frame's, but the size is that of what is inside it.
	size := bounds.Size()
	if edges := d.numbers(id, "_NET_FRAME_EXTENTS"); len(edges) == 4 {
		size = size.Sub(image.Pt(int(edges[0]+edges[1]), int(edges[2]+edges[3])))
	}
	const allFour = 0xF << 8
	return d.askManager(id, "_NET_MOVERESIZE_WINDOW", xproto.GravityNorthWest|allFour|fromPager<<12,
		uint32(bounds.Min.X), uint32(bounds.Min.Y), uint32(max(size.X, 1)), uint32(max(size.Y, 1)))
}

func (d *Desktop) message(window xproto.Window, kind string, data ...uint32) string {
	event := xproto.ClientMessageEvent{
		Format: 32,
		Window: window,
		Type:   d.atom(kind),
		Data:   xproto.ClientMessageDataUnionData32New(append(data, 0, 0, 0, 0)[:5]),
	}
	return string(event.Bytes())
}

// askManager sends the window manager a request.
func (d *Desktop) askManager(window xproto.Window, request string, data ...uint32) error {
	const mask = xproto.EventMaskSubstructureRedirect | xproto.EventMaskSubstructureNotify
	return xproto.SendEventChecked(d.x, false, d.root, mask, d.message(window, request, data...)).Check()
}

func (d *Desktop) answersPings(window system.Window) bool {
	return d.hasAnyAtom(d.numbers(xproto.Window(window.ID), "WM_PROTOCOLS"), "_NET_WM_PING")
}

// Sync implements system.System. An app answers a ping only after the events before it.
func (d *Desktop) Sync(ctx context.Context, window system.Window) error {
	if !d.answersPings(window) {
		return nil
	}
	id := xproto.Window(window.ID)
	ping := uint32(d.atom("_NET_WM_PING"))
	mark := rand.Uint32()
	answers, stop := watch(d, func(event xproto.ClientMessageEvent) bool {
		return event.Data.Data32[0] == ping && event.Data.Data32[1] == mark
	})
	defer stop()
	xproto.ChangeWindowAttributes(d.x, d.root, xproto.CwEventMask, []uint32{xproto.EventMaskSubstructureNotify})
	xproto.SendEvent(d.x, false, id, xproto.EventMaskNoEvent, d.message(id, "WM_PROTOCOLS", ping, mark, uint32(id)))
	timeout := time.After(system.AnswerWithin)
	ticks := time.Tick(50 * time.Millisecond)
	for {
		select {
		case <-answers:
			return nil
		case <-ticks:
			if !d.answersPings(window) { // it has closed
				return nil
			}
		case <-timeout:
			return system.NotAnswering(window)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
