//go:build linux

package x11

import (
	"context"
	"image"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jezek/xgb/res"
	"github.com/jezek/xgb/xproto"
	"golang.org/x/text/encoding/charmap"

	"deskhand/desktop/system"
	"deskhand/server/fault"
)

// Windows implements system.System.
func (d *Desktop) Windows() ([]system.Window, error) {
	tree, err := xproto.QueryTree(d.x, d.root).Reply()
	if err != nil {
		return nil, err
	}
	states := make([]xproto.GetWindowAttributesCookie, len(tree.Children))
	for i, top := range tree.Children {
		states[i] = xproto.GetWindowAttributes(d.x, top)
	}
	clients := d.clientsByFrame()
	hosts := d.session.trayHosts()
	focused := d.focusedFrame()
	screen := d.bounds(d.root)
	var windows []system.Window
	for i, top := range slices.Backward(tree.Children) {
		state, err := states[i].Reply()
		client, managed := clients[top]
		if err != nil || !managed &&
			(state.MapState != xproto.MapStateViewable || state.Class == xproto.WindowClassInputOnly) {
			continue
		}
		if !managed {
			client = top
		}
		window := d.describe(client, top, hosts)
		window.Active, window.Hidden, window.Popup = top == focused, state.MapState != xproto.MapStateViewable,
			state.OverrideRedirect && !managed
		if managed || window.Bounds.Overlaps(screen) && !d.isDecoration(top) {
			windows = append(windows, window)
		}
	}
	return append(windows, d.background()), nil
}

func (d *Desktop) background() system.Window {
	return system.Window{
		ID:     uint64(d.root),
		App:    system.App{Class: "the desktop"},
		Bounds: d.bounds(d.root),
		Shell:  true,
	}
}

// isDecoration finds a tooltip, or the picture of what is being dragged.
func (d *Desktop) isDecoration(window xproto.Window) bool {
	return d.anyOf(d.numbers(window, "_NET_WM_WINDOW_TYPE"), "_NET_WM_WINDOW_TYPE_TOOLTIP", "_NET_WM_WINDOW_TYPE_DND")
}

// WindowAt implements system.System.
func (d *Desktop) WindowAt(point image.Point) (system.Window, error) {
	hosts := d.session.trayHosts()
	var chain []xproto.Window
	for at := d.root; at != xproto.WindowNone; {
		below, err := xproto.TranslateCoordinates(d.x, d.root, at, int16(point.X), int16(point.Y)).Reply()
		if err != nil {
			return system.Window{}, fault.Errorf(fault.Conflict, "the window at that point has just closed")
		}
		chain = append(chain, at)
		at = below.Child
	}
	if len(chain) == 1 {
		return d.background(), nil
	}
	top := chain[1]
	client, managed := d.clientsByFrame()[top]
	if !managed {
		client = top
	}
	window := d.describe(client, top, hosts)
	state, err := xproto.GetWindowAttributes(d.x, top).Reply()
	window.Active = top == d.focusedFrame()
	window.Popup = err == nil && state.OverrideRedirect && !managed
	// A panel embeds its tray, which is another program's window.
	window.DrawsTray = window.DrawsTray ||
		client != chain[len(chain)-1] && slices.Contains(chain, client) && hosts[d.pidOf(chain[len(chain)-1])]
	return window, nil
}

func (d *Desktop) describe(client, frame xproto.Window, trayHosts map[int]bool) system.Window {
	app := system.App{PID: d.pidOf(client)}
	if path, err := os.Readlink("/proc/" + strconv.Itoa(app.PID) + "/exe"); err == nil {
		app.Executable = strings.TrimSuffix(path, " (deleted)") // as after an upgrade
	}
	_, app.Class, _ = strings.Cut(strings.TrimSuffix(text(d.property(client, "WM_CLASS")), "\x00"), "\x00")
	title := d.property(client, "_NET_WM_NAME")
	if len(title) == 0 {
		title = d.property(client, "WM_NAME")
	}
	return system.Window{
		ID: uint64(client), Title: text(title), App: app, Bounds: d.bounds(frame), DrawsTray: trayHosts[app.PID],
		Shell: d.anyOf(d.numbers(client, "_NET_WM_WINDOW_TYPE"), "_NET_WM_WINDOW_TYPE_DOCK",
			"_NET_WM_WINDOW_TYPE_DESKTOP"),
	}
}

// text reads UTF-8, or the Latin-1 of older programs.
func text(value []byte) string {
	if !utf8.Valid(value) {
		value, _ = charmap.ISO8859_1.NewDecoder().Bytes(value) // every byte is a character
	}
	return string(value)
}

