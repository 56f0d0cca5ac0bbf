//go:build linux

package x11

import (
	"image"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"

	"deskhand/desktop/system"
	"deskhand/server/fault"
)

// CanSend implements system.System.
func (d *Desktop) CanSend() error {
	if !d.hasXTEST {
		return fault.Errorf(fault.Unavailable,
			"the X server has its XTEST extension turned off, so no input can be sent")
	}
	return nil
}

// Grabbed implements system.System. A grab for a window that is not shown always
// fails, so it disturbs nobody, and the reason shows whether another program has a grab.
func (d *Desktop) Grabbed() bool {
	const async = xproto.GrabModeAsync
	reply, err := xproto.GrabKeyboard(d.x, false, d.helper, xproto.TimeCurrentTime, async, async).Reply()
	return err != nil || reply.Status != xproto.GrabStatusNotViewable
}

// UserHoldsKeys implements system.System.
func (d *Desktop) UserHoldsKeys() bool {
	const altGr = xproto.ModMask5
	return d.xkb.state().held&(xproto.ModMaskShift|xproto.ModMaskControl|xproto.ModMask1|xproto.ModMask4|altGr) != 0
}

// Pointer implements system.System.
func (d *Desktop) Pointer() (image.Point, error) {
	reply, err := xproto.QueryPointer(d.x, d.root).Reply()
	if err != nil {
		return image.Point{}, err
	}
	return image.Pt(int(reply.RootX), int(reply.RootY)), nil
}

// MovePointer implements system.System.
func (d *Desktop) MovePointer(to image.Point) error {
	return xtest.FakeInputChecked(d.x, xproto.MotionNotify, 0, 0, d.root, int16(to.X), int16(to.Y), 0).Check()
}

var buttons = map[system.Button]byte{system.Left: 1, system.Middle: 2, system.Right: 3}

// SetButton implements system.System.
func (d *Desktop) SetButton(button system.Button, down bool) error {
	if down {
		return d.fakeInput(xproto.ButtonPress, buttons[button]).Check()
	}
	return d.fakeInput(xproto.ButtonRelease, buttons[button]).Check()
}

func (d *Desktop) fakeInput(event, detail byte) xtest.FakeInputCookie {
	return xtest.FakeInputChecked(d.x, event, detail, 0, xproto.WindowNone, 0, 0, 0)
}

// Scroll implements system.System. X gives each direction a button.
func (d *Desktop) Scroll(right, down int) error {
	const wheelUp, wheelDown, wheelLeft, wheelRight = 4, 5, 6, 7
	for button, notches := range map[byte]int{wheelUp: -down, wheelDown: down, wheelLeft: -right, wheelRight: right} {
		for range notches {
			d.fakeInput(xproto.ButtonPress, button)
			if err := d.fakeInput(xproto.ButtonRelease, button).Check(); err != nil {
				return err
			}
		}
	}
	return nil
}
