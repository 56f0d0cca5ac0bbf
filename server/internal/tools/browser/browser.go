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
)

type toolset struct{ pool *browser.Pool }

func tools(pool *browser.Pool) []*tool.Tool {
	d := toolset{pool}
	return slices.Concat(d.sessionTools(), d.readingTools(), d.actingTools(), d.fileTools())
}

// InSession is the argument that every tool has.
type InSession struct {
	SessionID string `json:"session_id,omitempty" desc:"Default: your only one."`
}

// seeing is the effect of reading an origin's pages.
func seeing(origin string) tool.Effect {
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

func driving(origin string) tool.Effect {
	effect := seeing(origin)
	if effect.Kind != tool.Own {
		effect = tool.Effect{Kind: tool.SendInput, Target: cmp.Or(effect.Target, "a blank page"), Thing: effect.Thing}
	}
	return effect
}

// maySee reports whether a client may see an origin's pages unasked.
func maySee(call tool.Call, origin string) bool {
	effect := seeing(origin)
	return !call.WouldAsk(effect) && !call.WouldDeny(effect)
}

func leaveOf(call tool.Call) browser.Access {
	return browser.Access{
		Origin: func(origin netguard.Origin) bool { return maySee(call, origin.String()) },
		Denies: func(origin netguard.Origin) bool { return call.WouldDeny(seeing(origin.String())) },
		File:   call.Readable,
	}
}

func (d toolset) session(call tool.Call, id string) (*browser.Session, error) {
	sessions := d.pool.Of(call.Client().Name)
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

// visit is a call's hold on the page that it was planned for.
type visit struct {
	call    tool.Call
	session *browser.Session
	tab     *browser.Tab
	browser.State
}

// inTurn does work while no other call uses the session. No password is in what it gives.
func inTurn[T any](ctx context.Context, call tool.Call, s *browser.Session, work func() (T, error)) (none T, _ error) {
	done, err := s.Turn(ctx, leaveOf(call))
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
func (d toolset) onPage(
	ctx context.Context,
	call tool.Call,
	in InSession,
	plan func(visit) (*tool.Plan, error),
) (*tool.Plan, error) {
	s, err := d.session(call, in.SessionID)
	if err != nil {
		return nil, err
	}
	return inTurn(ctx, call, s, func() (*tool.Plan, error) {
		tab, err := s.Current()
		if err != nil {
			return nil, err
		}
		v, err := observe(call, s, tab)
		if err != nil {
			return nil, err
		}
		p, err := plan(v)
		if err == nil {
			p.Summary, p.Pin = s.Mask(p.Summary), s.ID+" "+strconv.Itoa(tab.Number)+" "+p.Pin
			p.Preview.Notes = append([]string{"Page: " + s.Mask(tool.Cut(v.URL, 2000))}, p.Preview.Notes...)
		}
		return p, cmp.Or(v.unmoved(), err) // either may quote the page that the tab has gone on to
	})
}

func observe(call tool.Call, s *browser.Session, tab *browser.Tab) (visit, error) {
	v := visit{call, s, tab, tab.State()}
	if err := call.Observe(seeing(v.Origin)); err != nil || !strings.HasPrefix(v.URL, browser.FileOrigin) {
		return v, err
	}
	path, err := browser.FileOf(v.URL)
	if err == nil {
		_, err = call.Path(path, tool.Read)
	}
	return v, err
}

// site is how a summary names the page. A URL may hold a secret.
func (v visit) site() string { return cmp.Or(seeing(v.Origin).Target, "a blank page") }

// run does work only while the tab still shows the origin that was judged.
func (v visit) run(work func(context.Context) (*tool.Result, error)) tool.Run {
	return func(ctx context.Context, _ string) (*tool.Result, error) {
		return inTurn(ctx, v.call, v.session, func() (*tool.Result, error) {
			if err := v.unmoved(); err != nil {
				return nil, err
			}
			result, err := work(ctx)
			return masked(v.session, result), v.withheld(err)
		})
	}
}

func (v visit) unmoved() error {
	if now := v.tab.State(); now.Origin != v.Origin || now.Origin == browser.FileOrigin && now.URL != v.URL {
		return fault.Errorf(fault.StaleFile, "the tab has gone on to another site since the call was planned").
			WithHint("Look with browser_snapshot.")
	}
	return nil
}

// withheld replaces an error that may quote a page which the client may not see.
func (v visit) withheld(err error) error {
	if err == nil || v.sees(v.tab.State().Origin) {
		return err
	}
	return cmp.Or(v.unmoved(), err)
}

// reading plans a read, which gives nothing if the tab leaves the origin meanwhile.
func (v visit) reading(verb string, read func(context.Context) (*tool.Result, error)) *tool.Plan {
	return &tool.Plan{Summary: verb + " " + v.site(), Run: v.run(func(ctx context.Context) (*tool.Result, error) {
		result, err := read(ctx)
		return result, cmp.Or(v.unmoved(), err)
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
