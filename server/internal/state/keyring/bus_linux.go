package keyring

import "github.com/godbus/dbus/v5"

// reachable keeps the library from launching a session bus, which would outlive Deskhand.
func reachable() error {
	bus, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return err
	}
	return bus.Close()
}
