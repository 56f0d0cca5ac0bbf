package win32

import (
	"context"
	"slices"
	"time"
	"unicode"
	"unicode/utf16"
	"unsafe"

	"github.com/lxn/win"
	"golang.org/x/sys/windows"

	"deskhand/desktop/keys"
	"deskhand/desktop/system"
	"deskhand/server/fault"
)

type keyboard struct{ layout windows.Handle }

// OpenKeyboard implements system.System.
func (*Desktop) OpenKeyboard(_ context.Context, window system.Window) (system.Keyboard, error) {
	return keyboard{windows.GetKeyboardLayout(win.GetWindowThreadProcessId(win.HWND(window.ID), nil))}, nil
}

func (keyboard) Close() {}

// sendKeys sends all the events in one call, so that no other input comes between them.
func sendKeys(events []win.KEYBDINPUT) error {
	inputs := make([]win.KEYBD_INPUT, len(events))
	for i, event := range events {
		inputs[i] = win.KEYBD_INPUT{Type: win.INPUT_KEYBOARD, Ki: event}
	}
	defer time.Sleep(strokeGap)
	count := uint32(len(inputs))
	sent := win.SendInput(count, unsafe.Pointer(&inputs[0]), int32(unsafe.Sizeof(inputs[0])))
	if sent != count {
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
