package worker

import (
	"sync/atomic"

	"deskhand/server/internal/host/process/spool"
)

// output is a spool that never fails, so that a full disk does not stall the command.
type output struct {
	*spool.Writer
	size    atomic.Int64
	failure atomic.Pointer[string]
	grew    chan struct{}
}

func (o *output) Write(data []byte) (int, error) {
	n, err := o.Writer.Write(data)
	if err != nil {
		o.failure.Store(new(err.Error()))
	}
	o.size.Add(int64(n))
	select {
	case o.grew <- struct{}{}:
	default:
	}
	return len(data), nil
}
