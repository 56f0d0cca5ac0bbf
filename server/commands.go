package server

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"sync/atomic"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/run/shells"
	"deskhand/server/internal/state/checkpoint"
	"deskhand/server/internal/tools/jobs"
	"deskhand/server/internal/tools/shell"
	"deskhand/server/internal/tools/system"
)

// commands is the shell, jobs and system domains with what they stand on.
type commands struct {
	jobs   *job.Service
	runner *command.Runner
	// otherOwners know the processes that other domains have started.
	otherOwners []func(pid int) bool
	// onJobEnd is set late, while jobs may already be ending.
	onJobEnd atomic.Pointer[func()]
}

func openCommands(ctx context.Context, s *services) (*commands, error) {
	checkpoints := checkpoint.New(s.home, s.images, s.journal)
	c := new(commands)
	service, err := job.Open(ctx, s.db, filepath.Join(s.home, "jobs"), job.Options{
		Log: s.log, Changed: s.announcing(control.EventJobs), Checkpoints: checkpoints,
		Ended: func(control.Job) {
			if tell := c.onJobEnd.Load(); tell != nil {
				(*tell)()
			}
		},
	})
	if err != nil {
		return nil, err
	}
	s.images.Pin(func() []string { return checkpoints.Needed(service.CheckpointsInUse()) })
	c.jobs, c.runner = service, &command.Runner{Jobs: service, Checkpoints: checkpoints, Interpreters: map[string]command.Interpreter{}}
	return c, nil
}

func (c *commands) close() error {
	c.jobs.Close()
	return nil
}

func (c *commands) tools() []*tool.Tool {
	return slices.Concat(shell.Tools(c.runner), jobs.Tools(c.runner), system.Tools(c.jobs.IsWorker))
}

func (c *commands) defaultShell() string { return shells.Default(proc.UserEnv()) }

// owns reports whether Deskhand started a process, or one of its ancestors.
func (c *commands) owns(pid int) bool {
	return c.jobs.Owns(pid) || slices.ContainsFunc(c.otherOwners, func(owns func(int) bool) bool { return owns(pid) })
}

func (c *commands) routes(mux *api.Mux) {
	api.Handle(mux, "GET /jobs", func(*http.Request) ([]control.Job, error) { return c.jobs.List(), nil })
	api.Handle(mux, "GET /jobs/{id}/output", func(r *http.Request) (output control.JobOutput, _ error) {
		record, err := c.jobs.Get(r.PathValue("id"))
		if err == nil {
			output.Text, err = c.runner.Tail(record.ID, 64<<10)
		}
		return output, err
	})
	api.Handle(mux, "POST /jobs/{id}/cancel", func(r *http.Request) (control.Job, error) {
		record, err := c.jobs.Cancel(r.Context(), r.PathValue("id"))
		return record.Job, err
	})
	api.Handle(mux, "POST /jobs/cancel", func(r *http.Request) ([]control.Job, error) { return c.jobs.CancelAll(r.Context()) })
}
