package server

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/api"
)

// maxPage bounds the rows and lines of one reply.
const maxPage = 10_000

func (s *Server) recordRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /activity", func(r *http.Request) ([]control.Activity, error) {
		query := r.URL.Query()
		since, sinceErr := control.ParseSince(query.Get("since"), time.Now())
		before, beforeErr := count(query, "before")
		limit, limitErr := count(query, "limit")
		if err := errors.Join(sinceErr, beforeErr, limitErr); err != nil {
			return nil, err
		}
		return s.activity.List(r.Context(), control.ActivityFilter{
			Client: query.Get("client"), Tool: query.Get("tool"), Status: query.Get("status"),
			Since: since, Before: int64(before), Limit: min(limit, maxPage),
		})
	})
	api.Handle(mux, "GET /logs", func(r *http.Request) ([]string, error) {
		lines, err := count(r.URL.Query(), "lines")
		if err != nil {
			return nil, err
		}
		return TailLog(s.home, min(cmp.Or(lines, 100), maxPage))
	})
}

func count(query url.Values, name string) (int, error) {
	number, err := strconv.Atoi(cmp.Or(query.Get(name), "0"))
	if err != nil || number < 0 {
		return 0, control.Errorf(control.InvalidArgument, "%s must be a whole number from 0, not %q", name, query.Get(name))
	}
	return number, nil
}
