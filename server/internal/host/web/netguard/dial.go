package netguard

import (
	"context"
	"errors"
	"net"
)

// Dial connects, for Deskhand itself, to an origin that the user has allowed.
// It refuses what the proxy would, by the address that the name resolves to.
func Dial(ctx context.Context, to Origin, isOwnPort func(port uint16) bool) (net.Conn, error) {
	r, err := resolve(ctx, to)
	if err != nil {
		return nil, err
	}
	j := judge{
		Rules: Rules{
			IsOwnPort: isOwnPort,
			ZoneOf:    ZoneOf,
			Allowed:   func(Origin) bool { return true },
			IsOpen:    func(Origin, bool) bool { return false },
		},
	}
	if reason := j.decide(to, r.addresses, Sender{}); reason != "" {
		return nil, errors.New(string(reason))
	}
	return r.dial(ctx)
}

func resolve(ctx context.Context, to Origin) (route, error) {
	r := route{to, spelledOut(to)}
	if r.addresses == nil {
		var err error
		if r.addresses, err = net.DefaultResolver.LookupNetIP(ctx, "ip", to.Host); err != nil {
			return r, errors.New("its name was not found")
		}
	}
	return r, nil
}
