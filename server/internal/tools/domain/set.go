package domain

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
)

// Set is the open domains, in the order of opening. Its methods pass an event
// on to each one that has the matching part.
type Set struct{ open []Parts }

// Open opens a domain, and adds its tools to the catalog.
func (s *Set) Open(ctx context.Context, d Domain, services *Services) error {
	parts, err := d.Open(ctx, services)
	if err != nil {
		return err
	}
	s.open = append(s.open, parts)
	services.Catalog.Add(d.Name, d.Access, parts.Tools...)
	return nil
}

// Routes adds every domain's routes.
func (s *Set) Routes(mux *api.Mux) {
	for _, parts := range s.open {
		if parts.Routes != nil {
			parts.Routes(mux)
		}
	}
}

// Start starts the domains in order.
func (s *Set) Start() {
	for _, parts := range s.open {
		if parts.Start != nil {
			parts.Start()
		}
	}
}

// Stop stops the domains, the last first.
func (s *Set) Stop() {
	for _, parts := range slices.Backward(s.open) {
		if parts.Stop != nil {
			parts.Stop()
		}
	}
}

// Close closes the domains, the last first.
func (s *Set) Close() (err error) {
	for _, parts := range slices.Backward(s.open) {
		if parts.Close != nil {
			err = errors.Join(err, parts.Close())
		}
	}
	return err
}

// Prune has every domain drop its old records.
func (s *Set) Prune(ctx context.Context) (err error) {
	for _, parts := range s.open {
		if parts.Prune != nil {
			err = errors.Join(err, parts.Prune(ctx))
		}
	}
	return err
}

// Revoke has every domain end what belongs to a client.
func (s *Set) Revoke(ctx context.Context, client string) (err error) {
	for _, parts := range s.open {
		if parts.Revoke != nil {
			err = errors.Join(err, parts.Revoke(ctx, client))
		}
	}
	return err
}

// Trouble gives the first problem that a domain reports.
func (s *Set) Trouble() (control.Health, bool) {
	for _, parts := range s.open {
		if parts.Trouble == nil {
			continue
		}
		if health, troubled := parts.Trouble(); troubled {
			return health, true
		}
	}
	return control.Health{}, false
}

// Describe has every domain fill in its members of the status.
func (s *Set) Describe(status *control.Status) {
	for _, parts := range s.open {
		if parts.Describe != nil {
			parts.Describe(status)
		}
	}
}

// Webhook gives the handler of webhooks.
func (s *Set) Webhook() http.HandlerFunc {
	for _, parts := range s.open {
		if parts.Webhook != nil {
			return parts.Webhook
		}
	}
	return http.NotFound
}
