//go:build linux

package x11

import (
	"image"
	"os"
	"slices"
	"strconv"
	"strings"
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
		if err != nil {
			continue
		}
		viewable := state.MapState == xproto.MapStateViewable
		client, managed := clients[top]
		if !managed {
			if !viewable || state.Class == xproto.WindowClassInputOnly {
				continue
			}
			client = top
		}
		window := d.describe(client, top, hosts)
		window.Active = top == focused
		window.Hidden = !viewable
		window.Popup = state.OverrideRedirect && !managed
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
	return d.hasAnyAtom(d.numbers(window, "_NET_WM_WINDOW_TYPE"), "_NET_WM_WINDOW_TYPE_TOOLTIP",
		"_NET_WM_WINDOW_TYPE_DND")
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
	innermost := chain[len(chain)-1]
	isEmbedded := innermost != client && slices.Contains(chain, client)
	window.DrawsTray = window.DrawsTray || isEmbedded && hosts[d.pidOf(innermost)]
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
	types := d.numbers(client, "_NET_WM_WINDOW_TYPE")
	return system.Window{
		ID:        uint64(client),
		Title:     text(title),
		App:       app,
		Bounds:    d.bounds(frame),
		DrawsTray: trayHosts[app.PID],
		Shell:     d.hasAnyAtom(types, "_NET_WM_WINDOW_TYPE_DOCK", "_NET_WM_WINDOW_TYPE_DESKTOP"),
	}
}

// text reads UTF-8, or the Latin-1 of older programs.
func text(value []byte) string {
	if !utf8.Valid(value) {
		value, _ = charmap.ISO8859_1.NewDecoder().Bytes(value) // every byte is a character
	}
	return string(value)
}

// pidOf asks the server first, since the pid that a window claims is wrong inside a sandbox.
func (d *Desktop) pidOf(window xproto.Window) int {
	if d.hasRes {
		spec := res.ClientIdSpec{Client: uint32(window), Mask: res.ClientIdMaskLocalClientPID}
		reply, err := res.QueryClientIds(d.x, 1, []res.ClientIdSpec{spec}).Reply()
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

// focusedFrame asks the server, since what the window manager reports lags behind.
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
