package win32

import (
	"context"
	"image"
	"slices"
	"time"
	"unicode"
	"unicode/utf16"
	"unsafe"

	"github.com/lxn/win"
	"golang.org/x/sys/windows"

	"deskhand/desktop/internal/user32"
	"deskhand/desktop/keys"
	"deskhand/desktop/system"
	"deskhand/server/fault"
)

var (
	getAsyncKeyState = user32.DLL.NewProc("GetAsyncKeyState")
	mapVirtualKey    = user32.DLL.NewProc("MapVirtualKeyW")
	vkKeyScanEx      = user32.DLL.NewProc("VkKeyScanExW")
)

// strokeGap is for apps that lose characters which come all at once.
const strokeGap = 4 * time.Millisecond

var errBlocked = fault.Errorf(fault.Unavailable,
	"Windows did not accept the input: the screen may be locked, or another program blocks input")

// CanSend implements system.System.
func (*Desktop) CanSend() error { return nil }

// Grabbed implements system.System. On Windows a menu's program is in the foreground.
func (*Desktop) Grabbed() bool { return false }

// UserHoldsKeys implements system.System.
func (*Desktop) UserHoldsKeys() bool {
	return slices.ContainsFunc([]uintptr{
		win.VK_CONTROL, win.VK_MENU, win.VK_SHIFT, win.VK_LWIN, win.VK_RWIN,
	}, func(key uintptr) bool {
		state, _, _ := getAsyncKeyState.Call(key)
		return int16(state) < 0
	})
}

func sendMouse(event win.MOUSEINPUT) error {
	input := win.MOUSE_INPUT{Type: win.INPUT_MOUSE, Mi: event}
	if win.SendInput(1, unsafe.Pointer(&input), int32(unsafe.Sizeof(input))) != 1 {
		return errBlocked
	}
	return nil
}

// Pointer implements system.System.
func (*Desktop) Pointer() (image.Point, error) {
	defer user32.InPixels()()
	var at win.POINT
	if !win.GetCursorPos(&at) {
		return image.Point{}, errBlocked
	}
	return image.Pt(int(at.X), int(at.Y)), nil
}

func virtualScreen() image.Rectangle {
	metric := func(index int32) int { return int(win.GetSystemMetrics(index)) }
	return image.Rect(0, 0, metric(win.SM_CXVIRTUALSCREEN), metric(win.SM_CYVIRTUALSCREEN)).
		Add(image.Pt(metric(win.SM_XVIRTUALSCREEN), metric(win.SM_YVIRTUALSCREEN)))
}

// normalized is the middle of a pixel, on SendInput's scale of 65,536 steps over all monitors.
func normalized(point image.Point, screen image.Rectangle) image.Point {
	offset := point.Sub(screen.Min)
	return image.Pt((2*offset.X+1)*32768/screen.Dx(), (2*offset.Y+1)*32768/screen.Dy())
}

// MovePointer implements system.System.
func (d *Desktop) MovePointer(to image.Point) error {
	defer user32.InPixels()()
	at := normalized(to, virtualScreen())
	err := sendMouse(win.MOUSEINPUT{
		Dx:      int32(at.X),
		Dy:      int32(at.Y),
		DwFlags: win.MOUSEEVENTF_MOVE | win.MOUSEEVENTF_ABSOLUTE | win.MOUSEEVENTF_VIRTUALDESK,
	})
	if now, _ := d.Pointer(); err == nil && now != to { // monitors of mixed scaling round it off
		win.SetCursorPos(int32(to.X), int32(to.Y))
	}
	return err
}

// SetButton implements system.System.
func (*Desktop) SetButton(button system.Button, down bool) error {
	flags := map[system.Button]uint32{
		system.Left:   win.MOUSEEVENTF_LEFTDOWN,
		system.Middle: win.MOUSEEVENTF_MIDDLEDOWN,
		system.Right:  win.MOUSEEVENTF_RIGHTDOWN,
	}
	if win.GetSystemMetrics(win.SM_SWAPBUTTON) != 0 { // SendInput names the physical buttons
		flags[system.Left], flags[system.Right] = flags[system.Right], flags[system.Left]
	}
	if down {
		return sendMouse(win.MOUSEINPUT{DwFlags: flags[button]})
	}
	return sendMouse(win.MOUSEINPUT{DwFlags: flags[button] << 1}) // each UP is the bit above its DOWN
}