// pidOf asks the server, since a window's own word is wrong inside a sandbox.
func (d *Desktop) pidOf(window xproto.Window) int {
	if d.hasRes {
		reply, err := res.QueryClientIds(d.x, 1, []res.ClientIdSpec{
			{Client: uint32(window), Mask: res.ClientIdMaskLocalClientPID},
		}).Reply()
		if err == nil && len(reply.Ids) > 0 && len(reply.Ids[0].Value) > 0 {
			return int(reply.Ids[0].Value[0])
		}
	}
	if claimed := d.numbers(window, "_NET_WM_PID"); len(claimed) > 0 {
		return int(claimed[0])
	}
	return 0
}

// bounds are those of the root or a child of it, and empty once it has gone.
func (d *Desktop) bounds(window xproto.Window) image.Rectangle {
	size, err := xproto.GetGeometry(d.x, xproto.Drawable(window)).Reply()
	if err != nil {
		return image.Rectangle{}
	}
	return rectangle(size.X, size.Y, size.Width+2*size.BorderWidth, size.Height+2*size.BorderWidth)
}

// frameOf is the child of the root that holds a window, or none.
func (d *Desktop) frameOf(window xproto.Window) xproto.Window {
	for {
		tree, err := xproto.QueryTree(d.x, window).Reply()
		if err != nil {
			return xproto.WindowNone
		}
		if tree.Parent == d.root {
			return window
		}
		window = tree.Parent
	}
}

func (d *Desktop) clientsByFrame() map[xproto.Window]xproto.Window {
	clients := map[xproto.Window]xproto.Window{}
	for _, client := range d.numbers(d.root, "_NET_CLIENT_LIST") {
		clients[d.frameOf(xproto.Window(client))] = xproto.Window(client)
	}
	return clients
}

// focusedFrame asks the server, since the window manager's word lags behind.
func (d *Desktop) focusedFrame() xproto.Window {
	focus, err := xproto.GetInputFocus(d.x).Reply()
	if err != nil {
		return xproto.WindowNone
	}
	return d.frameOf(focus.Focus)
}

// HasFocus implements system.System.
func (d *Desktop) HasFocus(window system.Window) bool {
	frame := d.focusedFrame()
	return frame != xproto.WindowNone && frame == d.frameOf(xproto.Window(window.ID))
}

// Manage implements system.System.
func (d *Desktop) Manage(window system.Window, change system.WindowChange, bounds image.Rectangle) error {
	// A window manager obeys a pager where it would refuse an app the focus.
	const fromPager, iconic, remove, add = 2, 3, 0, 1
	id := xproto.Window(window.ID)
	maximized := func(how uint32) error {
		return d.ask(id, "_NET_WM_STATE", how, uint32(d.atom("_NET_WM_STATE_MAXIMIZED_VERT")),
			uint32(d.atom("_NET_WM_STATE_MAXIMIZED_HORZ")), fromPager)
	}
	switch change {
	case system.Focus:
		if len(d.numbers(d.root, "_NET_SUPPORTING_WM_CHECK")) == 0 {
			xproto.ConfigureWindow(d.x, id, xproto.ConfigWindowStackMode, []uint32{xproto.StackModeAbove})
			return xproto.SetInputFocusChecked(d.x, xproto.InputFocusParent, id, xproto.TimeCurrentTime).Check()
		}
		return d.ask(id, "_NET_ACTIVE_WINDOW", fromPager)
	case system.Minimize:
		return d.ask(id, "WM_CHANGE_STATE", iconic)
	case system.Maximize:
		return maximized(add)
	case system.Restore:
		return maximized(remove)
	case system.Close:
		return d.ask(id, "_NET_CLOSE_WINDOW", 0, fromPager)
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
	return d.ask(id, "_NET_MOVERESIZE_WINDOW", xproto.GravityNorthWest|allFour|fromPager<<12,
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

// ask sends the window manager a request.
func (d *Desktop) ask(window xproto.Window, request string, data ...uint32) error {
	return xproto.SendEventChecked(d.x, false, d.root,
		xproto.EventMaskSubstructureRedirect|xproto.EventMaskSubstructureNotify,
		d.message(window, request, data...)).Check()
}

func (d *Desktop) answersPings(window system.Window) bool {
	return d.anyOf(d.numbers(xproto.Window(window.ID), "WM_PROTOCOLS"), "_NET_WM_PING")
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
	for patience, ticks := time.After(system.AnswerWithin), time.Tick(50*time.Millisecond); ; {
		select {
		case <-answers:
			return nil
		case <-ticks:
			if !d.answersPings(window) { // it has closed
				return nil
			}
		case <-patience:
			return system.NotAnswering(window)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
