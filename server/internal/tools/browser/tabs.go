package browser

import (
	"context"
	"fmt"
	"slices"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/browser"
)

type tabsArgs struct {
	Action string `json:"action,omitempty" enum:"list,select,close,back,forward,reload" desc:"Default: list."`
	Tab    int    `json:"tab,omitempty" min:"1" desc:"For select and close. Default: the current one."`
	InSession
}

type tabData struct {
	Tab int `json:"tab"`
	// URL is only the origin of a page that the client may not see.
	URL     string `json:"url"`
	Current bool   `json:"current,omitempty"`
}

var historySteps = map[string]int{"back": -1, "reload": 0, "forward": 1}

func (ts toolset) planTabs(ctx context.Context, call tool.Call, args tabsArgs) (*tool.Plan, error) {
	if by, moves := historySteps[args.Action]; moves {
		return ts.onPage(ctx, call, args.InSession, func(v visit) (*tool.Plan, error) {
			// It counts as input, since going back or reloading may send a form again.
			return &tool.Plan{
				Summary: fmt.Sprintf("Press %s in %s", args.Action, v.site()),
				Effects: []tool.Effect{v.input(v.Origin)},
				Run: v.run(func(ctx context.Context) (*tool.Result, error) {
					outcome, err := v.tab.Step(ctx, by)
					return v.report("Pressed "+args.Action, outcome), err
				}),
			}, nil
		})
	}
	s, err := ts.session(call, args.SessionID)
	return &tool.Plan{
		Summary: "Arrange the tabs of a browser session",
		Effects: []tool.Effect{{Kind: tool.Inspect}},
		Run: func(ctx context.Context, _ string) (*tool.Result, error) {
			return withSession(ctx, call, s, func() (*tool.Result, error) {
				if args.Action == "select" || args.Action == "close" {
					if err := selectOrClose(ctx, s, args); err != nil {
						return nil, err
					}
				}
				return listTabs(visit{viewer: ts.viewer(call, s.Kind), session: s}), nil
			})
		},
	}, err
}

func selectOrClose(ctx context.Context, s *browser.Session, args tabsArgs) error {
	current, _ := s.Current() // there may be none
	tabs := s.Tabs()
	i := slices.IndexFunc(tabs, func(tab *browser.Tab) bool {
		return tab.Number == args.Tab || args.Tab == 0 && tab == current
	})
	switch {
	case i < 0:
		return fault.Errorf(fault.NotFound, "the session has no tab %d", args.Tab).
			WithHint("The action list shows them.")
	case args.Action == "close":
		return tabs[i].Close(ctx)
	}
	tabs[i].Select()
	return nil
}

func listTabs(v visit) *tool.Result {
	current, _ := v.session.Current() // there may be none
	page := tool.Page[tabData]{Items: []tabData{}}
	for _, tab := range v.session.Tabs() {
		state := tab.State()
		if !v.sees(state.Origin) {
			state.URL = state.Origin
		}
		page.Items = append(page.Items, tabData{tab.Number, tool.Cut(v.text(state.URL), 500), tab == current})
	}
	return &tool.Result{Summary: "The session has " + tool.Counted(len(page.Items), "tab", "tabs"), Data: page}
}
