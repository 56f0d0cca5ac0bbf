//go:build linux

// Package x11 is the desktop of an X server: EWMH, XTEST and selections.
package x11

import (
	"image"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/res"
	"github.com/jezek/xgb/xinerama"
	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
	"github.com/kbinani/screenshot"

	"deskhand/desktop/internal/atspi"
	"deskhand/desktop/system"
	"deskhand/server/fault"
)

func init() {
	xgb.Logger.SetOutput(io.Discard) // it complains of every display that needs no authority file
}

// Desktop is a system.System.
type Desktop struct {
	*atspi.Reader
	session *session

	x    *xgb.Conn
	root xproto.Window
	// helper is a window that is never shown. It owns and receives selections.
	helper           xproto.Window
	hasXTEST, hasRes bool
	hasXinerama      bool
	xkb              xkb
	clipboard        clipboard
	lost             atomic.Bool

	mu        sync.Mutex
	atoms     map[string]xproto.Atom
	listeners []*listener
}

// Open connects to the display of this process.
func Open() (*Desktop, error) {
	sessionType := os.Getenv("XDG_SESSION_TYPE")
	if sessionType == "wayland" || os.Getenv("WAYLAND_DISPLAY") != "" && sessionType != "x11" {
		return nil, errWayland
	}
	if os.Getenv("DISPLAY") == "" {
		return nil, fault.Errorf(fault.Unavailable, "there is no desktop: Deskhand was started without DISPLAY").
			WithHint("Ask the user to start Deskhand from their desktop.")
	}
	x, err := xgb.NewConn()
	if err != nil {
		return nil, fault.Errorf(fault.Unavailable, "the display %s cannot be opened: %v", os.Getenv("DISPLAY"), err)
	}
	d := &Desktop{
		x:       x,
		root:    xproto.Setup(x).DefaultScreen(x).Root,
		atoms:   map[string]xproto.Atom{},
		session: new(session),
	}
	d.Reader = atspi.NewReader(d.session.bus)
	if err := d.prepare(); err != nil {
		x.Close()
		return nil, err
	}
	go d.dispatch()
	return d, nil
}

var errWayland = fault.Errorf(fault.Unavailable,
	"this is a Wayland session, where a program may neither see nor drive other programs' windows").
	WithHint("Ask the user to choose an X11 (Xorg) session on the login screen.")

// extensions guards xgb's tables, which it fills and reads without a lock.
var extensions sync.Mutex

func (d *Desktop) prepare() (err error) {
	if _, present := d.extension("XWAYLAND"); present {
		return errWayland
	}
	extensions.Lock()
	d.hasXTEST = xtest.Init(d.x) == nil
	d.hasRes = res.Init(d.x) == nil
	d.hasXinerama = xinerama.Init(d.x) == nil
	extensions.Unlock()
	d.xkb = d.openXKB()
	if d.helper, err = xproto.NewWindowId(d.x); err != nil {
		return err
	}
	return xproto.CreateWindowChecked(d.x, 0, d.helper, d.root, 0, 0, 1, 1, 0, xproto.WindowClassInputOnly, 0,
		xproto.CwEventMask, []uint32{xproto.EventMaskPropertyChange}).Check()
}

func (d *Desktop) extension(name string) (opcode byte, present bool) {
	reply, err := xproto.QueryExtension(d.x, uint16(len(name)), name).Reply()
	if err != nil {
		return 0, false
	}
	return reply.MajorOpcode, reply.Present
}

// Close implements system.System.
func (d *Desktop) Close() {
	d.x.Close()
	d.Reader.Close()
	d.session.close()
}

// Ready implements system.System.
func (d *Desktop) Ready() error {
	if d.lost.Load() {
		return fault.Errorf(fault.Unavailable,
			"the connection to the display has ended, as it does when the user logs out").
			WithHint("Ask the user to start Deskhand again from their desktop.")
	}
	if d.session.locked() {
		return system.ErrLocked
	}
	return nil
}

// Displays implements system.System.
func (d *Desktop) Displays() ([]image.Rectangle, error) {
	var displays []image.Rectangle
	if d.hasXinerama {
		reply, err := xinerama.QueryScreens(d.x).Reply()
		if err != nil {
			return nil, err
		}
		for _, screen := range reply.ScreenInfo {
			displays = append(displays, rectangle(screen.XOrg, screen.YOrg, screen.Width, screen.Height))
		}
	}
	if len(displays) == 0 {
		return nil, fault.Errorf(fault.Unavailable, "the X server lists no monitor")
	}
	return displays, nil
}

// Capture implements system.System.
func (d *Desktop) Capture(area image.Rectangle) (*image.RGBA, error) {
	displays, err := d.Displays()
	if err != nil {
		return nil, err
	}
	extensions.Lock()
	defer extensions.Unlock()
	return screenshot.CaptureRect(area.Sub(displays[0].Min)) // it counts from the main display
}

func rectangle(x, y int16, width, height uint16) image.Rectangle {
	return image.Rect(0, 0, int(width), int(height)).Add(image.Pt(int(x), int(y)))
}

func (d *Desktop) atom(name string) xproto.Atom {
	d.mu.Lock()
	atom, known := d.atoms[name]
	d.mu.Unlock()
	if known {
		return atom
	}
	reply, err := xproto.InternAtom(d.x, false, uint16(len(name)), name).Reply()
	if err != nil {
		return xproto.AtomNone // the request that uses it fails
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.atoms[name] = reply.Atom
	return reply.Atom
}

// property is empty if the window lacks it, or has gone.
func (d *Desktop) property(window xproto.Window, name string) []byte {
	reply, err := xproto.GetProperty(d.x, false, window, d.atom(name), xproto.AtomAny, 0, 4096).Reply()
	if err != nil {
		return nil
	}
	return reply.Value
}

func (d *Desktop) numbers(window xproto.Window, name string) []uint32 {
	return words(d.property(window, name))
}

func words(value []byte) []uint32 {
	var numbers []uint32
	for ; len(value) >= 4; value = value[4:] {
		numbers = append(numbers, xgb.Get32(value))
	}
	return numbers
}

func (d *Desktop) hasAnyAtom(atoms []uint32, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(atoms, uint32(d.atom(name))) })
}
