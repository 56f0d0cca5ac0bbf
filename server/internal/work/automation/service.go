package automation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/state/records"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/work/workflow"
)

const (
	maxRules = 32 // of one client
	maxSpec  = 1 << 20
)

// Services are what rules stand on. All are required.
type Services struct {
	DB        *store.DB
	Workflows *workflow.Service
	Gate      tool.Gate
	Log       *slog.Logger
	// Rules gives what holds for a client now, or why it may not call.
	Rules   func(client string) (*policy.Rules, error)
	Jobs    func() []control.Job
	Health  func(context.Context) control.Health
	Healing func() Healing
	// NewSecret makes a webhook's secret, and Sign the form in which it is kept.
	NewSecret func() string
	Sign      func(secret string) string
	// Changed must not block.
	Changed func()
}

// Service is safe for concurrent use.
type Service struct {
	Services
	table records.Table[rule]

	mu    sync.Mutex
	rules []*rule // oldest first
	// life is nil while suspended.
	life    context.Context //nolint:containedctx // ends the service's own goroutines
	suspend context.CancelFunc
	working sync.WaitGroup
}

// Open finds the stored rules. None fires before Resume.
func Open(ctx context.Context, services Services) (*Service, error) {
	table := records.Table[rule]{DB: services.DB, Name: "rules"}
	rules, err := table.All(ctx)
	return &Service{Services: services, table: table, rules: rules}, err
}

// Resume lets the rules fire. A schedule that came due meanwhile fires once.
func (s *Service) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.life, s.suspend = context.WithCancel(context.Background())
	for _, r := range s.rules {
		s.watch(r)
	}
}

// Suspend returns once no rule is at work.
func (s *Service) Suspend() {
	s.mu.Lock()
	if s.life != nil {
		s.suspend()
	}
	s.life = nil
	s.mu.Unlock()
	s.working.Wait()
}

// save stores and announces a rule. s.mu is held.
func (s *Service) save(r *rule) error {
	defer s.Changed()
	err := s.DB.WriteDurably(context.Background(), s.table.Put(r.ID, r))
	if err != nil {
		s.Log.Error("a rule could not be stored", "rule", r.ID, "error", err)
	}
	return err
}

// Admits says why a client could not add a rule.
func (s *Service) Admits(client, name string, spec Spec) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.admits(client, name, spec)
}

func (s *Service) admits(client, name string, spec Spec) error {
	own := records.Of(client, s.rules)
	encoded, err := json.Marshal(spec)
	at := slices.IndexFunc(own, func(r *rule) bool { return r.Name == name })
	switch {
	case at >= 0:
		return fault.Errorf(fault.AlreadyExists, "the rule %s is already named %q", own[at].ID, name).
			WithHint("Delete it first, or choose another name.")
	case len(own) >= maxRules:
		return fault.Errorf(fault.TooLarge, "a client has at most %d rules", maxRules).
			WithHint("Delete one with automation_delete.")
	case len(encoded) > maxSpec:
		return fault.Errorf(fault.TooLarge, "a rule's workflow is at most %d MiB", maxSpec>>20)
	}
	return err
}

// Add stores a rule that the user has allowed. A webhook's secret is given only here.
func (s *Service) Add(ctx context.Context, client, name string, spec Spec) (_ control.Rule, secret string, _ error) {
	r := &rule{Spec: spec, Unwell: s.Health(ctx).Level != control.Healthy, Rule: control.Rule{
		ID:          store.NewID("rule"),
		Client:      client,
		Name:        name,
		Trigger:     string(spec.Trigger.Type),
		When:        spec.Trigger.String(),
		Workflow:    spec.Definition.Name,
		SelfHealing: spec.Trigger.IsFailure(),
		CreatedAt:   time.Now().UTC().Truncate(time.Millisecond),
	}}
	if origin, ok := netguard.OriginOf(spec.NotifyURL); ok {
		r.NotifyOrigin = origin.String()
	}
	if spec.Trigger.Type == Webhook {
		secret = s.NewSecret()
		r.SecretHMAC = s.Sign(secret)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.admits(client, name, spec); err != nil {
		return control.Rule{}, "", err
	}
	if err := s.setEnabled(r, true, ""); err != nil {
		return control.Rule{}, "", err
	}
	s.rules = append(s.rules, r)
	return s.view(r), secret, nil
}

// setEnabled turns a rule on or off. What happened while it was off never fires it.
func (s *Service) setEnabled(r *rule, on bool, why string) error {
	r.Enabled = on
	r.Detail = why
	r.Attempts = 0
	r.Since = time.Now()
	r.Seen = nil
	r.NextAt = time.Time{}
	if on && r.Spec.Trigger.Type == Schedule {
		r.NextAt, _ = r.Spec.Trigger.next(r.Since) // it was checked
	}
	err := s.save(r)
	r.Enabled = on && err == nil
	s.watch(r)
	return err
}

func (s *Service) view(r *rule) control.Rule {
	view := r.Rule
	if r.Enabled && r.SelfHealing && !s.Healing().On {
		view.Detail = healingIsOff
	} else if view.Detail == healingIsOff {
		view.Detail = ""
	}
	return view
}

// List returns an owner's rules, oldest first. An empty owner is everyone.
func (s *Service) List(owner string) []control.Rule {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []control.Rule{}
	for _, r := range records.Of(owner, s.rules) {
		list = append(list, s.view(r))
	}
	return list
}

func (s *Service) find(owner, id string) (*rule, error) {
	if r, ok := records.Find(owner, id, s.rules); ok {
		return r, nil
	}
	return nil, fault.Errorf(fault.NotFound, "there is no rule %.40q", id)
}

// Get returns one of an owner's rules.
func (s *Service) Get(owner, id string) (control.Rule, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.find(owner, id)
	if err != nil {
		return control.Rule{}, err
	}
	return s.view(r), nil
}

// MadeBy reports whether there is a rule that an operation made.
func (s *Service) MadeBy(operationID string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.rules, func(r *rule) bool { return r.Spec.OperationID == operationID })
}

// Enable turns a rule on or off, for the user.
func (s *Service) Enable(id string, on bool) (control.Rule, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.find("", id)
	if err != nil {
		return control.Rule{}, err
	}
	if _, err := s.Rules(r.Client); err != nil && on {
		return control.Rule{}, err
	}
	if r.Enabled != on {
		err = s.setEnabled(r, on, "")
	}
	return s.view(r), err
}

// Delete removes a rule, and cancels its workflow if that is not over.
func (s *Service) Delete(ctx context.Context, owner, id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.find(owner, id)
	if err == nil {
		s.DB.Withdraw(store.Withdrawal{Table: "rules", Name: id})
		err = s.DB.Write(ctx, s.table.Delete(id))
	}
	if err != nil {
		return err
	}
	s.rules = slices.DeleteFunc(s.rules, func(other *rule) bool { return other == r })
	r.Enabled = false
	s.watch(r)
	s.Changed()
	flushErr := s.DB.Flush()
	cancelErr := s.Workflows.CancelAll(ctx, func(w control.Workflow) bool { return w.RuleID == id })
	return cmp.Or(flushErr, cancelErr)
}

// Revoke turns off the rules of a client whose token has gone.
func (s *Service) Revoke(_ context.Context, client string) (all error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.rules {
		if r.Client == client && r.Enabled {
			all = errors.Join(all, s.setEnabled(r, false, "Its client's token was revoked."))
		}
	}
	return all
}
