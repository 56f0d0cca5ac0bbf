// Package win32 is the desktop of Windows.
package win32

import (
	"image"
	"slices"
	"unsafe"

	"github.com/kbinani/screenshot"
	"github.com/lxn/win"
	"golang.org/x/sys/windows"

	"deskhand/desktop/internal/access"
	"deskhand/desktop/internal/user32"
	"deskhand/desktop/system"
	"deskhand/server/fault"
)

var (
	openInputDesktop    = user32.DLL.NewProc("OpenInputDesktop")
	closeDesktop        = user32.DLL.NewProc("CloseDesktop")
	enumDisplayMonitors = user32.DLL.NewProc("EnumDisplayMonitors")
	querySession        = windows.NewLazySystemDLL("wtsapi32.dll").NewProc("WTSQuerySessionInformationW")
)

// Desktop is a system.System.
type Desktop struct{ access.Reader }

// Open has nothing to connect to.
func Open() (*Desktop, error) { return new(Desktop), nil }

// Close implements system.System.
func (*Desktop) Close() {}

// Ready implements system.System.
func (*Desktop) Ready() error {
	if err := sessionReady(); err != nil {
		return err
	}
	const readObjects = 0x1
	input, _, _ := openInputDesktop.Call(0, 0, readObjects)
	if input == 0 {
		return fault.Errorf(fault.Unavailable, "the screen is locked, or Windows is showing a security prompt").
			WithHint("Ask the user to unlock it, or to answer the prompt.")
	}
	_, _, _ = closeDesktop.Call(input)
	return nil
}

// sessionInfo is the start of WTSINFOEXW.
type sessionInfo struct {
	level, _, id uint32
	state, flags int32
}

// sessionReady notices the lock screen's cover picture, which is drawn on the user's own desktop.
func sessionReady() error {
	const currentSession, infoEx, locked = 0xFFFFFFFF, 25, 0
	var info *sessionInfo
	var size uint32
	ok, _, _ := querySession.Call(0, currentSession, infoEx, uintptr(unsafe.Pointer(&info)),
		uintptr(unsafe.Pointer(&size)))
	if ok == 0 || info == nil {
		return nil
	}
	defer windows.WTSFreeMemory(uintptr(unsafe.Pointer(info)))
	switch {
	case uintptr(size) < unsafe.Sizeof(*info):
	case info.state == windows.WTSDisconnected:
		return fault.Errorf(fault.Unavailable, "nobody is connected to this Windows session, so it has no screen").
			WithHint("Ask the user to connect to it again.")
	case info.flags == locked:
		return system.ErrLocked
	}
	return nil
}

// noteMonitor is made once: a process may have only so many callbacks, and none is ever freed.
var noteMonitor = windows.NewCallback(
	func(_ win.HMONITOR, _ win.HDC, bounds *win.RECT, displays *[]image.Rectangle) uintptr {
		*displays = append(*displays, user32.Rectangle(*bounds))
		return 1
	})

// Displays implements system.System.
func (*Desktop) Displays() ([]image.Rectangle, error) {
	defer user32.InPixels()()
	var displays []image.Rectangle
	_, _, _ = enumDisplayMonitors.Call(0, 0, noteMonitor, uintptr(unsafe.Pointer(&displays)))
	main := slices.IndexFunc(displays, image.Point{}.In)
	if main < 0 {
		return nil, fault.Errorf(fault.Unavailable, "Windows lists no monitor")
	}
	return slices.Concat(displays[main:main+1], displays[:main], displays[main+1:]), nil
}

// Capture implements system.System.
func (*Desktop) Capture(area image.Rectangle) (*image.RGBA, error) {
	defer user32.InPixels()()
	picture, err := screenshot.CaptureRect(area)
	if err != nil {
		return nil, fault.Errorf(fault.Unavailable, "Windows gave no picture of the screen (%v)", err).
			WithHint("A remote session that is minimized has none.")
	}
	return picture, nil
}
