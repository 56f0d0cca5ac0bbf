package browser

import (
	"fmt"
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/browser"
)

// shownErrors is how many of a page's new errors a reply lists.
const shownErrors = 5

// pageData is the Data of a reply about a page. An action's has only what changed.
type pageData struct {
	SessionID string          `json:"session_id,omitempty"`
	Tab       int             `json:"tab,omitempty"`
	URL       string          `json:"url,omitempty"`
	Title     string          `json:"title,omitempty"`
	Status    int             `json:"status,omitempty"`
	Matches   *int            `json:"matches,omitempty"`
	Dialog    *browser.Dialog `json:"dialog,omitempty"`
	Downloads []downloadData  `json:"downloads,omitempty"`
}

type downloadData struct {
	Name      string `json:"name"`
	Path      string `json:"path,omitempty"`
	SizeBytes int64  `json:"size_bytes"`
	State     string `json:"state"`
}

func dataOf(download browser.Download) downloadData {
	return downloadData{download.Name, download.Path, download.Bytes, download.State}
}

// text masks and cuts a text that comes from the page, for a reply's data.
func (v visit) text(text string) string { return tool.Cut(v.session.Mask(text), 2000) }

// sees reports whether the reply may show an origin: the call's own, or one that needs no asking.
func (v visit) sees(origin string) bool {
	return origin == v.Origin || isAllowed(v.call, v.seeing(origin))
}

const cutOutline = "The outline is cut. Narrow it with browser_snapshot's query or ref."

// report words an action's outcome.
func (v visit) report(done string, o browser.Outcome) *tool.Result {
	data := new(pageData)
	result := &tool.Result{Summary: done, Data: data, Warnings: refusals(o.Failures)}
	for _, download := range o.Downloads {
		if v.sees(download.Origin) {
			data.Downloads = append(data.Downloads, dataOf(download))
		} else {
			result.Warnings = append(result.Warnings,
				"A site that you may not see yet gave a download. browser_downloads asks the user.")
		}
	}
	if o.Tab == nil {
		result.Warnings = append(result.Warnings, "The last tab has closed.")
		return result
	}
	if o.Tab != v.tab {
		data.Tab = o.Tab.Number
	}
	if o.Unreachable {
		result.Errors = []*fault.Error{unreachable(o)}
		return result
	}
	if !v.sees(o.Origin) {
		data.URL = o.Origin
		result.NextActions = []string{
			"The tab is now on a site that you may not see yet. browser_snapshot asks the user.",
		}
		return result
	}
	if o.Moved || o.Whole {
		data.URL = v.text(o.URL)
		data.Title = v.text(o.Title)
	}
	if o.Status >= 400 {
		data.Status = o.Status
	}
	if d := o.Dialog; d != nil {
		data.Dialog = &browser.Dialog{Type: d.Type, Message: v.text(d.Message), Default: v.text(d.Default)}
		result.NextActions = []string{"The page waits until you answer with browser_dialog."}
	}
	if o.Cut {
		result.Warnings = append(result.Warnings, cutOutline)
	}
	if o.Loading {
		result.Warnings = append(result.Warnings, "The page is still loading.")
	}
	if o.ChoosingFile {
		result.Warnings = append(result.Warnings, "The page asks for a file: use browser_upload on that element.")
	}
	errors := slices.DeleteFunc(o.Errors, func(entry browser.Entry) bool { return !v.sees(entry.Origin) })
	result.Text = []string{o.Text, logLines(errors[:min(len(errors), shownErrors)])}
	if more := len(errors) - shownErrors; more > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("browser_logs has %d more errors.", more))
	}
	return result
}

func logLines(entries []browser.Entry) string {
	var text strings.Builder
	for _, entry := range entries {
		fmt.Fprintf(&text, "%s: %q\n", entry.Level, entry.Text)
	}
	return text.String()
}

func refusal(failure netguard.Failure) *fault.Error {
	refused := fault.Errorf(fault.Denied, "%s was not reached, since %s", failure.To, failure.Reason)
	if failure.Reason == netguard.IntoSandbox {
		return refused.WithHint("browser_open_page opens it there. If this session's pages need it, " +
			"pass it in allow_origins, which asks the user.")
	}
	if failure.Reason.Liftable() {
		return refused.WithHint("If it is meant, pass it in allow_origins to browser_open_page, which asks the user.")
	}
	return refused
}

func refusals(failures []netguard.Failure) (warnings []string) {
	for _, failure := range failures {
		if failure.Reason != "" && len(warnings) < shownErrors {
			warnings = append(warnings, strings.TrimSpace(refusal(failure).Message+". "+refusal(failure).Hint))
		}
	}
	return warnings
}

// unreachable prefers the proxy's reason, since the browser only saw it hang up.
func unreachable(o browser.Outcome) *fault.Error {
	cause := "the browser could not load it"
	if len(o.Errors) > 0 {
		cause, _, _ = strings.Cut(o.Errors[len(o.Errors)-1].Text, ": ")
	}
	i := slices.IndexFunc(o.Failures, func(failure netguard.Failure) bool { return failure.To.String() == o.Origin })
	if i >= 0 && o.Failures[i].Reason != "" {
		return refusal(o.Failures[i])
	}
	if i >= 0 {
		cause = o.Failures[i].Err.Error()
	}
	return fault.Errorf(fault.Unavailable, "the page of %s did not load: %s", o.Origin, cause)
}
