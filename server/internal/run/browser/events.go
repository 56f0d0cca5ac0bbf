package browser

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/run/devtools"
)

// The size of a page that nobody watches.
const viewWidth, viewHeight = 1280, 800

// handleEvent runs on the connection's own goroutine, so it may not wait for the browser.
func (s *Session) handleEvent(event devtools.Event) {
	s.update(func() {
		if event.From == s.process.Wire {
			devtools.On(event, target.AttachedToTarget, s.addTab)
			devtools.On(event, target.DetachedFromTarget, s.dropTab)
			devtools.On(event, cdpbrowser.DownloadWillBegin, s.beginDownload)
			devtools.On(event, cdpbrowser.DownloadProgress, s.updateDownload)
		} else if tab := s.tabWhere(func(tab *Tab) bool { return tab.listensOn(event.From) }); tab != nil {
			tab.handleFrameEvent(event)
			tab.handleNavigationEvent(event)
			tab.handleRequestEvent(event)
			tab.handleScriptEvent(event)
		}
	})
}

func (s *Session) addTab(e target.EventAttachedToTarget) {
	if e.TargetInfo.Type != "page" || s.Profile == "" && e.TargetInfo.BrowserContextID != s.context {
		return
	}
	if len(s.tabs) >= maxTabs {
		devtools.Send(s.process.Wire, target.CloseTarget, target.CloseTargetParams{TargetID: e.TargetInfo.TargetID})
		return
	}
	s.lastTab++
	tab := newTab(s, s.lastTab, e.TargetInfo.TargetID, s.process.To(string(e.SessionID)))
	// A blank pop-up belongs to the page that opened it, and can be written by it.
	opener := s.tabWhere(func(other *Tab) bool { return other.target == e.TargetInfo.OpenerID })
	if opener != nil {
		tab.origin = opener.origin
		tab.loading = true
		tab.blankPopUp = true
	}
	s.tabs = append(s.tabs, tab)
	enableEvents(tab.wire)
	devtools.Send(tab.wire, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	if s.Headless {
		devtools.Send(tab.wire, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
			Width:             viewWidth,
			Height:            viewHeight,
			DeviceScaleFactor: 1,
		})
	}
}

