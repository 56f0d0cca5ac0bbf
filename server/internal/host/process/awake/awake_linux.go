package awake

import (
	"context"
	"syscall"
	"time"

	"github.com/godbus/dbus/v5"
)

// request takes a logind inhibitor, which lasts as long as its descriptor is open.
func request(why string) (cancelRequest func()) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	bus, err := dbus.ConnectSystemBus(dbus.WithContext(ctx))
	if err != nil {
		return nil
	}
	defer bus.Close()
	var lock dbus.UnixFD
	const inhibit = "org.freedesktop.login1.Manager.Inhibit"
	logind := bus.Object("org.freedesktop.login1", "/org/freedesktop/login1")
	err = logind.CallWithContext(ctx, inhibit, 0, "idle:sleep", "Deskhand", why, "block").Store(&lock)
	if err != nil {
		return nil
	}
	return func() { _ = syscall.Close(int(lock)) }
}
