//go:build linux

package x11

import (
	"context"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"

	"deskhand/desktop/keys"
	"deskhand/desktop/system"
	"deskhand/server/fault"
)

// catchUp is the time given to an app that cannot say when it has read its keys.
const catchUp = 200 * time.Millisecond

// keymap is the first layout of the keyboard.
type keymap struct {
	plain, shifted map[xproto.Keysym]xproto.Keycode
	// unused keys have no symbol.
	unused []xproto.Keycode
}

func (d *Desktop) keymap() (keymap, error) {
	setup := xproto.Setup(d.x)
	reply, err := xproto.GetKeyboardMapping(d.x, setup.MinKeycode, byte(setup.MaxKeycode-setup.MinKeycode+1)).Reply()
	if err != nil {
		return keymap{}, err
	}
	m := keymap{plain: map[xproto.Keysym]xproto.Keycode{}, shifted: map[xproto.Keysym]xproto.Keycode{}}
	symbolsByKey := slices.Collect(slices.Chunk(reply.Keysyms, int(reply.KeysymsPerKeycode)))
	// From the top down, so that the main keys win over their twins.
	for i, symbols := range slices.Backward(symbolsByKey) {
		code := setup.MinKeycode + xproto.Keycode(i)
		if slices.Max(symbols) == 0 && code > setup.MinKeycode { // some toolkits take the lowest code for no key
			m.unused = append(m.unused, code)
		}
		m.plain[symbols[0]] = code
		m.shifted[symbols[min(1, len(symbols)-1)]] = code
	}
	return m, nil
}

func keysymOf(character rune) xproto.Keysym {
	const unicodeBase = 0x01000000
	if character < 0x100 {
		return xproto.Keysym(character)
	}
	return xproto.Keysym(unicodeBase + character)
}

func keysymOfKey(key keys.Key) xproto.Keysym {
	if character, ok := key.Rune(); ok {
		return keysymOf(character)
	}
	return xproto.Keysym(keys.Named[key].Keysym)
}

// keyboard types a character that the layout lacks by mapping it to an unused key
// for a while. Each such mapping makes every program load the map again, so it makes few.
type keyboard struct {
	keymap
	d      *Desktop
	ctx    context.Context
	window system.Window
	before xkbState

	// remapped holds the plain and the shifted symbol of each unused key that has been mapped.
	remapped [][2]xproto.Keysym
	// remapCount counts the mappings so far. The unused keys take turns.
	remapCount int
	// unread are the keys that have been pressed since the app last caught up.
	unread map[xproto.Keycode]bool
}

// OpenKeyboard implements system.System. Until Close, the first layout is in
// force and Caps Lock is off.
func (d *Desktop) OpenKeyboard(ctx context.Context, window system.Window) (system.Keyboard, error) {
	k := &keyboard{d: d, ctx: ctx, window: window, before: d.xkb.state(), unread: map[xproto.Keycode]bool{}}
	// XTEST is a keyboard with its own map, which is shown only once it has been used.
	err := d.fakeInput(xproto.KeyRelease, byte(xproto.Setup(d.x).MinKeycode)).Check()
	if err == nil {
		k.keymap, err = d.keymap()
	}
	if err == nil {
		err = d.xkb.lock(0, xproto.ModMaskLock, 0)
	}
	return k, err
}

func (k *keyboard) Type(text []rune) error {
	symbol := keysymOf(text[0])
	if k.keysFor(symbol) == nil {
		// The key's other level goes to the next character that will need one.
		other := slices.IndexFunc(text, func(next rune) bool {
			return next != text[0] && next >= ' ' && k.keysFor(keysymOf(next)) == nil
		})
		if err := k.remapUnusedKey(symbol, keysymOf(text[max(other, 0)])); err != nil {
			return err
		}
	}
	return k.stroke(k.keysFor(symbol))
}

