package workflow

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/state/records"
	"deskhand/server/internal/state/recovery"
	"deskhand/server/internal/state/store"
)

const (
	// maxUnfinished bounds one client's workflows, and so its pop-ups.
	maxUnfinished = 16
	// grace is how long Suspend lets a call end by itself.
	grace = 2 * time.Second
)

// Catalog finds the tools that a client may call.
type Catalog interface {
	Lookup(client tool.Client, name string) (*tool.Tool, error)
}

// Services are what workflows stand on. All are required.
type Services struct {
	DB       *store.DB
	Gate     tool.Gate
	Catalog  Catalog
	Runner   *command.Runner
	Recovery *recovery.Service
	Log      *slog.Logger
	// Changed is called at every change, and Rested for each workflow that has ended or
	// paused. Neither may block or call the service.
	Changed func()
	Rested  func(control.Workflow)
}

// Service is safe for concurrent use.
type Service struct {
	Services
	table records.Table[header]

	mu        sync.Mutex
	workflows []*workflow   // oldest first
	changed   chan struct{} // closed and replaced at each change
	running   bool
}

// Open finds the stored workflows. None moves before Resume.
func Open(ctx context.Context, services Services) (*Service, error) {
	s := &Service{Services: services, changed: make(chan struct{})}
	s.table = records.Table[header]{DB: s.DB, Name: "workflows"}
	headers, err := s.table.All(ctx)
	for _, h := range headers {
		s.workflows = append(s.workflows, &workflow{header: *h})
	}
	return s, err
}

// Resume lets the workflows go on from where they stand.
func (s *Service) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = true
	for _, w := range s.workflows {
		if !w.Active() {
			continue
		}
		if err := s.load(w); err != nil {
			s.Log.Error("a workflow cannot go on", "workflow", w.ID, "error", err)
			w.State = control.WorkflowFailed
			w.Error = tool.Explain(err)
			w.Detail = err.Error()
			continue
		}
		s.launch(w)
	}
}

// Suspend makes no more calls until Resume, and leaves each workflow's state as
// it is. A command that is running goes on as a job.
func (s *Service) Suspend() {
	s.mu.Lock()
	s.running = false
	var executors []*executor
	for _, w := range s.workflows {
		if e := w.executor; e != nil {
			e.suspended = true
			e.halt()
			timer := time.AfterFunc(grace, e.cutShort)
			defer timer.Stop()
			executors = append(executors, e)
		}
	}
	s.mu.Unlock()
	for _, e := range executors {
		<-e.done
	}
}

// Order is a workflow to start.
type Order struct {
	// Subcall has the client, and the limits of the call that starts it.
	Subcall    tool.Subcall
	Definition Definition
	// Key makes a repeated Start find the first one's workflow.
	Key  string
	Hold bool

	// A rule's workflow runs on what was Approved with the rule, and asks nothing at its start.
	RuleID   string
	Approved Approved
	Event    json.RawMessage
}

// Existing returns the workflow that an earlier Start with the same key made.
func (s *Service) Existing(order Order) (control.Workflow, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.existing(order)
}

func (s *Service) existing(order Order) (control.Workflow, bool, error) {
	at := slices.IndexFunc(s.workflows, func(w *workflow) bool {
		return w.Key != "" && w.Key == order.Key && w.Client == order.Subcall.Client
	})
	if at < 0 {
		return control.Workflow{}, false, nil
	}
	first := s.workflows[at]
	if first.Fingerprint != fschange.Hash(control.Encode(order.Definition)) {
		return control.Workflow{}, false, fault.Errorf(fault.Conflict,
			"the idempotency key %.100q belongs to %s, which has another definition", order.Key, first.ID).
			WithHint("Use a new key for a new workflow.")
	}
	return first.Workflow, true, nil
}

// Start stores a workflow and, unless it is held, sets it running.
func (s *Service) Start(order Order) (control.Workflow, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first, found, err := s.existing(order)
	if found || err != nil {
		return first, err
	}
	var unfinished int
	for _, w := range s.workflows {
		if w.Client == order.Subcall.Client && !w.Over() {
			unfinished++
		}
	}
	if unfinished >= maxUnfinished {
		return control.Workflow{}, fault.Errorf(fault.Busy, "%d workflows of this client are unfinished", unfinished).
			WithHint("Wait for some, or cancel them.")
	}
	d := order.Definition
	encoded := control.Encode(order.Definition)
	w := &workflow{
		header: header{
			Key:         order.Key,
			Fingerprint: fschange.Hash(encoded),
			Consented:   order.RuleID != "",
			Bytes:       len(encoded),
			Workflow: control.Workflow{
				ID:         store.NewID("wf"),
				Client:     order.Subcall.Client,
				Name:       d.Name,
				State:      control.WorkflowQueued,
				Held:       order.Hold,
				RuleID:     order.RuleID,
				StepsTotal: len(d.Steps),
				CreatedAt:  time.Now().UTC().Truncate(time.Millisecond),
			},
		},
		body: &body{
			Definition: d,
			Ceiling:    order.Subcall.Ceiling,
			CeilingOf:  order.Subcall.CeilingOf,
			Barred:     order.Subcall.Barred,
			Approved:   order.Approved,
			Event:      order.Event,
		},
		latest: map[slot]*attempt{},
	}
	defer w.unload()
	if err := s.saveDurably(w, writeBody); err != nil {
		return control.Workflow{}, err
	}
	s.workflows = append(s.workflows, w)
	s.launch(w)
	return w.Workflow, nil
}

// withWorkflow does something to a loaded workflow, under the lock. An empty owner is everyone.
func (s *Service) withWorkflow(owner, id string, do func(*workflow) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	w, ok := records.Find(owner, id, s.workflows)
	if !ok {
		return fault.Errorf(fault.NotFound, "there is no workflow %.40q", id).
			WithHint("workflow_list, or `deskhand workflow`, shows yours. Finished ones are kept for 30 days at most.")
	}
	if err := s.load(w); err != nil {
		return err
	}
	defer w.unload()
	return do(w)
}
