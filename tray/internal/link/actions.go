//go:build !headless

package link

import (
	"context"
	"fmt"

	"github.com/pkg/browser"

	"deskhand/server/control"
)

// ActiveJobs describes, one a line, the jobs that outlive Stop and Quit.
func (l *Link) ActiveJobs(ctx context.Context) ([]string, error) {
	jobs, err := l.Client.Jobs(ctx)
	var lines []string
	for _, job := range jobs {
		if job.Status.Active() {
			lines = append(lines, fmt.Sprintf("%s   (%s, in %s)", job.Command, job.Client, job.Dir))
		}
	}
	return lines, err
}

// Start opens the MCP port.
func (l *Link) Start() {
	l.Send("start", func(ctx context.Context) error { return ErrorOf(l.Client.Start(ctx)) })
}

// Restart closes the MCP port and opens it again.
func (l *Link) Restart() {
	l.Send("restart", func(ctx context.Context) error { return ErrorOf(l.Client.Restart(ctx)) })
}

// SetMode changes how much agents may do unasked.
func (l *Link) SetMode(mode control.Mode) {
	l.Send("change the mode", func(ctx context.Context) error { return ErrorOf(l.Client.SetMode(ctx, mode)) })
}

// StopInput takes the mouse and keyboard away from every agent.
func (l *Link) StopInput() {
	l.Send("stop input", func(ctx context.Context) error { return ErrorOf(l.Client.StopInput(ctx)) })
}

// ResumeInput lets agents send input again.
func (l *Link) ResumeInput() {
	l.Send("resume input", func(ctx context.Context) error { return ErrorOf(l.Client.ResumeInput(ctx)) })
}

// OpenPanel opens the web panel in the user's browser.
func (l *Link) OpenPanel() {
	l.Send("open the web panel", func(ctx context.Context) error {
		panel, err := l.Client.PanelLink(ctx)
		if err != nil {
			return err
		}
		return browser.OpenURL(panel.URL)
	})
}
