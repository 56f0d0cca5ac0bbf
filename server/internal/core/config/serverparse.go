package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"deskhand/server/control"
)

// rawServer is a server's entry with the member names that any AI client uses.
// What only other clients know, such as autoApprove, is ignored.
type rawServer struct {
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
	OAuth         *rawOAuth         `json:"oauth"`
}

type rawOAuth struct {
	control.ServerOAuth
	ID     string          `json:"clientId"`
	Secret string          `json:"clientSecret"`
	Port   int             `json:"callbackPort"`
	Scopes json.RawMessage `json:"scopes"`
}

func (s *rawOAuth) normalized() *control.ServerOAuth {
	if s == nil {
		return nil
	}
	o := control.ServerOAuth{
		ClientID:     cmp.Or(s.ClientID, s.ID),
		ClientSecret: cmp.Or(s.ClientSecret, s.Secret),
		RedirectPort: cmp.Or(s.RedirectPort, s.Port),
	}
	if err := json.Unmarshal(s.Scopes, &o.Scopes); err != nil {
		// Some clients give one string, with spaces between the scopes.
		var spaced string
		if err := json.Unmarshal(s.Scopes, &spaced); err == nil {
			o.Scopes = strings.Fields(spaced)
		}
	}
	return &o
}

// scalar is a JSON string, or a number or boolean taken as its text.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == '{' || data[0] == '[' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

func mergeScalars(all ...map[string]scalar) map[string]string {
	texts := map[string]string{}
	for _, scalars := range all {
		for name, value := range scalars {
			texts[name] = string(value)
		}
	}
	return texts
}

// ParseServer reads a member of mcpServers. name may be empty if it has its own.
func ParseServer(name string, raw json.RawMessage) (control.ServerEntry, error) {
	var s rawServer
	err := json.Unmarshal(raw, &s)
	entry := s.ServerEntry
	entry.Name = cmp.Or(name, entry.Name)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return entry, badServer(entry, "%s cannot be a JSON %s",
			cmp.Or(strings.TrimPrefix(mismatch.Field, "ServerEntry."), "it"), mismatch.Value)
	}
	if err := s.readCommand(&entry.Command); err != nil {
		return entry, badServer(entry, "command must be a program's name or path, with its arguments in args")
	}
	for _, arg := range s.Args {
		entry.Args = append(entry.Args, string(arg))
	}
	entry.Env = mergeScalars(s.Env)
	entry.Headers = mergeScalars(s.Headers, s.HTTPHeaders)
	for _, name := range s.EnvNames {
		entry.Env[name] = cmp.Or(entry.Env[name], "${"+name+":-}")
	}
	entry.OAuth = s.OAuth.normalized()
	for header, variable := range s.EnvHeaders {
		entry.Headers[header] = "${env:" + variable + "}"
	}
	if s.TokenVariable != "" {
		entry.Headers["Authorization"] = "Bearer ${env:" + s.TokenVariable + "}"
	}
	entry.Cwd = cmp.Or(entry.Cwd, s.WorkingDir)
	entry.URL = cmp.Or(entry.URL, s.HTTPURL, s.ServerURL)
	if s.Enabled != nil && !*s.Enabled {
		entry.Disabled = true
	}
	entry.Type = serverKindOf(cmp.Or(string(entry.Type), s.Transport, s.Protocol))
	entry.Sandbox, err = parseSandbox(s.Sandbox)
	if err != nil {
		return entry, badServer(entry,
			`sandbox is true, or {"read": […], "write": […], "ports": […], "network": true}: %v`, err)
	}
	return entry, CheckServer(entry)
}

// readCommand reads the program's name into command. Zed nests it in an object,
// whose arguments and environment are then read into s.
func (s *rawServer) readCommand(command *string) error {
	if s.Command == nil {
		return nil
	}
	if err := json.Unmarshal(s.Command, command); err == nil {
		return nil
	}
	nested := struct {
		Path *string            `json:"path"`
		Args *[]scalar          `json:"args"`
		Env  *map[string]scalar `json:"env"`
	}{command, &s.Args, &s.Env}
	return json.Unmarshal(s.Command, &nested)
}

func serverKindOf(transport string) control.ServerKind {
	transport = strings.ToLower(transport)
	switch {
	case strings.HasPrefix(transport, "streamable"):
		return control.ServerHTTP
	case transport == "auto":
		return ""
	}
	return control.ServerKind(transport)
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
