package upstream

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/text/textfile"
)

const relistTimeout = 5 * time.Second

// setListing takes a listing as what the server offers now.
func (s *server) setListing(tools []*mcp.Tool) {
	listed := map[string]definition{}
	for _, t := range tools {
		d, err := definitionOf(t)
		if err != nil {
			s.log.logOutput("a tool was left out", []byte(err.Error()))
			continue
		}
		if _, twice := listed[d.Name]; !twice {
			listed[d.Name] = d
		}
	}
	s.mu.Lock()
	same := s.listed != nil &&
		maps.EqualFunc(s.listed, listed, func(a, b definition) bool { return a.SHA256 == b.SHA256 })
	s.listed = listed
	s.mu.Unlock()
	if same {
		return
	}
	if changed := s.count().changed; changed > 0 {
		s.log.Warn("tools have changed since they were approved, and are held back", "count", changed)
	}
	s.publish()
}

// offered returns the tools as last listed, or else as approved, and the approved ones.
func (s *server) offered() (offered, approved map[string]definition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.offeredLocked()
}

func (s *server) offeredLocked() (offered, approved map[string]definition) {
	approved = s.hub.pins.approved(s.description)
	if s.listed == nil {
		return approved, approved
	}
	return s.listed, approved
}

func stateOf(d definition, approved map[string]definition) control.PinState {
	switch approved[d.Name].SHA256 {
	case d.SHA256:
		return control.ToolApproved
	case "":
		return control.ToolNew
	}
	return control.ToolChanged
}

// publish gives the catalog the tools that are as the user approved them. No
// other text of a server is within a client's reach.
func (s *server) publish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	var tools []*tool.Tool
	offered, approved := s.offeredLocked()
	for _, name := range slices.Sorted(maps.Keys(approved)) {
		if !s.Disabled && offered[name].SHA256 == approved[name].SHA256 {
			tools = append(tools, s.toolOf(approved[name]))
		}
	}
	s.hub.services.Catalog.SetUpstream(s.Name, tools)
	s.hub.services.OnChange()
}

type counts struct{ approved, unreviewed, changed int }

func (s *server) count() (c counts) {
	offered, approved := s.offered()
	for _, d := range offered {
		switch stateOf(d, approved) {
		case control.ToolApproved:
			c.approved++
		case control.ToolNew:
			c.unreviewed++
		case control.ToolChanged:
			c.changed++
		}
	}
	return c
}

func (s *server) viewOf(d definition, approved map[string]definition) control.ServerTool {
	view := control.ServerTool{
		Server: s.Name, Name: d.Name, State: stateOf(d, approved), Risk: d.risk(),
		Description: d.Description, InputSchema: d.InputSchema, SHA256: d.SHA256, Flags: d.flags(),
	}
	label := s.Name + ":" + d.Name
	switch view.State {
	case control.ToolNew:
		view.Diff = textfile.Diff("(nothing approved)", label, "", d.text())
	case control.ToolChanged:
		view.Diff = textfile.Diff(label+" (approved)", label, approved[d.Name].text(), d.text())
	}
	return view
}

// Tools lists a server's tools by name, for the user. With refresh it asks the server first.
func (h *Hub) Tools(ctx context.Context, name string, refresh bool) ([]control.ServerTool, error) {
	s, err := h.find(name)
	if err != nil {
		return nil, err
	}
	if refresh && !s.Disabled {
		if err := s.refresh(ctx); err != nil {
			return nil, s.unavailable(err)
		}
	}
	views := []control.ServerTool{}
	offered, approved := s.offered()
	for _, name := range slices.Sorted(maps.Keys(offered)) {
		views = append(views, s.viewOf(offered[name], approved))
	}
	return views, nil
}

