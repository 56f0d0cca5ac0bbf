package operator

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/state/folder"
	"deskhand/server/internal/state/logs"
)

const maxSearch = 200

// The parameters that choose calls, without and with paging.
var (
	selectors = []api.Parameter{
		{Name: "client", Type: "string"},
		{Name: "tool", Type: "string"},
		{Name: "request_id", Type: "string"},
		{Name: "status", Type: "string", About: "ok, failed (any error), or an error's code."},
		{Name: "search", Type: "string", About: "Words that must all occur, in any case."},
		{
			Name:  "severity",
			Type:  "string",
			About: "Only calls with a secret that is at least low, medium, high or critical.",
		},
		{Name: "changed", Type: "boolean", About: "Only calls that have an operation."},
		{Name: "since", Type: "string", About: "An RFC 3339 time, a date, or a time ago such as 2h."},
		{Name: "until", Type: "string", About: "As since."},
		{Name: "before", Type: "integer", About: "Only lower ids: the next page."},
		{Name: "after", Type: "integer", About: "Only higher ids: what is new."},
	}
	paged = slices.Concat(selectors, []api.Parameter{
		{Name: "offset", Type: "integer"},
		{Name: "limit", Type: "integer"},
	})
)

var exportTypes = map[control.ExportFormat]string{
	control.JSONL: "application/jsonl",
	control.CSV:   "text/csv; charset=utf-8",
}

func (o *Operator) recordRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /activity",
		Summary: "Calls, newest first; 100 by default and 10,000 at most",
		Query:   paged,
	}, func(r *http.Request) ([]control.Activity, error) {
		filter, err := activityFilter(r.URL.Query())
		if err != nil {
			return nil, err
		}
		filter.Limit = min(filter.Limit, api.MaxPage)
		return o.Activity.List(r.Context(), filter)
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /activity/{id}",
		Summary: "One call, by its id, request id or operation id",
	}, func(r *http.Request) (control.Activity, error) {
		return o.Activity.Get(r.Context(), r.PathValue("id"))
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /activity/summary",
		Summary: "Count calls",
		Query:   selectors,
	}, func(r *http.Request) (none control.ActivitySummary, _ error) {
		filter, err := activityFilter(r.URL.Query())
		if err != nil {
			return none, err
		}
		return o.Activity.Summarize(r.Context(), filter)
	})

	api.HandleRaw(mux, api.Route{
		Pattern: "GET /activity/export",
		Summary: "All the calls that match, newest first",
		Media:   []string{"application/jsonl", "text/csv"},
		Query: append([]api.Parameter{
			{Name: "format", Type: "string", About: "jsonl, the default, or csv."},
		}, paged...),
	}, o.exportActivity)

	api.Handle(mux, api.Route{
		Pattern: "GET /logs",
		Summary: "The end of the log",
		Query:   []api.Parameter{api.Lines},
	}, tailOf(folder.LogDir(o.Home)))
}

// tailOf answers with the end of the log in a folder.
func tailOf(dir string) func(*http.Request) ([]string, error) {
	return func(r *http.Request) ([]string, error) {
		lines, err := api.LineCount(r)
		if err != nil {
			return nil, err
		}
		return logs.Tail(dir, lines)
	}
}

func (o *Operator) exportActivity(w http.ResponseWriter, r *http.Request) {
	filter, err := activityFilter(r.URL.Query())
	format := cmp.Or(control.ExportFormat(r.URL.Query().Get("format")), control.JSONL)
	if exportTypes[format] == "" {
		err = fault.Errorf(fault.InvalidArgument, "the format must be jsonl or csv, not %.40q", format)
	}
	if err != nil {
		api.WriteError(w, err)
		return
	}
	w.Header().Set("Content-Type", exportTypes[format])
	if err := o.Activity.Export(r.Context(), filter, format, w); err != nil {
		o.Log.Warn("an export was cut short", "request", api.RequestID(r), "error", err)
		panic(http.ErrAbortHandler) // so that the reader cannot take a part for the whole
	}
}

func activityFilter(query url.Values) (control.ActivityFilter, error) {
	since, sinceErr := control.ParseSince(query.Get("since"), time.Now())
	until, untilErr := control.ParseSince(query.Get("until"), time.Now())
	before, beforeErr := api.Count(query, "before")
	after, afterErr := api.Count(query, "after")
	offset, offsetErr := api.Count(query, "offset")
	limit, limitErr := api.Count(query, "limit")
	changed, changedErr := strconv.ParseBool(cmp.Or(query.Get("changed"), "false"))
	filter := control.ActivityFilter{
		Client:    query.Get("client"),
		Tool:      query.Get("tool"),
		Status:    query.Get("status"),
		RequestID: query.Get("request_id"),
		Search:    strings.ReplaceAll(query.Get("search"), "\x00", " "),
		Severity:  control.Severity(query.Get("severity")),
		Changed:   changed,
		Since:     since,
		Until:     until,
		Before:    int64(before),
		After:     int64(after),
		Offset:    offset,
		Limit:     limit,
	}
	switch {
	case changedErr != nil:
		return filter, fault.Errorf(fault.InvalidArgument, "changed must be true or false, not %.40q",
			query.Get("changed"))
	case filter.Severity != "" && !slices.Contains(control.Severities, filter.Severity):
		return filter, fault.Errorf(fault.InvalidArgument,
			"the severity must be low, medium, high or critical, not %.40q", filter.Severity)
	case len(filter.Search) > maxSearch:
		return filter, fault.Errorf(fault.InvalidArgument, "a search is at most %d bytes", maxSearch)
	}
	return filter, errors.Join(sinceErr, untilErr, beforeErr, afterErr, offsetErr, limitErr)
}
