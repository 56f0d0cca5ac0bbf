package control

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// JobStatus says where a job stands.
type JobStatus string

// The statuses of a job.
const (
	JobQueued  JobStatus = "queued"
	JobRunning JobStatus = "running"
	// JobOrphaned still runs, but its worker is gone: its further output and
	// its exit code are lost.
	JobOrphaned  JobStatus = "orphaned"
	JobSucceeded JobStatus = "succeeded"
	JobFailed    JobStatus = "failed"
	JobCancelled JobStatus = "cancelled"
	JobTimedOut  JobStatus = "timed_out"
	// JobInterrupted was cut short by a crash or a shutdown.
	JobInterrupted JobStatus = "interrupted"
)

// Active reports whether the job has yet to end. Such a job goes on after
// Stop and Quit.
func (s JobStatus) Active() bool {
	return s == JobQueued || s == JobRunning || s == JobOrphaned
}

// Job is a command that outlives the call that started it. Command, Dir and
// Detail are untrusted text: pass them through Visible before showing them.
type Job struct {
	ID          string    `json:"job_id"`
	Client      string    `json:"client,omitempty"`
	Command     string    `json:"command"`
	Dir         string    `json:"cwd"`
	Status      JobStatus `json:"status"`
	ExitCode    *int      `json:"exit_code,omitempty"`
	Detail      string    `json:"detail,omitempty"` // why it ended, where the exit code does not say
	PID         int       `json:"pid,omitempty"`
	Interactive bool      `json:"interactive,omitempty"`
	OutputBytes int64     `json:"output_bytes,omitempty"`
	CreatedAt   time.Time `json:"created_at"`
	StartedAt   time.Time `json:"started_at,omitzero"`
	EndedAt     time.Time `json:"ended_at,omitzero"`
}

// JobOutput is the end of a job's output, as untrusted text.
type JobOutput struct {
	Text string `json:"text"`
}

// Jobs lists every client's jobs, newest first. EventJobs announces a change
// of status.
func (c *Client) Jobs(ctx context.Context) ([]Job, error) {
	return fetch[[]Job](ctx, c, http.MethodGet, "/jobs", nil)
}

// JobOutput returns the last 64 KiB of a job's output.
func (c *Client) JobOutput(ctx context.Context, id string) (JobOutput, error) {
	return fetch[JobOutput](ctx, c, http.MethodGet, "/jobs/"+url.PathEscape(id)+"/output", nil)
}

// CancelJob ends a job's whole process tree and returns once it has gone.
// A job that has already ended stays as it is.
func (c *Client) CancelJob(ctx context.Context, id string) (Job, error) {
	return fetch[Job](ctx, c, http.MethodPost, "/jobs/"+url.PathEscape(id)+"/cancel", nil)
}

// CancelJobs ends every active job and returns those that it ended.
func (c *Client) CancelJobs(ctx context.Context) ([]Job, error) {
	return fetch[[]Job](ctx, c, http.MethodPost, "/jobs/cancel", nil)
}
