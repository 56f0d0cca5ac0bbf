package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"deskhand/desktop/system"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/document/picture"
	"deskhand/server/internal/run/browser"
)

// outlineBudget leaves room for text that takes several bytes a character.
const outlineBudget = tool.TextBudget - 4000

type snapshotArgs struct {
	Query string `json:"query,omitempty" desc:"Only lines that hold these words, from the whole page."`
	Ref   string `json:"ref,omitempty" desc:"Only what this element holds."`
	InSession
}

type extractArgs struct {
	Format string `json:"format,omitempty" enum:"text,links,tables" desc:"Default: text."`
	Ref    string `json:"ref,omitempty" desc:"Only what this element or frame holds."`
	InSession
}

type screenshotArgs struct {
	browser.Target
	FullPage bool `json:"full_page,omitempty"`
	InSession
}

type waitArgs struct {
	browser.Target
	URL     string `json:"url,omitempty" desc:"Or wait until the address holds this."`
	Gone    bool   `json:"gone,omitempty" desc:"Wait until the element has gone."`
	WaitSec int    `json:"wait_sec,omitempty" min:"1" max:"40" desc:"Default 10."`
	InSession
}

type logsArgs struct {
	Level string `json:"level,omitempty" enum:"error,warning,info" desc:"The least that is given. Default: warning. A failed request is an error."`
	Limit int    `json:"limit,omitempty" min:"1" max:"500" desc:"The last so many. Default 50."`
	InSession
}

func (ts toolset) readingTools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: "browser_snapshot",
			Risk: control.Read,
			Core: true,
			Description: "Outlines the browser's page, frames included, with refs. Long lists are folded: query " +
				"searches all of them.",
			Keywords: "web page site accessibility tree elements find search read",
			Uses: "what is on this web page; which buttons, links, fields, elements or controls does it have, " +
				"what can I click; structure, outline, find an element",
		}, ts.planSnapshot),
		tool.New(tool.Spec{
			Name: "browser_extract",
			Risk: control.Read,
			Description: "Gives the page's readable text, its links or its tables as Markdown. Choose it to read an " +
				"article or data, where browser_snapshot is for acting.",
			Keywords: "web page site scrape article content markdown table links read",
			Uses: "read, get, copy, pull, scrape, summarise the text, article, content, table, prices, data, " +
				"headlines or links from a web page or site",
		}, ts.planExtract),
		tool.New(tool.Spec{
			Name: "browser_screenshot",
			Risk: control.Read,
			Core: true,
			Description: "Takes a picture of the browser's page or of one element. Choose it for how a page looks; " +
				"browser_snapshot costs less.",
			Keywords: "web page site picture image capture see layout",
			Uses: "picture, image, capture, screenshot of the web page or site; how does it look, render or " +
				"appear visually; layout, design",
		}, ts.planScreenshot),
		tool.New(tool.Spec{
			Name: "browser_wait_for",
			Risk: control.Read,
			Description: "Waits until the page has an element or text, no longer has it, or is at an address. " +
				"Actions wait by themselves; choose it for what takes longer.",
			Keywords: "web page site until appear disappear loading text element",
			Uses: "wait until the web page has loaded, finishes loading, redirects, the results appear or " +
				"show up, the spinner disappears or goes away",
		}, ts.planWaiting),
		tool.New(tool.Spec{
			Name: "browser_logs",
			Risk: control.Read,
			Description: "Gives the session's console messages and failed requests, oldest first. Choose it to " +
				"debug a page.",
			Keywords: "web page site console errors network failed requests debug javascript",
			Uses: "JavaScript errors, console messages, devtools, failed network requests, 404 or 500 on the " +
				"page; why is the site broken or blank",
		}, ts.planLogs),
	}
}

func (ts toolset) planSnapshot(ctx context.Context, call tool.Call, args snapshotArgs) (*tool.Plan, error) {
	return ts.onPage(ctx, call, args.InSession, func(v visit) (*tool.Plan, error) {
		return v.planRead("Read", func(ctx context.Context) (*tool.Result, error) {
			o, err := v.tab.Snapshot(ctx, args.Ref, args.Query, outlineBudget)
			data := pageData{URL: v.text(v.tab.State().URL), Title: v.text(o.Title)}
			if args.Query != "" {
				data = pageData{Matches: &o.Matches}
			}
			result := &tool.Result{Summary: "Read the page", Data: data, Text: []string{o.Text}}
			if o.Cut {
				result.Warnings = []string{cutOutline}
			}
			return result, err
		}), nil
	})
}

