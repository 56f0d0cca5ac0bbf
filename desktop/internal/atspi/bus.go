//go:build linux

// Package atspi reads and operates controls through the accessibility bus of a
// Linux desktop.
package atspi

import (
	"context"
	"errors"
	"image"
	"os"
	"strings"
	"sync"

	"github.com/godbus/dbus/v5"

	"deskhand/desktop/system"
	"deskhand/server/fault"
)

const (
	prefix   = "org.a11y.atspi."
	rootPath = "/org/a11y/atspi/accessible/root"
)

// Reader is a system.Accessibility.
type Reader struct {
	session func() (*dbus.Conn, error)

	mu   sync.Mutex
	conn *dbus.Conn
}

// NewReader makes a Reader that finds its bus through the session's, on first use.
func NewReader(session func() (*dbus.Conn, error)) *Reader { return &Reader{session: session} }

// Close drops the connection.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.conn != nil {
		_ = r.conn.Close() // nothing is left to send
	}
}

// CanRead implements system.Accessibility.
func (r *Reader) CanRead(ctx context.Context) error {
	_, err := r.bus(ctx)
	return err
}

func (r *Reader) bus(ctx context.Context) (bus, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.conn == nil || !r.conn.Connected() {
		address, err := r.address(ctx)
		if err == nil {
			r.conn, err = dbus.Connect(address)
		}
		if err != nil {
			return bus{}, fault.Errorf(fault.Unavailable, "the desktop has no accessibility bus: %v", err).
				WithHint("Ask the user to install at-spi2-core and log in again. Screenshots and the mouse work " +
					"without it.")
		}
	}
	return bus{r.conn, ctx}, nil
}

func (r *Reader) address(ctx context.Context) (address string, _ error) {
	address = os.Getenv("AT_SPI_BUS_ADDRESS")
	if address != "" {
		return address, nil
	}
	session, err := r.session()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, system.AnswerWithin)
	defer cancel()
	launcher := session.Object("org.a11y.Bus", "/org/a11y/bus")
	err = launcher.CallWithContext(ctx, "org.a11y.Bus.GetAddress", 0).Store(&address)
	return address, err
}

// bus makes the calls of one request.
type bus struct {
	conn *dbus.Conn
	ctx  context.Context
}

// object is an accessible, as the bus names it.
type object struct {
	Owner string
	Path  dbus.ObjectPath
}

func (o object) key() string { return o.Owner + string(o.Path) }

func objectOf(key string) object {
	owner, path, _ := strings.Cut(key, "/")
	return object{owner, dbus.ObjectPath("/" + path)}
}

func (b bus) call(o object, method string, args ...any) *dbus.Call {
	ctx, cancel := context.WithTimeout(b.ctx, system.AnswerWithin)
	defer cancel()
	return b.conn.Object(o.Owner, o.Path).CallWithContext(ctx, method, 0, args...)
}

// callMethod calls a method such as "Accessible.GetRole".
func callMethod[T any](b bus, o object, method string, args ...any) (value T, err error) {
	err = b.call(o, prefix+method, args...).Store(&value)
	return value, err
}

// getProperty reads a property such as "Accessible.Name". One that cannot be read is empty.
func getProperty[T any](b bus, o object, property string) (value T) {
	owner, name, _ := strings.Cut(property, ".")
	var variant dbus.Variant
	if b.call(o, "org.freedesktop.DBus.Properties.Get", prefix+owner, name).Store(&variant) == nil {
		value, _ = variant.Value().(T)
	}
	return value
}

func (b bus) extents(o object) image.Rectangle {
	const onScreen = uint32(0)
	box, err := callMethod[struct{ X, Y, Width, Height int32 }](b, o, "Component.GetExtents", onScreen)
	// GTK puts what is scrolled out of sight at the lowest number there is.
	if err != nil || box.Width <= 0 || box.Height <= 0 || box.X < -1<<20 {
		return image.Rectangle{}
	}
	return image.Rect(0, 0, int(box.Width), int(box.Height)).Add(image.Pt(int(box.X), int(box.Y)))
}

// frames lists the top-level accessibles of a window's process. The bus knows each
// app's pid, so no other app is asked, and none that hangs is waited for.
func (b bus) frames(window system.Window) ([]object, error) {
	apps, err := callMethod[[]object](b, object{prefix + "Registry", rootPath}, "Accessible.GetChildren")
	if err != nil {
		return nil, fault.Errorf(fault.Unavailable, "the accessibility registry does not answer: %v", err)
	}
	daemon := object{"org.freedesktop.DBus", "/org/freedesktop/DBus"}
	var frames []object
	for _, app := range apps {
		var pid uint32
		err := b.call(daemon, "org.freedesktop.DBus.GetConnectionUnixProcessID", app.Owner).Store(&pid)
		if err != nil || int(pid) != window.App.PID {
			continue
		}
		children, err := callMethod[[]object](b, app, "Accessible.GetChildren")
		if errors.Is(err, context.DeadlineExceeded) {
			return nil, system.NotAnswering(window)
		}
		frames = append(frames, children...)
	}
	return frames, nil
}
