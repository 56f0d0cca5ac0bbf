package servertest

import (
	"context"

	"deskhand/server/control"
	"deskhand/server/testenv"
)

// AddApprovedServer adds an upstream server as the user would, and approves all its tools.
func (f *Fixture) AddApprovedServer(entry control.ServerEntry) {
	f.tb.Helper()
	ctx := context.Background()
	_, err := f.Operator.AddServer(ctx, entry)
	testenv.Must(f.tb, err)
	tools, err := f.Operator.ServerTools(ctx, entry.Name, true)
	testenv.Must(f.tb, err)
	_, err = f.Operator.ApproveTools(ctx, entry.Name, tools)
	testenv.Must(f.tb, err)
}
