package keyring

import "github.com/godbus/dbus/v5"

// checkSessionBus fails if there is no session bus. The keyring library would otherwise
// launch one, which would outlive Deskhand.
func checkSessionBus() error {
	bus, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return err
	}
	return bus.Close()
}
