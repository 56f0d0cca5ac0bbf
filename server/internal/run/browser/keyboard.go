package browser

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/chromedp/cdproto/input"

	"deskhand/desktop/keys"
)

// domKeys are the names that pages know keys by, where they are not ours with a capital.
var domKeys = map[keys.Key]string{
	keys.Ctrl:     "Control",
	keys.Super:    "Meta",
	"space":       " ",
	"pageup":      "PageUp",
	"pagedown":    "PageDown",
	"menu":        "ContextMenu",
	"printscreen": "PrintScreen",
	"left":        "ArrowLeft",
	"up":          "ArrowUp",
	"right":       "ArrowRight",
	"down":        "ArrowDown",
}

var modifierBits = map[keys.Key]int64{keys.Alt: 1, keys.Ctrl: 2, keys.Super: 4, keys.Shift: 8}

func keyEvent(key keys.Key, chord keys.Chord) input.DispatchKeyEventParams {
	character, isCharacter := key.Rune()
	if !isCharacter {
		name := cmp.Or(domKeys[key], strings.ToUpper(string(key[:1]))+string(key[1:]))
		event := input.DispatchKeyEventParams{
			Key:                   name,
			Code:                  name,
			WindowsVirtualKeyCode: int64(keys.Named[key].VirtualKey),
		}
		event.Text = map[keys.Key]string{keys.Enter: "\r", "space": " "}[key]
		if key == "space" {
			event.Code = "Space"
		} else if modifierBits[key] != 0 {
			event.Code += "Left"
		}
		return event
	}
	capital := unicode.ToUpper(character)
	if chord.Has(keys.Shift) {
		character = capital
	}
	event := input.DispatchKeyEventParams{Key: string(character), Text: string(character)}
	if capital >= 'A' && capital <= 'Z' {
		event.Code = fmt.Sprintf("Key%c", capital)
		event.WindowsVirtualKeyCode = int64(capital)
	} else if capital >= '0' && capital <= '9' {
		event.Code = fmt.Sprintf("Digit%c", capital)
		event.WindowsVirtualKeyCode = int64(capital)
	}
	return event
}

// ReachesClipboard reports a chord that pastes, copies or cuts, which in a page uses the user's own clipboard.
func ReachesClipboard(chord keys.Chord) bool {
	last := chord.Last()
	withCommand := chord.Has(keys.Ctrl) || chord.Has(keys.Super)
	if withCommand && (last == "v" || last == "c" || last == "x" || last == "insert") {
		return true
	}
	return chord.Has(keys.Shift) && (last == "insert" || last == "delete")
}

// Press presses a chord wherever the keyboard is.
func (t *Tab) Press(ctx context.Context, chord keys.Chord) (err error) {
	var held int64
	send := func(kind input.DispatchKeyEventType, key keys.Key) {
		event := keyEvent(key, chord)
		event.Type, event.Modifiers = kind, held
		if kind == "keyUp" || held&^modifierBits[keys.Shift] != 0 {
			event.Text = ""
		}
		if event.Text == "" && kind == "keyDown" {
			event.Type = "rawKeyDown"
		}
		// On macOS the menu handles this shortcut, so the key alone would select nothing.
		if runtime.GOOS == "darwin" && kind == "keyDown" && chord.String() == "super+a" && key == "a" {
			event.Commands = []string{"selectAll"}
		}
		_, failure := call(ctx, t, t.wire, input.DispatchKeyEvent, event)
		err = cmp.Or(err, failure)
	}
	for _, key := range chord {
		held |= modifierBits[key]
		send("keyDown", key)
	}
	for _, key := range slices.Backward(chord) {
		held &^= modifierBits[key]
		send("keyUp", key)
	}
	return err
}