func (k *keyboard) Press(chord keys.Chord) error {
	var codes []xproto.Keycode
	for _, key := range chord {
		symbol := keysymOfKey(key)
		if k.keysFor(symbol) == nil {
			if err := k.remapUnusedKey(symbol, symbol); err != nil {
				return err
			}
		}
		for _, code := range k.keysFor(symbol) {
			if !slices.Contains(codes, code) {
				codes = append(codes, code)
			}
		}
	}
	return k.stroke(codes)
}

func (k *keyboard) stroke(codes []xproto.Keycode) error {
	for _, code := range codes {
		k.d.fakeInput(xproto.KeyPress, byte(code))
		k.unread[code] = true
	}
	for _, code := range slices.Backward(codes[1:]) {
		k.d.fakeInput(xproto.KeyRelease, byte(code))
	}
	return k.d.fakeInput(xproto.KeyRelease, byte(codes[0])).Check()
}

// keysFor gives the keys that make a symbol, or nil.
func (k *keyboard) keysFor(symbol xproto.Keysym) []xproto.Keycode {
	shift := k.plain[keysymOfKey(keys.Shift)]
	for i, symbols := range k.remapped {
		switch symbol {
		case symbols[0]:
			return []xproto.Keycode{k.unused[i]}
		case symbols[1]:
			return []xproto.Keycode{shift, k.unused[i]}
		}
	}
	if code, ok := k.plain[symbol]; ok {
		return []xproto.Keycode{code}
	}
	if code, ok := k.shifted[symbol]; ok {
		return []xproto.Keycode{shift, code}
	}
	return nil
}

func (k *keyboard) remapUnusedKey(plain, shifted xproto.Keysym) error {
	if len(k.unused) == 0 {
		return fault.Errorf(fault.Unavailable,
			"the keyboard map has no free key for a character that the layout lacks").
			WithHint("Use ui_set_value.")
	}
	turn := k.remapCount % len(k.unused)
	if k.unread[k.unused[turn]] {
		if err := k.awaitApp(k.ctx); err != nil {
			return err
		}
	}
	k.remapCount++
	if turn == len(k.remapped) {
		k.remapped = append(k.remapped, [2]xproto.Keysym{})
	}
	k.remapped[turn] = [2]xproto.Keysym{plain, shifted}
	return xproto.ChangeKeyboardMappingChecked(k.d.x, 1, k.unused[turn], 2, k.remapped[turn][:]).Check()
}

// awaitApp must come before a remapped key changes its meaning again: an app looks
// a key up only when it handles the event, in the map as it is then.
func (k *keyboard) awaitApp(ctx context.Context) error {
	clear(k.unread)
	if !k.d.answersPings(k.window) {
		return system.Pause(ctx, catchUp)
	}
	return k.d.Sync(ctx, k.window)
}

func (k *keyboard) Close() {
	if len(k.remapped) > 0 {
		_ = k.awaitApp(context.WithoutCancel(k.ctx)) // the map is restored in any case
		for _, code := range k.unused[:len(k.remapped)] {
			xproto.ChangeKeyboardMapping(k.d.x, 1, code, 1, []xproto.Keysym{0})
		}
		defer k.d.awaitManager(k.ctx)
	}
	_ = k.d.xkb.lock(k.before.layout, xproto.ModMaskLock, k.before.locked) // it fails only without a server
}

// awaitManager waits for the window manager, which binds its keys again after
// each change of the map and shows no new window meanwhile.
func (d *Desktop) awaitManager(ctx context.Context) {
	const request = "_NET_REQUEST_FRAME_EXTENTS"
	if !d.hasAnyAtom(d.numbers(d.root, "_NET_SUPPORTED"), request) {
		return
	}
	extents := d.atom("_NET_FRAME_EXTENTS")
	answers, stop := watch(d, func(event xproto.PropertyNotifyEvent) bool { return event.Atom == extents })
	defer stop()
	if d.askManager(d.helper, request, 0) == nil {
		_, _ = next(ctx, answers) // without an answer, just go on
	}
}