func (ts toolset) planExtract(ctx context.Context, call tool.Call, args extractArgs) (*tool.Plan, error) {
	return ts.onPage(ctx, call, args.InSession, func(v visit) (*tool.Plan, error) {
		return v.planRead("Read", func(ctx context.Context) (*tool.Result, error) {
			format := cmp.Or(args.Format, "text")
			o, err := v.tab.Extract(ctx, args.Ref, format)
			result := &tool.Result{
				Summary: "Read the page's " + format,
				Data:    pageData{URL: v.text(v.tab.State().URL), Title: v.text(o.Title)},
				Text:    []string{o.Text},
			}
			if o.Cut {
				result.Warnings = []string{"The page has more than can be given. Narrow it with ref."}
			}
			return result, err
		}), nil
	})
}

func (ts toolset) planScreenshot(ctx context.Context, call tool.Call, args screenshotArgs) (*tool.Plan, error) {
	return ts.onPage(ctx, call, args.InSession, func(v visit) (*tool.Plan, error) {
		return v.planRead("Take a picture of", func(ctx context.Context) (*tool.Result, error) {
			var element *browser.Element
			if args.Target != (browser.Target{}) {
				found, err := v.tab.Find(ctx, args.Target)
				if err != nil {
					return nil, err
				}
				element = &found
			}
			png, cut, err := v.tab.Screenshot(ctx, element, args.FullPage)
			if err != nil {
				return nil, err
			}
			fitted, err := picture.Fit(ctx, png)
			if fitted == nil {
				return nil, cmp.Or(err, error(fault.Errorf(fault.Unavailable, "the browser gave no picture")))
			}
			result := &tool.Result{
				Summary: fmt.Sprintf("Took a picture of %d by %d pixels, at scale %.2f",
					fitted.Width, fitted.Height, fitted.Scale),
				Images: []control.Image{control.Image(fitted.Image)},
			}
			if cut {
				result.Warnings = []string{"It is larger than that. Give an element further down to see more."}
			}
			return result, nil
		}), nil
	})
}

func (ts toolset) planWaiting(ctx context.Context, call tool.Call, args waitArgs) (*tool.Plan, error) {
	if (args.URL == "") == (args.Target == browser.Target{}) {
		return nil, fault.Errorf(fault.InvalidArgument, "give either url, or any of ref, role, name and selector")
	}
	return ts.onPage(ctx, call, args.InSession, func(v visit) (*tool.Plan, error) {
		return &tool.Plan{
			Summary: "Wait for a page of " + v.site(),
			Run: v.run(func(ctx context.Context) (result *tool.Result, err error) {
				timeout := time.Duration(cmp.Or(args.WaitSec, 10)) * time.Second
				ended := system.Await(ctx, timeout, func() bool {
					result, err = v.checkWait(ctx, args)
					return result != nil || err != nil
				})
				if !ended {
					err = fault.Errorf(fault.Timeout, "it has not happened yet").
						WithHint("Look with browser_snapshot, or wait again.")
				}
				return result, err
			}),
		}, nil
	})
}

// checkWait gives no result while there is more to wait for.
func (v visit) checkWait(ctx context.Context, args waitArgs) (*tool.Result, error) {
	var found []browser.Element
	var err error
	if args.URL == "" {
		found, _, err = v.tab.Matches(ctx, args.Target)
	}
	now := v.tab.State()
	switch {
	case !v.sees(now.Origin):
		return v.report("The tab has moved on", browser.Outcome{Tab: v.tab, State: now}), nil
	case args.URL != "" && strings.Contains(now.URL, args.URL):
		return &tool.Result{Summary: "The tab is there", Data: pageData{URL: v.text(now.URL)}}, nil
	case err != nil || args.URL != "" || args.Gone != (len(found) == 0):
		return nil, err
	case args.Gone:
		return &tool.Result{Summary: "The " + args.String() + " has gone"}, nil
	}
	var lines []string
	for _, element := range found {
		lines = append(lines, element.String())
	}
	return &tool.Result{Summary: "The " + args.String() + " is there", Text: []string{strings.Join(lines, "\n")}}, nil
}

var severities = map[browser.Level]int{browser.Info: 0, browser.Warning: 1, browser.Error: 2, browser.Request: 2}

func (ts toolset) planLogs(ctx context.Context, call tool.Call, args logsArgs) (*tool.Plan, error) {
	return ts.onPage(ctx, call, args.InSession, func(v visit) (*tool.Plan, error) {
		return v.planRead("Read the console of", func(context.Context) (*tool.Result, error) {
			least := severities[cmp.Or(browser.Level(args.Level), browser.Warning)]
			entries := slices.DeleteFunc(v.session.Log(), func(entry browser.Entry) bool {
				return !v.sees(entry.Origin) || severities[entry.Level] < least
			})
			last := entries[max(0, len(entries)-cmp.Or(args.Limit, 50)):]
			return &tool.Result{
				Summary: fmt.Sprintf("Read the last %d of %s", len(last), tool.Counted(len(entries), "line", "lines")),
				Text:    []string{logLines(last)},
			}, nil
		}), nil
	})
}