// Scroll implements system.System.
func (*Desktop) Scroll(right, down int) error {
	const notch = 120
	for flag, notches := range map[uint32]int{win.MOUSEEVENTF_WHEEL: -down, win.MOUSEEVENTF_HWHEEL: right} {
		if notches != 0 {
			if err := sendMouse(win.MOUSEINPUT{DwFlags: flag, MouseData: uint32(int32(notches * notch))}); err != nil {
				return err
			}
		}
	}
	return nil
}

type keyboard struct{ layout windows.Handle }

// OpenKeyboard implements system.System.
func (*Desktop) OpenKeyboard(_ context.Context, window system.Window) (system.Keyboard, error) {
	return keyboard{windows.GetKeyboardLayout(win.GetWindowThreadProcessId(win.HWND(window.ID), nil))}, nil
}

func (keyboard) Close() {}

// sendKeys sends all in one call, which nothing can come between.
func sendKeys(events []win.KEYBDINPUT) error {
	inputs := make([]win.KEYBD_INPUT, len(events))
	for i, event := range events {
		inputs[i] = win.KEYBD_INPUT{Type: win.INPUT_KEYBOARD, Ki: event}
	}
	defer time.Sleep(strokeGap)
	if win.SendInput(uint32(len(inputs)), unsafe.Pointer(&inputs[0]),
		int32(unsafe.Sizeof(inputs[0]))) != uint32(len(inputs)) {
		return errBlocked
	}
	return nil
}

func released(event win.KEYBDINPUT) win.KEYBDINPUT {
	event.DwFlags |= win.KEYEVENTF_KEYUP
	return event
}

func (keyboard) Type(text []rune) error {
	var events []win.KEYBDINPUT
	for _, unit := range utf16.AppendRune(nil, text[0]) {
		down := win.KEYBDINPUT{WScan: unit, DwFlags: win.KEYEVENTF_UNICODE}
		events = append(events, down, released(down))
	}
	return sendKeys(events)
}

func (k keyboard) Press(chord keys.Chord) error {
	codes, err := k.codesOf(chord)
	if err != nil {
		return err
	}
	var downs, ups []win.KEYBDINPUT
	for _, code := range codes {
		scan, _, _ := mapVirtualKey.Call(uintptr(code.VirtualKey), 0)
		down := win.KEYBDINPUT{WVk: code.VirtualKey, WScan: uint16(scan)}
		if code.Extended {
			down.DwFlags = win.KEYEVENTF_EXTENDEDKEY
		}
		downs = append(downs, down)
		ups = slices.Insert(ups, 0, released(down))
	}
	if err = sendKeys(append(downs, ups...)); err != nil {
		_ = sendKeys(ups) // in case some went down
	}
	return err
}

func (k keyboard) codesOf(chord keys.Chord) ([]keys.Codes, error) {
	var codes []keys.Codes
	for _, key := range chord {
		character, isCharacter := key.Rune()
		switch {
		case !isCharacter:
			codes = append(codes, keys.Named[key])
		case character >= 'a' && character <= 'z' || character >= '0' && character <= '9': // the same in every layout
			codes = append(codes, keys.Codes{VirtualKey: uint16(unicode.ToUpper(character))})
		default:
			found, _, _ := vkKeyScanEx.Call(uintptr(character), uintptr(k.layout))
			if int16(found) == -1 || character > 0xFFFF {
				return nil, fault.Errorf(fault.InvalidArgument, "the keyboard layout has no key for %q", character).
					WithHint("keyboard_type types any character.")
			}
			for bit, modifier := range []keys.Key{keys.Shift, keys.Ctrl, keys.Alt} {
				if found&(0x100<<bit) != 0 && !chord.Has(modifier) {
					codes = append(codes, keys.Named[modifier])
				}
			}
			codes = append(codes, keys.Codes{VirtualKey: uint16(found & 0xFF)})
		}
	}
	return codes, nil
}
