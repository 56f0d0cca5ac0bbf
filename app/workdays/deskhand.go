package workdays

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/control/socket"
)

// glance is how often the user looks for a pop-up.
const glance = 20 * time.Millisecond

// deskhand is the running program, with a client on its stdio bridge and a user at its pop-ups.
type deskhand struct {
	server   *exec.Cmd
	ended    chan struct{}
	log      strings.Builder
	operator *control.Client
	session  *mcp.ClientSession
	popUps   []string
}

func (u *user) startDeskhand(ctx context.Context, program string, sandbox Sandbox) (*deskhand, error) {
	d := &deskhand{ended: make(chan struct{}), operator: socket.Client(u.state)}
	d.server = u.command(ctx, program, "serve", "--mode", "auto", "--sandbox", string(sandbox),
		"--workspace", u.project, "--listen", "127.0.0.1:0", "--panel-listen", "127.0.0.1:0")
	d.server.Stderr = &d.log
	d.server.WaitDelay = time.Second // its children may hold the pipe
	if err := d.server.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = d.server.Wait() // quit looks at how it ended
		close(d.ended)
	}()
	err := d.awaitRunning(ctx)
	if err == nil {
		bridge := u.command(ctx, program, "stdio", "--client", "agent")
		client := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, nil)
		d.session, err = client.Connect(ctx, &mcp.CommandTransport{Command: bridge}, nil)
	}
	if err != nil {
		return nil, errors.Join(err, d.quit())
	}
	return d, nil
}

func (d *deskhand) awaitRunning(ctx context.Context) error {
	for {
		if status, err := d.operator.Status(ctx); err == nil && status.State == control.StateRunning {
			return nil
		}
		select {
		case <-d.ended:
			return errors.New("deskhand did not start")
		case <-time.After(glance):
		}
	}
}

// callAttended answers the pop-ups that a call raises, also those that it does not wait for.
func (d *deskhand) callAttended(ctx context.Context, call *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	var result *mcp.CallToolResult
	replied := make(chan error, 1)
	go func() {
		var err error
		result, err = d.session.CallTool(ctx, call)
		replied <- err
	}()
	for {
		select {
		case err := <-replied:
			return result, errors.Join(err, d.allowAll(ctx))
		case <-time.After(glance):
			if err := d.allowAll(ctx); err != nil {
				return nil, err
			}
		}
	}
}

func (d *deskhand) allowAll(ctx context.Context) error {
	for {
		// One at a time, since a grant may settle the others that wait.
		waiting, err := d.operator.Approvals(ctx)
		if err != nil || len(waiting) == 0 {
			return err
		}
		request := waiting[0]
		answer := control.Answer{Choice: control.AllowAlways}
		if len(request.Grants) == 0 {
			answer.Choice = control.AllowOnce
		}
		d.popUps = append(d.popUps, request.Summary)
		if err := d.operator.Answer(ctx, request.ID, answer); err != nil {
			return err
		}
	}
}

// quit leaves no job behind, even after a day that has failed.
func (d *deskhand) quit() error {
	if d.session != nil {
		_ = d.session.Close() // it has had its last reply
	}
	_, err := d.operator.CancelJobs(context.Background())
	if d.server.Process.Signal(syscall.SIGTERM) != nil {
		_ = d.server.Process.Kill() // Windows has no such signal
	}
	<-d.ended
	if err != nil || !d.server.ProcessState.Success() {
		return errors.Join(err, fmt.Errorf("deskhand ended with %s:\n%s", d.server.ProcessState, &d.log))
	}
	return nil
}
