package connect

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"deskhand/server/control"
)

// serverName is the key of Deskhand's entry.
const serverName = "deskhand"

// entry is the part of a server's entry that says how to reach it, in every
// app's spelling. Whatever else the user has put there is left alone.
type entry struct {
	Type        string `json:"type"`
	URL         string `json:"url"`
	HTTPURL     string `json:"httpUrl"`
	ServerURL   string `json:"serverUrl"`
	Headers     texts  `json:"headers"`
	HTTPHeaders texts  `json:"http_headers"`
	// TokenVariable is Codex's, and would take the place of the header.
	TokenVariable string   `json:"bearer_token_env_var"`
	Command       string   `json:"command"`
	Args          []string `json:"args"`
	Env           texts    `json:"env"`
}

// texts are headers or variables. One that was written without its quotes keeps its value.
type texts map[string]string

func (t *texts) UnmarshalJSON(data []byte) error {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(data, &members) // anything else reads as unset
	*t = texts{}
	for name, value := range members {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		(*t)[name] = text
	}
	return nil
}

// field is a member of an entry. Its value is JSON, or nil if it is not set.
type field struct {
	name  string
	value json.RawMessage
}

func (e entry) fields() (fields []field) {
	for member, value := range reflect.ValueOf(e).Fields() {
		next := field{name: member.Tag.Get("json")}
		if value.Len() > 0 {
			next.value = control.Encode(value.Interface())
		}
		fields = append(fields, next)
	}
	return fields
}

func (e entry) equal(other entry) bool { return reflect.DeepEqual(e.fields(), other.fields()) }

// headers are a copy, with the token apart.
func (e entry) headers() (others map[string]string, secret string) {
	others = map[string]string{}
	maps.Copy(others, e.Headers)
	maps.Copy(others, e.HTTPHeaders)
	for name, value := range others {
		if strings.EqualFold(name, "Authorization") {
			secret = strings.TrimPrefix(value, "Bearer ")
			delete(others, name)
		}
	}
	return others, secret
}

// format edits the text of a config, whose lines end in LF.
type format interface {
	// read says whether the text has Deskhand's entry. A member of the wrong
	// type reads as unset, since put will replace it.
	read(text string) (_ entry, present bool, _ error)
	put(text string, e entry) (string, error)
	remove(text string) (string, error)
	// servers gives all the entries of a text that read has accepted.
	servers(text string) json.RawMessage
}
