package system

import (
	"cmp"
	"context"
	"slices"
	"syscall"

	"github.com/shirou/gopsutil/v4/net"
	"github.com/shirou/gopsutil/v4/process"

	"deskhand/server/internal/core/tool"
)

type port struct {
	Port     uint32 `json:"port"`
	Protocol string `json:"protocol"`
	Address  string `json:"address"`
	PID      int32  `json:"pid,omitempty"` // unknown for another user's, on Linux
	Process  string `json:"process,omitempty"`
}

type portsArgs struct {
	Port int `json:"port,omitempty" min:"1" max:"65535" desc:"Only this one."`
	Paging
}

func openPorts(ctx context.Context) ([]port, error) {
	connections, err := net.ConnectionsWithContext(ctx, "inet")
	var ports []port
	for _, c := range connections {
		open := port{Port: c.Laddr.Port, Protocol: "tcp", Address: c.Laddr.IP, PID: c.Pid}
		if c.Type == syscall.SOCK_DGRAM && c.Raddr.Port == 0 {
			open.Protocol = "udp"
		} else if c.Status != "LISTEN" {
			continue
		}
		ports = append(ports, open)
	}
	slices.SortFunc(ports, func(a, b port) int {
		return cmp.Or(cmp.Compare(a.Protocol, b.Protocol), cmp.Compare(a.Port, b.Port),
			cmp.Compare(a.Address, b.Address), cmp.Compare(a.PID, b.PID))
	})
	return slices.Compact(ports), err
}

func listPorts(ctx context.Context, args portsArgs) (*tool.Result, error) {
	ports, err := openPorts(ctx)
	if err != nil {
		return nil, err
	}
	ports = slices.DeleteFunc(ports, func(p port) bool { return args.Port != 0 && int(p.Port) != args.Port })
	for i, p := range ports {
		if p.PID != 0 {
			ports[i].Process = orZero((&process.Process{Pid: p.PID}).NameWithContext(ctx))
		}
	}
	return paged("open ports", ports, args.Paging), nil
}
