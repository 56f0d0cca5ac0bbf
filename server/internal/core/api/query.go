package api

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"

	"deskhand/server/fault"
)

// MaxPage bounds the rows and lines of one reply.
const MaxPage = 10_000

// Parameter describes a parameter of a route's query. Type is its type in JSON Schema.
type Parameter struct{ Name, Type, About string }

// The parameters that several routes take.
var (
	Lines  = Parameter{"lines", "integer", "100 by default."}
	AppEnv = Parameter{
		"env", "array", "NAME=value, for a variable that says where clients keep their configs, such as CODEX_HOME.",
	}
)

// Count reads a parameter that is a whole number, or 0 if it is not given.
func Count(query url.Values, name string) (int, error) {
	number, err := strconv.Atoi(cmp.Or(query.Get(name), "0"))
	if err != nil || number < 0 {
		return 0, fault.Errorf(fault.InvalidArgument, "%s must be a whole number from 0, not %q", name, query.Get(name))
	}
	return number, nil
}

// EnvOf reads the parameter AppEnv.
func EnvOf(r *http.Request) []string { return r.URL.Query()[AppEnv.Name] }

// LineCount reads the parameter Lines.
func LineCount(r *http.Request) (int, error) {
	const usual = 100
	lines, err := Count(r.URL.Query(), Lines.Name)
	return min(cmp.Or(lines, usual), MaxPage), err
}
