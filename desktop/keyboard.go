package desktop

import (
	"time"
	"unicode"

	"deskhand/desktop/keys"
	"deskhand/desktop/system"
	"deskhand/server/fault"
)

const (
	// maxStrokes can be typed well within a call.
	maxStrokes = 5000
	// burst is how many characters may be on their way to an app at once.
	burst = 24
	// dialogDelay is the time that an app has to open a dialog after Enter.
	dialogDelay = 60 * time.Millisecond
)

// Strokes are the characters that typing a text presses: any line end is one Enter.
func Strokes(text string) ([]rune, error) {
	var strokes []rune
	previous := rune(0)
	for _, character := range text {
		switch {
		case character == '\n' && previous == '\r':
		case character == '\r':
			strokes = append(strokes, '\n')
		case unicode.IsControl(character) && character != '\n' && character != '\t':
			return nil, fault.Errorf(fault.InvalidArgument,
				"the text holds the control character %U, which cannot be typed", character).
				WithHint("Use hotkey for keys such as escape and backspace.")
		default:
			strokes = append(strokes, character)
		}
		previous = character
		if len(strokes) > maxStrokes {
			return nil, fault.Errorf(fault.TooLarge, "at most %d characters can be typed at once", maxStrokes).
				WithHint("Use clipboard_write, and paste.")
		}
	}
	return strokes, nil
}

func (d *Driver) withKeyboard(use func(system.Keyboard) error) error {
	if err := d.Focus(); err != nil {
		return err
	}
	keyboard, err := d.sys.OpenKeyboard(d.ctx, d.window)
	if err != nil {
		return err
	}
	defer keyboard.Close()
	return use(keyboard)
}

// mayPressKey is checked before every key.
func (d *Driver) mayPressKey() error {
	if err := d.halted(); err != nil {
		return err
	}
	if !d.sys.HasFocus(d.window) {
		return fault.Errorf(fault.Conflict, "the focus moved away from the window of %s", d.window.App.Name()).
			WithHint("Look at the window before you send the rest.")
	}
	return nil
}

// Press presses a chord in the window.
func (d *Driver) Press(chord keys.Chord) error {
	return d.withKeyboard(func(keyboard system.Keyboard) error {
		if err := d.mayPressKey(); err != nil {
			return err
		}
		return keyboard.Press(chord)
	})
}

var whitespaceKeys = map[rune]keys.Key{'\n': keys.Enter, '\t': keys.Tab}

// Type types into the window, and says how many strokes it sent.
func (d *Driver) Type(strokes []rune) (sent int, _ error) {
	err := d.withKeyboard(func(keyboard system.Keyboard) error {
		for i, character := range strokes {
			if err := d.pace(strokes[:i]); err != nil {
				return err
			}
			if err := d.mayPressKey(); err != nil {
				return err
			}
			var err error
			if key, isKey := whitespaceKeys[character]; isKey {
				err = keyboard.Press(keys.Chord{key})
			} else {
				err = keyboard.Type(strokes[i:])
			}
			if err != nil {
				return err
			}
			sent++
		}
		return nil
	})
	return sent, err
}

// pace lets the app catch up now and then, and looks at the whole desktop again.
func (d *Driver) pace(sent []rune) error {
	if len(sent) == 0 {
		return nil
	}
	_, wasKey := whitespaceKeys[sent[len(sent)-1]]
	// A menu or a lock screen takes the keys without moving the focus.
	if !wasKey && len(sent)%burst != 0 && !d.sys.UserHoldsKeys() && !d.sys.Grabbed() {
		return nil
	}
	if err := d.Sync(); err != nil {
		return err
	}
	if sent[len(sent)-1] == '\n' {
		if err := system.Pause(d.ctx, dialogDelay); err != nil {
			return err
		}
	}
	return d.check()
}
