//go:build linux

package x11

import "github.com/jezek/xgb"

// xkb speaks the three requests of the keyboard extension that typing needs,
// since xgb has none of it. Its zero value is a server without the extension.
type xkb struct {
	x      *xgb.Conn
	opcode byte
}

const (
	xkbUseExtension   = 0
	xkbGetState       = 4
	xkbLatchLockState = 5
)

// coreKeyboard is XkbUseCoreKbd, as it is sent.
var coreKeyboard = [2]byte{0x00, 0x01}

type xkbState struct {
	held, locked byte // masks of modifiers
	layout       byte
}

func (d *Desktop) openXKB() xkb {
	opcode, present := d.extension("XKEYBOARD")
	if !present {
		return xkb{}
	}
	k := xkb{x: d.x, opcode: opcode}
	reply, err := k.send(xkbUseExtension, true, 1, 0, 0, 0).Reply()
	if err != nil || reply[1] == 0 {
		return xkb{}
	}
	return k
}

func (k xkb) send(request byte, hasReply bool, body ...byte) *xgb.Cookie {
	cookie := k.x.NewCookie(true, hasReply)
	k.x.NewRequest(append([]byte{k.opcode, request, byte(1 + len(body)/4), 0}, body...), cookie)
	return cookie
}

func (k xkb) state() xkbState {
	if k.x == nil {
		return xkbState{}
	}
	reply, err := k.send(xkbGetState, true, coreKeyboard[0], coreKeyboard[1], 0, 0).Reply()
	if err != nil {
		return xkbState{}
	}
	return xkbState{held: reply[9], locked: reply[11], layout: reply[13]}
}

// lock sets the layout, and those of the locked modifiers that mask names.
func (k xkb) lock(layout, mask, locked byte) error {
	if k.x == nil {
		return nil
	}
	const setLayout = 1
	body := []byte{coreKeyboard[0], coreKeyboard[1], mask, locked & mask, setLayout, layout, 0, 0, 0, 0, 0, 0}
	return k.send(xkbLatchLockState, false, body...).Check()
}
