package win32

import (
	"context"
	"image"
	"slices"
	"strings"
	"unsafe"

	"github.com/lxn/win"
	"golang.org/x/sys/windows"

	"deskhand/desktop/internal/user32"
	"deskhand/desktop/system"
)

var (
	showWindowAsync = user32.DLL.NewProc("ShowWindowAsync")
	// The one in lxn/win passes the point as 32-bit Windows takes it.
	windowFromPoint = user32.DLL.NewProc("WindowFromPoint")
)

// Window classes, which unlike titles are never translated.
var (
	trayClasses  = []string{"Shell_TrayWnd", "NotifyIconOverflowWindow", "TopLevelWindowForOverflowXamlIsland"}
	shellClasses = []string{
		"Shell_SecondaryTrayWnd", "Progman", "WorkerW", "ConsoleWindowClass", "CASCADIA_HOSTING_WINDOW_CLASS",
	}
	menuClasses       = []string{"#32768", "ComboLBox"}
	decorationClasses = []string{"tooltips_class32", "SysShadow"}
)

var noteWindow = windows.NewCallback(func(window win.HWND, all *[]win.HWND) uintptr {
	*all = append(*all, window)
	return 1
})

// Windows implements system.System.
func (*Desktop) Windows() ([]system.Window, error) {
	defer user32.InPixels()()
	all := new([]win.HWND)
	if err := windows.EnumWindows(noteWindow, unsafe.Pointer(all)); err != nil {
		return nil, err
	}
	// EnumWindows leaves out the Start menu, Search and a Store app that fills the screen.
	if front := win.GetForegroundWindow(); front != win.GetDesktopWindow() && !slices.Contains(*all, front) {
		*all = slices.Insert(*all, 0, front)
	}
	var shown []system.Window
	processes := processes{}
	for _, handle := range *all {
		if isShown(handle) {
			shown = append(shown, describe(handle, processes))
		}
	}
	return append(shown, describe(win.GetDesktopWindow(), processes)), nil
}

func isShown(window win.HWND) bool {
	const clickThrough = win.WS_EX_LAYERED | win.WS_EX_TRANSPARENT
	isClickThrough := win.GetWindowLong(window, win.GWL_EXSTYLE)&clickThrough == clickThrough
	if !win.IsWindowVisible(window) || isClickThrough || user32.Bounds(window).Empty() {
		return false
	}
	// It is cloaked on another virtual desktop, and while a Store app sleeps.
	var cloaked uint32
	_ = windows.DwmGetWindowAttribute(windows.HWND(window), windows.DWMWA_CLOAKED, unsafe.Pointer(&cloaked), 4)
	return cloaked == 0 && !slices.Contains(decorationClasses, user32.Class(window))
}

// WindowAt implements system.System.
func (*Desktop) WindowAt(point image.Point) (system.Window, error) {
	defer user32.InPixels()()
	innermost, _, _ := windowFromPoint.Call(uintptr(uint32(point.X)) | uintptr(uint32(point.Y))<<32)
	window := win.GetAncestor(win.HWND(innermost), win.GA_ROOT)
	if window == 0 {
		window = win.GetDesktopWindow()
	}
	return describe(window, processes{}), nil
}

func describe(handle win.HWND, known processes) system.Window {
	if handle == win.GetDesktopWindow() {
		return system.Window{
			ID:     uint64(handle),
			App:    system.App{Class: "the desktop"},
			Bounds: virtualScreen(),
			Shell:  true,
		}
	}
	class := user32.Class(handle)
	process := known.of(contentOf(handle))
	window := system.Window{
		ID:        uint64(handle),
		Title:     user32.Title(handle),
		App:       process.App,
		Bounds:    visibleBounds(handle),
		Elevated:  process.elevated,
		Disabled:  !win.IsWindowEnabled(handle),
		Active:    handle == win.GetForegroundWindow(),
		Hidden:    win.IsIconic(handle),
		DrawsTray: slices.Contains(trayClasses, class),
	}
	window.Shell = window.DrawsTray || slices.Contains(shellClasses, class)
	isFrameless := user32.Style(handle)&(win.WS_POPUP|win.WS_CAPTION) == win.WS_POPUP
	isTool := win.GetWindowLong(handle, win.GWL_EXSTYLE)&(win.WS_EX_TOOLWINDOW|win.WS_EX_NOACTIVATE) != 0
	looksLikeMenu := isFrameless && isTool && window.Title == "" && !window.Shell
	window.Popup = slices.Contains(menuClasses, class) || looksLikeMenu
	return window
}