// Search finds approved upstream tools, for the user.
func (h *Hub) Search(query string) []control.ServerTool {
	const limit = 50
	views := []control.ServerTool{}
	isUpstream := func(t *tool.Tool) bool { return strings.Contains(t.Name, ":") }
	for _, t := range h.services.Catalog.SearchAmong(query, limit, isUpstream) {
		server, name, _ := strings.Cut(t.Name, ":")
		s, err := h.find(server)
		if err != nil {
			continue
		}
		_, approved := s.offered()
		if approved[name].SHA256 != "" {
			views = append(views, s.viewOf(approved[name], approved))
		}
	}
	return views
}

// Approve pins tools, each given with the SHA-256 of what the user was shown.
func (h *Hub) Approve(ctx context.Context, name string, shown map[string]string) error {
	s, err := h.find(name)
	if err != nil {
		return err
	}
	offered, approved := s.offered()
	var renewed []string
	for toolName, sum := range shown {
		if sum == "" || offered[toolName].SHA256 != sum {
			return fault.Errorf(fault.Conflict,
				"a tool of %s is no longer as it was shown, so none was approved", name).
				WithHint("Look at its tools again.")
		}
		if approved[toolName].SHA256 != sum {
			renewed = append(renewed, name+":"+toolName)
		}
	}
	if err := h.services.RevokeGrants(ctx, renewed); err != nil {
		return err
	}
	err = h.pins.change(ctx, name, func(r *record) {
		if r.Identity != s.identity || r.Approved == nil {
			r.Identity, r.Approved = s.identity, map[string]definition{}
		}
		for toolName := range shown {
			r.Approved[toolName] = offered[toolName]
		}
	})
	if err == nil {
		h.services.Log.Info("upstream tools were approved", "server", name, "count", len(shown))
	}
	s.publish()
	return err
}

// Quarantine takes back all of a server's approvals.
func (h *Hub) Quarantine(ctx context.Context, name string) error {
	s, err := h.find(name)
	if err != nil {
		return err
	}
	defer s.publish()
	h.services.Log.Info("an upstream server was quarantined", "server", name)
	return h.pins.change(ctx, name, func(r *record) { r.Approved = nil })
}

// whyMissing says the same of a new tool as of one that does not exist, since
// its name is unapproved text too.
func (h *Hub) whyMissing(name string) error {
	serverName, _ := catalog.ServerOf(name)
	s, err := h.find(serverName)
	if err != nil {
		return nil //nolint:nilerr // the catalog names the nearest tool
	}
	name = strings.TrimPrefix(name, serverName+":")
	_, approved := s.offered()
	if approved[name].SHA256 != "" && !s.Disabled {
		// It may be back as it was approved, and a server need not announce that.
		ctx, cancel := context.WithTimeout(s.ctx, relistTimeout)
		defer cancel()
		_ = s.refresh(ctx) // else the last listing stands
	}
	return s.checkCallable(name)
}

// checkCallable says why a tool of the server may not be called, or returns nil.
func (s *server) checkCallable(name string) error {
	const review = "The user can review it in Deskhand's window, or with `deskhand upstream approve %s`; " +
		"quarantine_security asks them to."
	offered, approved := s.offered()
	switch {
	case s.Disabled:
		return fault.Errorf(fault.Unavailable, "the server %s is disabled", s.Name).
			WithHint("The user can run `deskhand upstream enable %s`.", s.Name)
	case len(approved) == 0:
		return fault.Errorf(fault.Denied, "the server %s is in quarantine: the user has approved none of its tools",
			s.Name).WithHint(review, s.Name)
	case approved[name].SHA256 != "" && offered[name].SHA256 == "":
		return fault.Errorf(fault.NotFound, "the server %s no longer offers %s", s.Name, name)
	case approved[name].SHA256 != "" && offered[name].SHA256 != approved[name].SHA256:
		return fault.Errorf(fault.Denied,
			"%s:%s has changed since the user approved it, so it is held back in quarantine and was not called",
			s.Name, name).WithHint(review, s.Name)
	case approved[name].SHA256 == "" && s.count().unreviewed > 0:
		return fault.Errorf(fault.Denied,
			"%s has no approved tool %.64q; some of its tools are held back in quarantine", s.Name, name).
			WithHint(review, s.Name)
	}
	return nil
}
