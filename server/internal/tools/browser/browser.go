// Package browser is the browser domain.
package browser

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/browser"
	"deskhand/server/internal/run/sandbox"
)

type toolset struct {
	pool      *browser.Pool
	sandboxes *sandbox.Service
}

func tools(pool *browser.Pool, sandboxes *sandbox.Service) []*tool.Tool {
	ts := toolset{pool, sandboxes}
	return slices.Concat(ts.sessionTools(), ts.readingTools(), ts.actingTools(), ts.fileTools())
}

// InSession is the argument that every tool has.
type InSession struct {
	SessionID string `json:"session_id,omitempty" desc:"Default: your only one."`
}

// seeEffect is the effect of reading an origin's pages.
func seeEffect(origin string) tool.Effect {
	switch {
	case origin == "":
		return tool.Effect{Kind: tool.Inspect}
	case origin == browser.FileOrigin:
		return tool.Effect{Kind: tool.See, Target: "local files in the browser"}
	case !strings.HasPrefix(origin, "http"): // such as its settings, where the user has gone in a window
		return tool.Effect{Kind: tool.Own, Target: "a page of the browser itself"}
	}
	return tool.Effect{Kind: tool.See, Target: origin, Thing: tool.SiteOf(origin)}
}

// inputEffect is the effect of sending input to an origin's pages.
func inputEffect(origin string) tool.Effect {
	effect := seeEffect(origin)
	if effect.Kind != tool.Own {
		effect = tool.Effect{Kind: tool.SendInput, Target: cmp.Or(effect.Target, "a blank page"), Thing: effect.Thing}
	}
	return effect
}

func isAllowed(call tool.Call, effect tool.Effect) bool {
	return !call.WouldAsk(effect) && !call.WouldDeny(effect)
}

func permissionsOf(call tool.Call) browser.Access {
	return browser.Access{
		Origin: func(origin netguard.Origin) bool { return isAllowed(call, seeEffect(origin.String())) },
		Denies: func(origin netguard.Origin) bool { return call.WouldDeny(seeEffect(origin.String())) },
		File:   call.Readable,
	}
}

// session needs no id to tell a sandbox's session from the others: the one that last opened a page is meant.
func (ts toolset) session(call tool.Call, id string) (*browser.Session, error) {
	sessions := ts.pool.Of(call.Client().Name)
	if id == "" && len(sessions) > 0 {
		latest := sessions[len(sessions)-1].Sandbox
		sessions = slices.DeleteFunc(sessions, func(s *browser.Session) bool { return s.Sandbox != latest })
	}
	return chooseSession(sessions, id)
}

func chooseSession(sessions []*browser.Session, id string) (*browser.Session, error) {
	var ids []string
	for _, s := range sessions {
		ids = append(ids, s.ID)
		if s.ID == id || id == "" && len(sessions) == 1 {
			return s, nil
		}
	}
	switch {
	case id == "" && len(ids) > 1:
		return nil, fault.Errorf(fault.Ambiguous, "you have several browser sessions: %s", strings.Join(ids, ", ")).
			WithHint("Give session_id.")
	case id == "":
		return nil, fault.Errorf(fault.NotFound, "you have no browser session").
			WithHint("browser_open_page starts one.")
	}
	return nil, fault.Errorf(fault.NotFound, "you have no browser session %.40q; it may have been idle too long", id).
		WithHint("browser_open_page starts one.")
}

// visit is the page that a call was planned for, in the state that it had then.
type visit struct {
	viewer
	session *browser.Session
	tab     *browser.Tab
	browser.State
}

// withSession does work while no other call uses the session. It masks passwords in an error.
func withSession[T any](
	ctx context.Context,
	call tool.Call,
	s *browser.Session,
	work func() (T, error),
) (none T, _ error) {
	done, err := s.Turn(ctx, permissionsOf(call))
	if err != nil {
		return none, err
	}
	defer done()
	value, err := work()
	if err != nil {
		failure := *tool.Explain(err)
		failure.Message = s.Mask(failure.Message)
		return none, &failure
	}
	return value, nil
}

// onPage puts seeing the current page under policy, and plans a call for it.
func (ts toolset) onPage(
	ctx context.Context,
	call tool.Call,
	in InSession,
	plan func(visit) (*tool.Plan, error),
) (*tool.Plan, error) {
	s, err := ts.session(call, in.SessionID)
	if err != nil {
		return nil, err
	}
	return withSession(ctx, call, s, func() (*tool.Plan, error) {
		tab, err := s.Current()
		if err != nil {
			return nil, err
		}
		v, err := ts.observe(call, s, tab)
		if err != nil {
			return nil, err
		}
		p, err := plan(v)
		if err == nil {
			p.Summary = s.Mask(p.Summary)
			p.Pin = s.ID + " " + strconv.Itoa(tab.Number) + " " + p.Pin
			p.Preview.Notes = append([]string{"Page: " + s.Mask(tool.Cut(v.URL, 2000))}, p.Preview.Notes...)
		}
		return p, cmp.Or(v.checkNotMoved(), err) // either may quote the page that the tab has gone on to
	})
}

func (ts toolset) observe(call tool.Call, s *browser.Session, tab *browser.Tab) (visit, error) {
	v := visit{ts.viewer(call, s.Kind), s, tab, tab.State()}
	err := call.Observe(v.seeing(v.Origin))
	if err != nil || !strings.HasPrefix(v.URL, browser.FileOrigin) {
		return v, err
	}
	path, err := browser.FileOf(v.URL)
	if err == nil {
		_, err = call.Path(path, tool.Read)
	}
	return v, err
}

// site is how a summary names the page. A URL may hold a secret.
func (v visit) site() string { return cmp.Or(seeEffect(v.Origin).Target, "a blank page") }

// run does work only while the tab still shows the origin that was judged.
func (v visit) run(work func(context.Context) (*tool.Result, error)) tool.Run {
	return func(ctx context.Context, _ string) (*tool.Result, error) {
		return withSession(ctx, v.call, v.session, func() (*tool.Result, error) {
			if err := v.checkNotMoved(); err != nil {
				return nil, err
			}
			result, err := work(ctx)
			return masked(v.session, result), v.hideError(err)
		})
	}
}

func (v visit) checkNotMoved() error {
	now := v.tab.State()
	if now.Origin != v.Origin || now.Origin == browser.FileOrigin && now.URL != v.URL {
		return fault.Errorf(fault.StaleFile, "the tab has gone on to another site since the call was planned").
			WithHint("Look with browser_snapshot.")
	}
	return nil
}

// hideError replaces an error that may quote a page which the client may not see.
func (v visit) hideError(err error) error {
	if err == nil || v.sees(v.tab.State().Origin) {
		return err
	}
	return cmp.Or(v.checkNotMoved(), err)
}

// planRead plans a read, which gives nothing if the tab leaves the origin meanwhile.
func (v visit) planRead(verb string, read func(context.Context) (*tool.Result, error)) *tool.Plan {
	return &tool.Plan{Summary: verb + " " + v.site(), Run: v.run(func(ctx context.Context) (*tool.Result, error) {
		result, err := read(ctx)
		return result, cmp.Or(v.checkNotMoved(), err)
	})}
}

func masked(s *browser.Session, result *tool.Result) *tool.Result {
	if result == nil {
		return nil
	}
	result.Summary = s.Mask(result.Summary)
	for _, texts := range [][]string{result.Text, result.Warnings} {
		for i := range texts {
			texts[i] = s.Mask(texts[i])
		}
	}
	return result
}
