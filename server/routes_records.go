package server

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

const (
	// maxPage bounds the rows and lines of one reply.
	maxPage   = 10_000
	maxSearch = 200
)

var exportTypes = map[control.ExportFormat]string{control.JSONL: "application/jsonl", control.CSV: "text/csv; charset=utf-8"}

func (s *Server) recordRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /activity", func(r *http.Request) ([]control.Activity, error) {
		filter, err := activityFilter(r.URL.Query())
		if err != nil {
			return nil, err
		}
		filter.Limit = min(filter.Limit, maxPage)
		return s.activity.List(r.Context(), filter)
	})
	api.Handle(mux, "GET /activity/{id}", func(r *http.Request) (control.Activity, error) {
		return s.activity.Get(r.Context(), r.PathValue("id"))
	})
	api.Handle(mux, "GET /activity/summary", func(r *http.Request) (none control.ActivitySummary, _ error) {
		filter, err := activityFilter(r.URL.Query())
		if err != nil {
			return none, err
		}
		return s.activity.Summarize(r.Context(), filter)
	})
	api.HandleRaw(mux, "GET /activity/export", s.exportActivity)
	api.Handle(mux, "GET /logs", func(r *http.Request) ([]string, error) {
		lines, err := count(r.URL.Query(), "lines")
		if err != nil {
			return nil, err
		}
		return logs.Tail(folder.LogDir(s.home), min(cmp.Or(lines, 100), maxPage))
	})
}

func (s *Server) exportActivity(w http.ResponseWriter, r *http.Request) {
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
	if err := s.activity.Export(r.Context(), filter, format, w); err != nil {
		s.log.Warn("an export was cut short", "request", api.RequestID(r), "error", err)
		panic(http.ErrAbortHandler) // so that the reader cannot take a part for the whole
	}
}

func activityFilter(query url.Values) (control.ActivityFilter, error) {
	since, sinceErr := control.ParseSince(query.Get("since"), time.Now())
	until, untilErr := control.ParseSince(query.Get("until"), time.Now())
	before, beforeErr := count(query, "before")
	after, afterErr := count(query, "after")
	offset, offsetErr := count(query, "offset")
	limit, limitErr := count(query, "limit")
	changed, changedErr := strconv.ParseBool(cmp.Or(query.Get("changed"), "false"))
	filter := control.ActivityFilter{
		Client: query.Get("client"), Tool: query.Get("tool"), Status: query.Get("status"), RequestID: query.Get("request_id"),
		Search: strings.ReplaceAll(query.Get("search"), "\x00", " "), Severity: control.Severity(query.Get("severity")), Changed: changed,
		Since: since, Until: until, Before: int64(before), After: int64(after), Offset: offset, Limit: limit,
	}
	switch {
	case changedErr != nil:
		return filter, fault.Errorf(fault.InvalidArgument, "changed must be true or false, not %.40q", query.Get("changed"))
	case filter.Severity != "" && !slices.Contains(control.Severities, filter.Severity):
		return filter, fault.Errorf(fault.InvalidArgument, "the severity must be low, medium, high or critical, not %.40q", filter.Severity)
	case len(filter.Search) > maxSearch:
		return filter, fault.Errorf(fault.InvalidArgument, "a search is at most %d bytes", maxSearch)
	}
	return filter, errors.Join(sinceErr, untilErr, beforeErr, afterErr, offsetErr, limitErr)
}

func count(query url.Values, name string) (int, error) {
	number, err := strconv.Atoi(cmp.Or(query.Get(name), "0"))
	if err != nil || number < 0 {
		return 0, fault.Errorf(fault.InvalidArgument, "%s must be a whole number from 0, not %q", name, query.Get(name))
	}
	return number, nil
}
