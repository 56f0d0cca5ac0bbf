package holder

import (
	"net"
	"strconv"
	"strings"
)

// Host spells where a connection goes. The ports of the web need no mention, except on this computer.
func Host(name string, port uint16) string {
	name = strings.TrimSuffix(name, ".")
	if (port == 80 || port == 443) && name != "localhost" {
		return name
	}
	return net.JoinHostPort(name, strconv.Itoa(int(port)))
}
