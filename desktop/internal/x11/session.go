//go:build linux

package x11

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

// askWithin bounds a question to a service of the session.
const askWithin = 2 * time.Second

// session is the user's D-Bus session, if there is one.
type session struct {
	mu   sync.Mutex
	conn *dbus.Conn
}

func (s *session) bus() (*dbus.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil && s.conn.Connected() {
		return s.conn, nil
	}
	conn, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return nil, err
	}
	err = conn.Auth(nil)
	if err == nil {
		err = conn.Hello()
	}
	if err != nil {
		_ = conn.Close() // the other error is the cause
		return nil, err
	}
	s.conn = conn
	return conn, nil
}

func (s *session) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		_ = s.conn.Close() // nothing is left to send
	}
}

// owned lists the names on the bus that match.
func (s *session) owned(ctx context.Context, matches func(name string) bool) (*dbus.Conn, []string) {
	bus, err := s.bus()
	if err != nil {
		return nil, nil
	}
	var all, names []string
	if err := bus.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.ListNames", 0).Store(&all); err != nil {
		return nil, nil
	}
	for _, name := range all {
		if matches(name) {
			names = append(names, name)
		}
	}
	return bus, names
}

// locked asks the desktop's screen saver, such as org.gnome.ScreenSaver. A
// locker that has no such service is noticed by its grab.
func (s *session) locked() bool {
	ctx, cancel := context.WithTimeout(context.Background(), askWithin)
	defer cancel()
	bus, savers := s.owned(ctx, func(name string) bool { return strings.HasSuffix(name, ".ScreenSaver") })
	for _, name := range savers {
		var active bool
		saver := bus.Object(name, dbus.ObjectPath("/"+strings.ReplaceAll(name, ".", "/")))
		err := saver.CallWithContext(ctx, name+".GetActive", dbus.FlagNoAutoStart).Store(&active)
		if err == nil && active {
			return true
		}
	}
	return false
}

// trayHosts are the processes that draw tray icons and their menus.
func (s *session) trayHosts() map[int]bool {
	ctx, cancel := context.WithTimeout(context.Background(), askWithin)
	defer cancel()
	bus, names := s.owned(ctx, func(name string) bool {
		return strings.Contains(name, ".StatusNotifierHost") || strings.HasSuffix(name, ".StatusNotifierWatcher")
	})
	hosts := map[int]bool{}
	for _, name := range names {
		var pid uint32
		call := bus.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetConnectionUnixProcessID", 0, name)
		if err := call.Store(&pid); err == nil {
			hosts[int(pid)] = true
		}
	}
	return hosts
}
