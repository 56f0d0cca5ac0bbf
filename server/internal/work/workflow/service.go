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
	// Changed hears of every change, and Rested of each workflow that has ceased
	// to move by itself. Neither may block or call the service.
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
			defer time.AfterFunc(grace, e.cutShort).Stop()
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
		return control.Workflow{}, false,
			fault.Errorf(fault.Conflict, "the idempotency key %.100q belongs to %s, which has another definition",
				order.Key, first.ID).
				WithHint("Use a new key for a new workflow.")
	}
	return first.Workflow, true, nil
}

// Start stores a workflow and, unless it is held, sets it running.
func (s *Service) Start(order Order) (control.Workflow, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if first, found, err := s.existing(order); found || err != nil {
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

// with does something to a loaded workflow, under the lock. An empty owner is everyone.
func (s *Service) with(owner, id string, do func(*workflow) error) error {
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

// List returns an owner's workflows without their steps, newest first.
func (s *Service) List(owner string) []control.Workflow {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []control.Workflow{}
	for _, w := range slices.Backward(records.Of(owner, s.workflows)) {
		list = append(list, w.Workflow)
	}
	return list
}

// Wait returns a workflow with its steps once it has come to rest, or as it
// stands when ctx ends. progress hears of each new Detail.
func (s *Service) Wait(ctx context.Context, owner, id string, progress func(string)) (view control.Workflow, _ error) {
	for {
		var changed <-chan struct{}
		if err := s.with(owner, id, func(w *workflow) error {
			view = w.view()
			changed = s.changed
			if w.executor == nil {
				changed = nil
				s.noteHeard(w, owner)
			}
			return nil
		}); err != nil || changed == nil || ctx.Err() != nil {
			return view, err
		}
		progress(view.Detail)
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Get returns a workflow with its steps.
func (s *Service) Get(owner, id string) (view control.Workflow, _ error) {
	err := s.with(owner, id, func(w *workflow) error {
		view = w.view()
		return nil
	})
	return view, err
}

// Reply returns what a step's tool last answered. Without a step, it is the
// reply of the call that failed last, if one did.
func (s *Service) Reply(owner, id, step string) (reply tool.Outcome, _ error) {
	err := s.with(owner, id, func(w *workflow) error {
		if step != "" && w.Definition.step(step) == nil {
			return w.Definition.noStep("step is", step)
		}
		for _, a := range w.attempts {
			if w.latest[a.Slot] == a && (a.Slot == slot{Step: step} || step == "" && a.is(control.WorkflowFailed)) {
				reply = a.reply()
			}
		}
		return nil
	})
	return reply, err
}

// Operation is a call of a workflow that may have changed something.
type Operation struct {
	OperationID string                `json:"operation_id"`
	Step        string                `json:"step"`
	Role        string                `json:"role,omitempty"`
	Tool        string                `json:"tool"`
	State       control.WorkflowState `json:"state"`
	Summary     string                `json:"summary,omitempty"`
	JobID       string                `json:"job_id,omitempty"`
}

// Operations lists a workflow's operations in the order in which they began.
func (s *Service) Operations(owner, id string) (operations []Operation, _ error) {
	err := s.with(owner, id, func(w *workflow) error {
		for _, a := range w.attempts {
			if a.OperationID == "" || a.is(control.WorkflowExecuting) && a.JobID == "" {
				continue
			}
			operations = append(operations, Operation{
				a.OperationID, a.Slot.Step, a.Slot.role(), a.Tool, a.State, a.Summary, a.JobID,
			})
		}
		return nil
	})
	return operations, err
}

// Behind returns the rules whose workflows were at work at some time from one
// moment to another, and so may have caused what happened then.
func (s *Service) Behind(from, to time.Time) (ruleIDs []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	from = from.Truncate(time.Millisecond)
	for _, w := range s.workflows {
		working := w.executor != nil && w.executor.releaseAwake != nil
		if w.RuleID != "" && !w.CreatedAt.After(to) && (working || !w.UpdatedAt.Before(from)) {
			ruleIDs = append(ruleIDs, w.RuleID)
		}
	}
	return ruleIDs
}