// enableEvents turns on the events of a tab, or of a frame that has a process of its own.
func enableEvents(wire devtools.Wire) {
	devtools.Send(wire, page.Enable, page.EnableParams{})
	devtools.Send(wire, runtime.Enable, cdp.Empty{})
	devtools.Send(wire, network.Enable, network.EnableParams{
		MaxTotalBufferSize:    new(int64(1)),
		MaxResourceBufferSize: new(int64(1)),
		MaxPostDataSize:       new(int64(1)),
	})
	devtools.Send(wire, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
	devtools.Send(wire, fetch.Enable, fetch.EnableParams{Patterns: []*fetch.RequestPattern{{URLPattern: "file:*"}}})
	devtools.Send(wire, target.SetAutoAttach, attachToAll)
}

func (s *Session) dropTab(e target.EventDetachedFromTarget) {
	tab := s.tabWhere(func(tab *Tab) bool { return tab.wire == s.process.To(string(e.SessionID)) })
	if tab == nil {
		return
	}
	tab.closed = true
	s.tabs = slices.DeleteFunc(s.tabs, func(other *Tab) bool { return other == tab })
	if s.current == tab {
		s.current = nil
		if len(s.tabs) > 0 {
			s.current = s.tabs[len(s.tabs)-1]
		}
	}
}

func (t *Tab) listensOn(wire devtools.Wire) bool {
	return wire == t.wire || slices.Contains(slices.Collect(maps.Values(t.frameWires)), wire)
}

func (t *Tab) handleFrameEvent(event devtools.Event) {
	devtools.On(event, target.AttachedToTarget, func(e target.EventAttachedToTarget) {
		if e.TargetInfo.Type == "iframe" {
			wire := event.From.To(string(e.SessionID))
			t.frameWires[cdp.FrameID(e.TargetInfo.TargetID)] = wire
			enableEvents(wire)
		}
	})
	devtools.On(event, target.DetachedFromTarget, func(e target.EventDetachedFromTarget) {
		maps.DeleteFunc(t.frameWires, func(_ cdp.FrameID, wire devtools.Wire) bool {
			return wire == event.From.To(string(e.SessionID))
		})
	})
	devtools.On(event, page.FrameDetached, func(e page.EventFrameDetached) {
		if e.Reason != "swap" { // which only moves it to another process
			delete(t.frameOrigins, e.FrameID)
			delete(t.loadingFrames, e.FrameID)
		}
	})
	devtools.On(event, inspector.TargetCrashed, func(inspector.EventTargetCrashed) {
		t.crashed = t.crashed || event.From == t.wire
	})
}

func (t *Tab) handleNavigationEvent(event devtools.Event) {
	setLoading := func(frame cdp.FrameID, loading bool) {
		switch {
		case frame == t.mainFrame():
			t.loading = loading
			t.parsed = !loading
			t.blankPopUp = false
		case loading:
			t.loadingFrames[frame] = true
		default:
			delete(t.loadingFrames, frame)
		}
	}
	devtools.On(event, page.FrameRequestedNavigation, func(e page.EventFrameRequestedNavigation) {
		if e.Disposition == "currentTab" && !strings.HasPrefix(e.URL, "javascript:") {
			setLoading(e.FrameID, true)
		}
	})
	devtools.On(event, page.FrameStartedLoading, func(e page.EventFrameStartedLoading) { setLoading(e.FrameID, true) })
	devtools.On(event, page.FrameStoppedLoading, func(e page.EventFrameStoppedLoading) { setLoading(e.FrameID, false) })
	devtools.On(event, page.DomContentEventFired, func(page.EventDomContentEventFired) {
		t.parsed = t.parsed || event.From == t.wire
	})
	devtools.On(event, page.NavigatedWithinDocument, func(e page.EventNavigatedWithinDocument) {
		if e.FrameID == t.mainFrame() {
			t.url = e.URL
		}
	})
	devtools.On(event, page.FrameNavigated, func(e page.EventFrameNavigated) {
		address := cmp.Or(e.Frame.UnreachableURL, e.Frame.URL+e.Frame.URLFragment)
		if e.Frame.ID != t.mainFrame() {
			t.frameOrigins[e.Frame.ID] = originOf(address)
			return
		}
		t.url = address
		t.origin = cmp.Or(originOf(address), t.origin)
		t.unreachable = e.Frame.UnreachableURL != ""
		t.crashed = false
		t.documents++
		t.loading, t.parsed = true, false
		t.chooser = nil
		clear(t.loadingFrames)
		clear(t.frameOrigins)
	})
}

func (t *Tab) handleRequestEvent(event devtools.Event) {
	devtools.On(event, network.RequestWillBeSent, func(e network.EventRequestWillBeSent) {
		if len(t.requests) > maxRecords { // those of a page that has gone may never end
			clear(t.requests)
		}
		t.requests[e.RequestID] = request{
			line:    e.Request.Method + " " + e.Request.URL,
			awaited: e.Type == "XHR" || e.Type == "Fetch" || e.Type == "Script",
		}
	})
	failed := func(id network.RequestID, how string) {
		if line := t.requests[id].line; line != "" && !strings.HasSuffix(line, "/favicon.ico") {
			t.session.log(t, Request, fmt.Sprintf("%s: %.300s", how, line))
		}
	}
	devtools.On(event, network.ResponseReceived, func(e network.EventResponseReceived) {
		if e.Type == "Document" && e.FrameID == t.mainFrame() {
			t.status = int(e.Response.Status)
		}
		if e.Response.Status >= 400 {
			failed(e.RequestID, fmt.Sprint(e.Response.Status))
		}
	})
	devtools.On(event, network.LoadingFinished, func(e network.EventLoadingFinished) {
		delete(t.requests, e.RequestID)
	})
	devtools.On(event, network.LoadingFailed, func(e network.EventLoadingFailed) {
		if !e.Canceled {
			failed(e.RequestID, e.ErrorText)
		}
		delete(t.requests, e.RequestID)
	})
	devtools.On(event, fetch.RequestPaused, func(e fetch.EventRequestPaused) { go t.checkFileRequest(event.From, e) })
}

// checkFileRequest lets a local page load only the files that its client may read.
func (t *Tab) checkFileRequest(wire devtools.Wire, e fetch.EventRequestPaused) {
	s := t.session
	path, err := FileOf(e.Request.URL)
	if err == nil {
		path, err = fspath.Resolve(path, fspath.Options{MayReach: func(string) bool { return false }})
	}
	// A folder's listing would name what the client may not read.
	info, statErr := os.Stat(path)
	isFolder := statErr == nil && info.IsDir()
	if err == nil && !isFolder && s.allowsFile(path) {
		devtools.Send(wire, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
		return
	}
	devtools.Send(wire, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: "AccessDenied"})
}

func (t *Tab) handleScriptEvent(event devtools.Event) {
	devtools.On(event, page.JavascriptDialogOpening, func(e page.EventJavascriptDialogOpening) {
		t.dialog = &Dialog{Type: string(e.Type), Message: e.Message, Default: e.DefaultPrompt, wire: event.From}
	})
	devtools.On(event, page.JavascriptDialogClosed, func(e page.EventJavascriptDialogClosed) {
		// Nothing else tells that the navigation which was requested will not happen.
		if t.dialog != nil && t.dialog.Type == "beforeunload" && !e.Result {
			t.loading, t.parsed = false, true
			clear(t.loadingFrames)
		}
		t.dialog = nil
	})
	devtools.On(event, page.FileChooserOpened, func(e page.EventFileChooserOpened) {
		t.chooser = &chooser{event.From, e.BackendNodeID}
	})
	devtools.On(event, runtime.ExceptionThrown, func(e runtime.EventExceptionThrown) {
		t.session.log(t, Error, exceptionText(e.ExceptionDetails))
	})
	devtools.On(event, runtime.ConsoleAPICalled, func(e runtime.EventConsoleAPICalled) {
		var words []string
		for _, argument := range e.Args {
			words = append(words, valueText(argument))
		}
		level := map[runtime.ConsoleAPICalledType]Level{"error": Error, "assert": Error, "warning": Warning}[e.Type]
		t.session.log(t, cmp.Or(level, Info), strings.Join(words, " "))
	})
}
