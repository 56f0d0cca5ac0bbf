// Package keys names keys and chords, the same on every platform.
package keys

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Key is one lower-case character, or one of the names in Named.
type Key string

// The modifiers. Super is the Windows key, and Command on a Mac.
const (
	Ctrl  Key = "ctrl"
	Alt   Key = "alt"
	Shift Key = "shift"
	Super Key = "super"
)

// The keys that text can hold.
const (
	Enter Key = "enter"
	Tab   Key = "tab"
)

// Modifiers are in the order in which they are pressed and written.
var Modifiers = []Key{Ctrl, Alt, Shift, Super}

// Codes are a key's numbers on each platform.
type Codes struct {
	Keysym     uint32 // X11
	VirtualKey uint16 // Windows
	Extended   bool   // Windows: it has a twin on the keypad
	Mac        uint16 // NotOnMac if a Mac has no such key
}

// NotOnMac is no key's code.
const NotOnMac = 0xFFFF

// Named are the keys that are not a character.
var Named = withFunctionKeys(map[Key]Codes{
	Ctrl:          {0xffe3, 0x11, false, 59},
	Alt:           {0xffe9, 0x12, false, 58},
	Shift:         {0xffe1, 0x10, false, 56},
	Super:         {0xffeb, 0x5B, true, 55},
	Enter:         {0xff0d, 0x0D, false, 36},
	Tab:           {0xff09, 0x09, false, 48},
	"escape":      {0xff1b, 0x1B, false, 53},
	"space":       {0x0020, 0x20, false, 49},
	"backspace":   {0xff08, 0x08, false, 51},
	"delete":      {0xffff, 0x2E, true, 117},
	"insert":      {0xff63, 0x2D, true, NotOnMac},
	"home":        {0xff50, 0x24, true, 115},
	"end":         {0xff57, 0x23, true, 119},
	"pageup":      {0xff55, 0x21, true, 116},
	"pagedown":    {0xff56, 0x22, true, 121},
	"left":        {0xff51, 0x25, true, 123},
	"up":          {0xff52, 0x26, true, 126},
	"right":       {0xff53, 0x27, true, 124},
	"down":        {0xff54, 0x28, true, 125},
	"menu":        {0xff67, 0x5D, true, NotOnMac},
	"pause":       {0xff13, 0x13, false, NotOnMac},
	"printscreen": {0xff61, 0x2C, true, NotOnMac},
})

func withFunctionKeys(named map[Key]Codes) map[Key]Codes {
	for i, mac := range []uint16{122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111} {
		named[Key(fmt.Sprintf("f%d", i+1))] = Codes{Keysym: 0xffbe + uint32(i), VirtualKey: 0x70 + uint16(i), Mac: mac}
	}
	return named
}

var aliases = map[Key]Key{
	"control": Ctrl, "option": Alt, "win": Super, "windows": Super, "cmd": Super, "command": Super, "meta": Super,
	"return": Enter, "esc": "escape", "del": "delete", "ins": "insert", "pgup": "pageup", "pgdn": "pagedown",
	"arrowleft": "left", "arrowright": "right", "arrowup": "up", "arrowdown": "down",
	"plus": "+", "minus": "-", "apps": "menu",
}

// Rune returns the character of a key that is one.
func (k Key) Rune() (rune, bool) {
	r, size := utf8.DecodeRuneInString(string(k))
	return r, size == len(k) && r != utf8.RuneError && unicode.IsGraphic(r)
}

// Chord is keys that go down in order and come up in reverse: modifiers, then
// at most one other key.
type Chord []Key

// Parse reads a chord such as "ctrl+shift+s".
func Parse(text string) (Chord, error) {
	spelled := strings.ToLower(strings.TrimSpace(text))
	before, ok := strings.CutSuffix(spelled, "+")
	if ok && (before == "" || strings.HasSuffix(strings.TrimSpace(before), "+")) {
		spelled = before + "plus"
	}
	var held, others []Key
	for name := range strings.SplitSeq(spelled, "+") {
		key, err := parseKey(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		if slices.Contains(Modifiers, key) {
			held = append(held, key)
			continue
		}
		others = append(others, key)
		if len(others) > 1 {
			return nil, fmt.Errorf("%.60q has more than one key beside ctrl, alt, shift and super", text)
		}
	}
	chord := slices.DeleteFunc(slices.Clone(Modifiers), func(modifier Key) bool {
		return !slices.Contains(held, modifier)
	})
	return append(chord, others...), nil
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func parseKey(name string) (Key, error) {
	if _, ok := Key(name).Rune(); ok {
		return Key(name), nil
	}
	key := Key(separators.Replace(name))
	if alias, ok := aliases[key]; ok {
		return alias, nil
	}
	if _, ok := Named[key]; !ok {
		return "", fmt.Errorf("%.40q is no key: use one character, f1 to f12, or a name such as ctrl, enter, tab, "+
			"escape, delete, pagedown or left", name)
	}
	return key, nil
}

func (c Chord) String() string {
	names := make([]string, len(c))
	for i, key := range c {
		names[i] = string(key)
	}
	return strings.Join(names, "+")
}

// Has reports whether a key is part of the chord.
func (c Chord) Has(key Key) bool { return slices.Contains(c, key) }

// Last is the key that the others modify.
func (c Chord) Last() Key { return c[len(c)-1] }
