package win32

import (
	"context"
	"runtime"
	"strings"
	"time"
	"unicode/utf16"
	"unsafe"

	"github.com/lxn/win"
	"golang.org/x/sys/windows"

	"deskhand/desktop/internal/user32"
	"deskhand/desktop/system"
	"deskhand/server/fault"
)

var (
	registerClipboardFormat = user32.DLL.NewProc("RegisterClipboardFormatW")
	globalSize              = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalSize")
)

func withClipboard(ctx context.Context, use func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	owner := win.CreateWindowEx(0, windows.StringToUTF16Ptr("STATIC"), nil, 0, 0, 0, 0, 0, win.HWND_MESSAGE, 0, 0, nil)
	defer win.DestroyWindow(owner)
	if !system.Await(ctx, 2*time.Second, func() bool { return win.OpenClipboard(owner) }) {
		return fault.Errorf(fault.Busy, "another program keeps the clipboard open").WithHint("Try again shortly.")
	}
	defer win.CloseClipboard()
	return use()
}

// ReadClipboard implements system.System. Line ends come as \n.
func (*Desktop) ReadClipboard(ctx context.Context) (text string, _ error) {
	err := withClipboard(ctx, func() error {
		const secretFormat = "ExcludeClipboardContentFromMonitorProcessing"
		concealed, _, _ := registerClipboardFormat.Call(uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(secretFormat))))
		if win.IsClipboardFormatAvailable(uint32(concealed)) {
			return system.ErrClipboardConcealed
		}
		memory := win.HGLOBAL(win.GetClipboardData(win.CF_UNICODETEXT))
		if memory == 0 {
			return nil
		}
		size, _, _ := globalSize.Call(uintptr(memory))
		if size/2 > system.MaxClipboard+1 {
			return system.ErrClipboardTooLarge
		}
		if units := (*uint16)(win.GlobalLock(memory)); units != nil {
			defer win.GlobalUnlock(memory)
			text = strings.ReplaceAll(user32.Text(unsafe.Slice(units, size/2)), "\r\n", "\n")
		}
		return nil
	})
	return text, err
}

// WriteClipboard implements system.System. Line ends go as \r\n, which older controls need.
func (*Desktop) WriteClipboard(ctx context.Context, text string) error {
	units := append(utf16.Encode([]rune(user32.WithCRLF(text))), 0)
	return withClipboard(ctx, func() error {
		memory := win.GlobalAlloc(win.GMEM_MOVEABLE, uintptr(2*len(units)))
		if target := (*uint16)(win.GlobalLock(memory)); target != nil {
			copy(unsafe.Slice(target, len(units)), units)
			win.GlobalUnlock(memory)
			if win.EmptyClipboard() && win.SetClipboardData(win.CF_UNICODETEXT, win.HANDLE(memory)) != 0 {
				return nil
			}
		}
		win.GlobalFree(memory)
		return fault.Errorf(fault.Unavailable, "Windows did not take the text for the clipboard")
	})
}
