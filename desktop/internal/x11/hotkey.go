//go:build linux

package x11

import (
	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"deskhand/desktop/keys"
	"deskhand/desktop/system"
	"deskhand/server/fault"
)

var modifierMasks = map[keys.Key]uint16{
	keys.Ctrl:  xproto.ModMaskControl,
	keys.Alt:   xproto.ModMask1,
	keys.Shift: xproto.ModMaskShift,
	keys.Super: xproto.ModMask4,
}

// WatchHotkey implements system.System.
func (d *Desktop) WatchHotkey(chord keys.Chord, pressed func()) (func(), error) {
	m, err := d.keymap()
	if err != nil {
		return nil, err
	}
	code, ok := m.plain[keysymOfKey(chord.Last())]
	if !ok {
		return nil, fault.Errorf(fault.Unavailable, "the keyboard has no key %s", chord.Last())
	}
	var held uint16
	for _, key := range chord[:len(chord)-1] {
		held |= modifierMasks[key]
	}
	stopListening := d.listen(func(event xgb.Event) {
		if press, ok := event.(xproto.KeyPressEvent); ok && press.Detail == code {
			go pressed()
		}
	})
	stop := func() {
		stopListening()
		xproto.UngrabKey(d.x, code, d.root, xproto.ModMaskAny)
	}
	const numLock = xproto.ModMask2
	for _, locks := range []uint16{0, xproto.ModMaskLock, numLock, xproto.ModMaskLock | numLock} {
		grab := xproto.GrabKeyChecked(d.x, false, d.root, held|locks, code, xproto.GrabModeAsync, xproto.GrabModeAsync)
		if err := grab.Check(); err != nil {
			stop()
			return nil, system.HotkeyTaken(chord)
		}
	}
	return stop, nil
}
