package upstream

import (
	"errors"
	"fmt"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/logs"
	"deskhand/server/internal/state/secrets"
	"deskhand/server/internal/upstream/auth"
)

// explain words a failure for the user. It may quote the server, but no secret.
func (s *server) explain(err error) string {
	const longest = 500
	text := tool.Cut(err.Error(), 4*longest)
	text = s.log.mask(text)
	text = secrets.Detector{}.Mask(text)
	return tool.Cut(text, longest)
}

func (s *server) state() (control.ServerState, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.Disabled:
		return control.ServerDisabled, nil
	case errors.Is(s.failure, auth.ErrNeedsLogin):
		return control.ServerNeedsLogin, nil
	case s.failure != nil:
		return control.ServerFailed, s.failure
	case s.attempt != nil:
		return control.ServerConnecting, nil
	case s.link != nil:
		return control.ServerConnected, nil
	}
	return control.ServerIdle, nil
}

func (s *server) view() control.Server {
	state, failure := s.state()
	count := s.count()
	view := control.Server{
		Name:        s.Name,
		Kind:        s.kind(),
		Launch:      s.launch,
		Notes:       s.notes,
		State:       state,
		Quarantined: len(s.hub.pins.approved(s.description)) == 0,
		Tools:       count.approved,
		HeldTools:   count.unreviewed + count.changed,
	}
	health := control.Health{Level: control.Healthy, AdminState: control.StateRunning, Summary: "Ready"}
	set := func(level control.Level, summary, verb string, remedy control.Remedy) {
		health.Level, health.Summary, health.Remedy = level, summary, remedy
		health.Action = fmt.Sprintf("Run `deskhand upstream %s %s`.", verb, s.Name)
	}
	switch {
	case state == control.ServerDisabled:
		view.Tools, health.AdminState = 0, control.StateStopped
		set(control.Healthy, "Disabled", "enable", control.RemedyEnable)
	case state == control.ServerNeedsLogin:
		set(control.Degraded, "It needs you to log in", "login", control.RemedyLogin)
	case state == control.ServerFailed:
		set(control.Unhealthy, "It is not connected", "logs", control.RemedyReadLogs)
		health.Detail = s.explain(failure)
		if fault.CodeOf(failure) != "" && tool.Explain(failure).Hint != "" {
			health.Action = tool.Explain(failure).Hint
		}
	case count.changed > 0:
		set(control.Degraded, tool.Counted(count.changed, "tool has", "tools have")+" changed since you approved",
			"approve", control.RemedyApproveTools)
	case state == control.ServerConnecting:
		health.Summary = "Connecting"
	case view.Quarantined:
		set(control.Degraded, "In quarantine until you approve its tools", "approve", control.RemedyApproveTools)
	case count.unreviewed > 0:
		set(control.Healthy, tool.Counted(count.unreviewed, "new tool is", "new tools are")+" held back", "approve",
			control.RemedyApproveTools)
	}
	view.Health = health
	return view
}

// Servers describes them all, for the user. Only Health.Detail quotes a server.
func (h *Hub) Servers() []control.Server {
	views := []control.Server{}
	for _, s := range h.all() {
		views = append(views, s.view())
	}
	return views
}

// Server describes one.
func (h *Hub) Server(name string) (control.Server, error) {
	s, err := h.find(name)
	if err != nil {
		return control.Server{}, err
	}
	return s.view(), nil
}

// Trouble is what a server means for Deskhand's health. Every client reads
// that, so it names none.
func (h *Hub) Trouble() (health control.Health, troubled bool) {
	health = control.Health{
		Level:  control.Degraded,
		Action: "See the Servers page, or run `deskhand upstream list`.",
		Remedy: control.RemedyReviewServers,
	}
	for _, s := range h.all() {
		state, _ := s.state()
		switch {
		case state == control.ServerDisabled:
		case s.count().changed > 0:
			health.Summary = "An upstream server has changed a tool, which is held back"
			return health, true
		case state == control.ServerFailed:
			health.Summary = "An upstream server is not connected"
		case state == control.ServerNeedsLogin:
			health.Summary = "An upstream server needs you to log in"
		}
	}
	return health, health.Summary != ""
}

// ExplainToUser gives the cause that a client would not be told.
func (h *Hub) ExplainToUser(name string, err error) error {
	view, _ := h.Server(name)
	if err != nil && view.Health.Detail != "" {
		return fault.Errorf(fault.Unavailable, "%s is not connected: %s", name, view.Health.Detail).
			WithHint("%s", view.Health.Action)
	}
	return err
}

// TailLog returns the last lines of a server's log.
func (h *Hub) TailLog(name string, count int) ([]string, error) {
	s, err := h.find(name)
	if err != nil {
		return nil, err
	}
	return logs.Tail(s.log.dir, count)
}
