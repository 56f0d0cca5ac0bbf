package netguard

import (
	"context"
	"errors"
	"net"
)

// Dial connects, for Deskhand itself, to an origin that the user has allowed.
// It refuses what the proxy would, by the address that the name resolves to.
func Dial(ctx context.Context, to Origin, isOwnPort func(port uint16) bool) (net.Conn, error) {
	target, err := resolve(ctx, to)
	if err != nil {
		return nil, err
	}
	guard := judge{
		Rules: Rules{
			IsOwnPort: isOwnPort,
			ZoneOf:    ZoneOf,
			Allowed:   func(Origin) bool { return true },
			IsOpen:    func(Origin, bool) bool { return false },
		},
	}
	if reason := guard.decide(to, target.addresses, Sender{}); reason != "" {
		return nil, errors.New(string(reason))
	}
	return target.dial(ctx)
}

func resolve(ctx context.Context, to Origin) (route, error) {
	target := route{to, literalAddresses(to)}
	if target.addresses != nil {
		return target, nil
	}
	var err error
	target.addresses, err = net.DefaultResolver.LookupNetIP(ctx, "ip", to.Host)
	if err != nil {
		return target, errors.New("its name was not found")
	}
	return target, nil
}
