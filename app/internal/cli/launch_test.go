package cli

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"deskhand/server/control"
	"deskhand/server/fault"
)

func TestALaunchIsNotWaitedForOnAConnectionThatNobodyServes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dialled atomic.Int32
		client := control.NewClient(func(context.Context) (net.Conn, error) {
			dialled.Add(1)
			ours, _ := net.Pipe()
			return ours, nil
		})
		err := awaitLaunch(t.Context(), client, nil, "logs")
		if fault.CodeOf(err) != fault.Timeout || dialled.Load() < 2 {
			t.Errorf("after %d connections: %v", dialled.Load(), err)
		}
	})
}
