package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// spelledServer is an entry in the spelling of any client. What only other
// clients know, such as autoApprove, is ignored.
type spelledServer struct {
	control.ServerEntry
	Transport     string            `json:"transport"`
	Protocol      string            `json:"protocol"`
	Command       json.RawMessage   `json:"command"`
	Args          []scalar          `json:"args"`
	Env           map[string]scalar `json:"env"`
	WorkingDir    string            `json:"working_dir"`
	Sandbox       json.RawMessage   `json:"sandbox"`
	HTTPURL       string            `json:"httpUrl"`
	ServerURL     string            `json:"serverUrl"`
	Headers       map[string]scalar `json:"headers"`
	HTTPHeaders   map[string]scalar `json:"http_headers"`
	EnvHeaders    map[string]string `json:"env_http_headers"`
	TokenVariable string            `json:"bearer_token_env_var"`
	Enabled       *bool             `json:"enabled"`
	EnvNames      []string          `json:"env_vars"`
	OAuth         *spelledOAuth     `json:"oauth"`
}

type spelledOAuth struct {
	control.ServerOAuth
	ID     string          `json:"clientId"`
	Secret string          `json:"clientSecret"`
	Port   int             `json:"callbackPort"`
	Scopes json.RawMessage `json:"scopes"`
}

func (s *spelledOAuth) settled() *control.ServerOAuth {
	if s == nil {
		return nil
	}
	o := control.ServerOAuth{
		ClientID:     cmp.Or(s.ClientID, s.ID),
		ClientSecret: cmp.Or(s.ClientSecret, s.Secret),
		RedirectPort: cmp.Or(s.RedirectPort, s.Port),
	}
	var spaced string
	if json.Unmarshal(s.Scopes, &o.Scopes) != nil && json.Unmarshal(s.Scopes, &spaced) == nil {
		o.Scopes = strings.Fields(spaced)
	}
	return &o
}

// scalar is text, with or without its quotes.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == '{' || data[0] == '[' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

func plain(all ...map[string]scalar) map[string]string {
	texts := map[string]string{}
	for _, some := range all {
		for name, value := range some {
			texts[name] = string(value)
		}
	}
	return texts
}

// ParseServer reads a member of mcpServers. name may be empty if it has its own.
func ParseServer(name string, raw json.RawMessage) (control.ServerEntry, error) {
	var s spelledServer
	err := json.Unmarshal(raw, &s)
	entry := s.ServerEntry
	entry.Name = cmp.Or(name, entry.Name)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return entry, badServer(entry, "%s cannot be a JSON %s",
			cmp.Or(strings.TrimPrefix(mismatch.Field, "ServerEntry."), "it"), mismatch.Value)
	}
	if s.Command != nil && json.Unmarshal(s.Command, &entry.Command) != nil {
		// Zed has nested it.
		nested := struct {
			Path *string            `json:"path"`
			Args *[]scalar          `json:"args"`
			Env  *map[string]scalar `json:"env"`
		}{&entry.Command, &s.Args, &s.Env}
		if json.Unmarshal(s.Command, &nested) != nil {
			return entry, badServer(entry, "command must be a program's name or path, with its arguments in args")
		}
	}
	for _, arg := range s.Args {
		entry.Args = append(entry.Args, string(arg))
	}
	entry.Env = plain(s.Env)
	entry.Headers = plain(s.Headers, s.HTTPHeaders)
	for _, name := range s.EnvNames {
		entry.Env[name] = cmp.Or(entry.Env[name], "${"+name+":-}")
	}
	entry.OAuth = s.OAuth.settled()
	for header, variable := range s.EnvHeaders {
		entry.Headers[header] = "${env:" + variable + "}"
	}
	if s.TokenVariable != "" {
		entry.Headers["Authorization"] = "Bearer ${env:" + s.TokenVariable + "}"
	}
	entry.Cwd, entry.URL = cmp.Or(entry.Cwd, s.WorkingDir), cmp.Or(entry.URL, s.HTTPURL, s.ServerURL)
	entry.Disabled = entry.Disabled || s.Enabled != nil && !*s.Enabled
	switch kind := strings.ToLower(cmp.Or(string(entry.Type), s.Transport, s.Protocol)); {
	case strings.HasPrefix(kind, "streamable"):
		entry.Type = control.ServerHTTP
	case kind == "auto":
		entry.Type = ""
	default:
		entry.Type = control.ServerKind(kind)
	}
	if entry.Sandbox, err = parseSandbox(s.Sandbox); err != nil {
		return entry, badServer(entry,
			`sandbox is true, or {"read": […], "write": […], "ports": […], "network": true}: %v`, err)
	}
	return entry, CheckServer(entry)
}

func parseSandbox(raw json.RawMessage) (*control.Sandbox, error) {
	sandbox := new(control.Sandbox)
	switch string(raw) {
	case "", "null", "false":
		return nil, nil
	case "true":
		return sandbox, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	return sandbox, decoder.Decode(sandbox)
}

var serverName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// CheckServerName reports a name that no server can have.
func CheckServerName(name string) error {
	if !serverName.MatchString(name) {
		return fault.Errorf(fault.InvalidArgument,
			"a server's name is 1 to 64 letters, digits, dots, dashes or underscores, not %.80q", name)
	}
	return nil
}

var reference = regexp.MustCompile(`\$\{[^}]*\}`)

// CheckServer reports an entry that could not work. It quotes no value that may be a secret.
func CheckServer(e control.ServerEntry) error {
	const day = 24 * 60 * 60
	if err := CheckServerName(e.Name); err != nil {
		return err
	}
	for name := range e.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return badServer(e, "env has a name that no variable can have")
		}
	}
	for name, value := range e.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return badServer(e, "headers has a name or a value that HTTP does not allow")
		}
	}
	local := e.Command != ""
	address, err := url.Parse(reference.ReplaceAllString(e.URL, "0"))
	switch {
	case local == (e.URL != ""):
		return badServer(e, "it needs either a command or a url")
	case e.TimeoutSec < 0 || e.TimeoutSec > day:
		return badServer(e, "timeout_sec must be from 1 to %d", day)
	case local && e.Type != "" && e.Type != control.ServerStdio:
		return badServer(e, "the type of a command is stdio, not %.20q", e.Type)
	case local && (len(e.Headers) > 0 || e.OAuth != nil):
		return badServer(e, "headers and oauth need a url")
	case local:
		return nil
	case e.Type != "" && e.Type != control.ServerHTTP && e.Type != control.ServerSSE:
		return badServer(e, "the type of a url is http or sse, not %.20q", e.Type)
	case e.Sandbox != nil:
		return badServer(e, "only a command can have a sandbox")
	case !strings.HasPrefix(e.URL, "${") &&
		(err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return badServer(e, "its url must be a whole one that starts with http:// or https://")
	}
	return nil
}

func badServer(entry control.ServerEntry, format string, args ...any) error {
	return fault.Errorf(fault.InvalidArgument, "the server %.64q: %s", entry.Name, fmt.Sprintf(format, args...))
}