// contentOf looks into the frame that one host process draws for every Store app.
func contentOf(window win.HWND) win.HWND {
	if user32.Class(window) == "ApplicationFrameWindow" {
		for _, child := range user32.Children(window) {
			if strings.HasPrefix(user32.Class(child), "Windows.UI.Core.") {
				return child
			}
		}
	}
	return window
}

func visibleBounds(window win.HWND) image.Rectangle {
	var frame win.RECT
	const attribute, size = windows.DWMWA_EXTENDED_FRAME_BOUNDS, uint32(unsafe.Sizeof(frame))
	if err := windows.DwmGetWindowAttribute(windows.HWND(window), attribute, unsafe.Pointer(&frame), size); err != nil {
		return user32.Bounds(window)
	}
	return user32.Rectangle(frame)
}

// HasFocus implements system.System. A minimized window can be in the
// foreground, but its controls get no keys.
func (*Desktop) HasFocus(window system.Window) bool {
	handle := win.HWND(window.ID)
	return win.GetForegroundWindow() == handle && !win.IsIconic(handle)
}

// Manage implements system.System.
func (d *Desktop) Manage(window system.Window, change system.WindowChange, bounds image.Rectangle) error {
	defer user32.InPixels()()
	handle := win.HWND(window.ID)
	show := func(how uintptr) { _, _, _ = showWindowAsync.Call(uintptr(handle), how) }
	switch change {
	case system.Focus:
		if win.IsIconic(handle) {
			show(win.SW_RESTORE)
		}
		// A window that its own dialog has disabled must not be given the keyboard.
		if win.IsWindowEnabled(handle) {
			bringToFront(handle)
		}
	case system.Minimize:
		show(win.SW_MINIMIZE)
	case system.Maximize:
		show(win.SW_MAXIMIZE)
	case system.Restore:
		show(win.SW_RESTORE)
	case system.Close:
		win.PostMessage(handle, win.WM_SYSCOMMAND, win.SC_CLOSE, 0)
	case system.Place:
		if win.IsZoomed(handle) {
			win.ShowWindow(handle, win.SW_RESTORE)
		}
		outer := user32.Bounds(handle)
		visible := visibleBounds(handle)
		at := bounds.Min.Add(outer.Min.Sub(visible.Min))
		size := bounds.Size().Add(outer.Size().Sub(visible.Size()))
		const async = 0x4000
		win.SetWindowPos(handle, 0, int32(at.X), int32(at.Y), int32(size.X), int32(size.Y),
			win.SWP_NOZORDER|win.SWP_NOACTIVATE|async)
	}
	return nil
}

// bringToFront first sends a mouse move of no distance: Windows lets only the
// process that gave the last input choose the foreground window.
func bringToFront(window win.HWND) {
	_ = sendMouse(win.MOUSEINPUT{DwFlags: win.MOUSEEVENTF_MOVE}) // the caller notices if the focus does not move
	win.SetForegroundWindow(window)
}

// Sync implements system.System.
func (*Desktop) Sync(_ context.Context, window system.Window) error {
	handle := win.HWND(window.ID)
	if handle == win.GetDesktopWindow() {
		return nil
	}
	_, ok := user32.Send(handle, system.AnswerWithin, win.WM_NULL, 0, 0)
	if !ok && windows.IsWindow(windows.HWND(handle)) {
		return system.NotAnswering(window)
	}
	return nil
}
