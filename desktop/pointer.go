package desktop

import (
	"errors"
	"image"
	"time"

	"deskhand/desktop/system"
	"deskhand/server/fault"
)

const (
	// hover lets an app notice the pointer before a button goes down.
	hover     = 30 * time.Millisecond
	dragSteps = 12
)

// Move puts the pointer on a point of the window, or of one of its app's open menus.
func (d *Driver) Move(to image.Point) error {
	if d.blocked() != nil {
		if err := d.Focus(); err != nil {
			return err
		}
	}
	err := d.checkUncovered(d.window, to)
	if fault.CodeOf(err) == fault.Conflict && !d.window.Popup {
		// It may have been covered while the user was asked.
		if err := d.sys.Manage(d.window, system.Focus, image.Rectangle{}); err != nil {
			return err
		}
		system.Await(d.ctx, settleWithin, func() bool {
			err = d.checkUncovered(d.window, to)
			return fault.CodeOf(err) != fault.Conflict
		})
	}
	if err != nil {
		return err
	}
	// GTK's menus ignore a pointer that only appears over them, or that was there already.
	for _, near := range []image.Point{{2, 0}, {1, 0}} {
		err := errors.Join(d.sys.MovePointer(to.Sub(near)), system.Pause(d.ctx, hover/2), d.Sync())
		if err != nil {
			return err
		}
	}
	return d.moveTo(to)
}

// checkUncovered says why a click at a point would not reach a window.
func (d *Driver) checkUncovered(window system.Window, point image.Point) error {
	if err := d.halted(); err != nil {
		return err
	}
	top, err := d.sys.WindowAt(point)
	if err != nil {
		return err
	}
	isItsMenu := top.Popup && top.App.PID == window.App.PID
	if IsOwn(top) || top.ID != window.ID && !isItsMenu {
		return fault.Errorf(fault.Conflict, "another window covers %s at %d,%d, so nothing was sent there",
			window.App.Name(), point.X, point.Y).
			WithHint("Take a new screenshot.")
	}
	return nil
}

func (d *Driver) moveTo(point image.Point) error {
	if err := d.sys.MovePointer(point); err != nil {
		return err
	}
	if !system.Await(d.ctx, time.Second, func() bool { return d.pointerIsAt(point) }) {
		return errors.Join(d.halted(), errPointerElsewhere)
	}
	return nil
}

var errPointerElsewhere = fault.Errorf(fault.Conflict,
	"the pointer is not where it was sent: the user may be moving the mouse").
	WithHint("Try again shortly.")

func (d *Driver) pointerIsAt(point image.Point) bool {
	at, err := d.sys.Pointer()
	return err == nil && at == point
}

// aim moves to a point, and checks at the last moment what lies under the pointer.
func (d *Driver) aim(point image.Point) error {
	if d.window.Disabled {
		name := d.window.App.Name()
		return fault.Errorf(fault.Conflict, "the window of %s takes no click while its dialog is open", name).
			WithHint("ui_list_windows shows the dialog.")
	}
	if err := d.Move(point); err != nil {
		return err
	}
	if err := errors.Join(system.Pause(d.ctx, hover), d.Sync()); err != nil {
		return err
	}
	if err := d.checkUncovered(d.window, point); err != nil {
		return err
	}
	if !d.pointerIsAt(point) {
		return errPointerElsewhere
	}
	return nil
}

// Click clicks a point of the window.
func (d *Driver) Click(point image.Point, button system.Button, clicks int) error {
	if err := d.aim(point); err != nil {
		return err
	}
	for click := range clicks {
		// The first click may have closed the window, and uncovered another.
		if click > 0 && d.checkUncovered(d.window, point) != nil {
			return fault.Errorf(fault.Conflict,
				"only %d of %d clicks were sent, since the window under the pointer changed", click, clicks)
		}
		if err := errors.Join(d.sys.SetButton(button, true), d.sys.SetButton(button, false)); err != nil {
			return err
		}
	}
	return nil
}

// Scroll turns the wheel over a point of the window.
func (d *Driver) Scroll(point image.Point, right, down int) error {
	if err := d.aim(point); err != nil {
		return err
	}
	return d.sys.Scroll(right, down)
}

// Drag drags from a point of the window to one of target.
func (d *Driver) Drag(from, to image.Point, target system.Window, button system.Button) (err error) {
	if err := checkReachable(target); err != nil {
		return err
	}
	if err := d.aim(from); err != nil {
		return err
	}
	if err := d.sys.SetButton(button, true); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = d.sys.MovePointer(from) // dropping it where it was changes least
		}
		err = errors.Join(err, d.sys.SetButton(button, false))
	}()
	for step := 1; step <= dragSteps; step++ {
		if err := system.Pause(d.ctx, hover/2); err != nil {
			return err
		}
		covered := to.Sub(from).Mul(step).Div(dragSteps)
		if err := d.sys.MovePointer(from.Add(covered)); err != nil {
			return err
		}
	}
	if err := system.Pause(d.ctx, hover); err != nil {
		return err
	}
	if !d.pointerIsAt(to) {
		return errPointerElsewhere
	}
	// A window that is dragged by its title is itself under the pointer.
	if d.checkUncovered(d.window, to) == nil {
		return nil
	}
	return d.checkUncovered(target, to)
}
