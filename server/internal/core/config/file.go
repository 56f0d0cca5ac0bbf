package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
)

// file is config.json.
type file struct {
	Listen       string            `json:"listen"`
	PanelListen  string            `json:"panel_listen"`
	Mode         control.Mode      `json:"mode"`
	Profile      string            `json:"profile"`
	ApprovalWait stringOrNumber    `json:"approval_wait"`
	Workspaces   []workspaceEntry  `json:"workspaces"`
	DenyPaths    []string          `json:"deny_paths"`
	Sandbox      string            `json:"sandbox"`
	StartMode    control.StartMode `json:"start_mode"`
	Tunnel       tunnelEntry       `json:"tunnel"`

	RequireMCPAuth  *bool               `json:"require_mcp_auth"`
	SecretPatterns  []string            `json:"secret_patterns"`
	LanguageServers map[string][]string `json:"language_servers"`
	StopHotkey      string              `json:"stop_hotkey"`
	Browser         string              `json:"browser"`
	CodeExecution   bool                `json:"code_execution"`
	CodexCommand    []string            `json:"codex_command"`
	Servers         serverList          `json:"mcpServers"`

	SelfHealing            bool `json:"self_healing"`
	SelfHealingDestructive bool `json:"self_healing_destructive"`
}

type stringOrNumber string

func (s *stringOrNumber) UnmarshalJSON(data []byte) error {
	if string(data) != "null" {
		*s = stringOrNumber(bytes.Trim(data, `"`))
	}
	return nil
}

// workspaceEntry is a path, or an object with a path.
type workspaceEntry control.Workspace

func (w *workspaceEntry) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &w.Path); err == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // a mistyped read_only must not open a folder for writing
	if err := decoder.Decode((*control.Workspace)(w)); err != nil {
		return fmt.Errorf(`a workspace is a path, or {"path": …, "read_only": true}, not %s`, data)
	}
	return nil
}

// parseTree reads JSON with comments, in UTF-8 or with any byte order mark.
func parseTree(content []byte) (hujson.Value, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || !utf8.Valid(text) {
		return hujson.Value{}, errors.New("it is not UTF-8 text")
	}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{\n}\n")
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n') // a last comment needs its line end
	}
	tree, err := hujson.Parse(text)
	if err != nil {
		return tree, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return tree, nil
}

func parse(content []byte) (file, error) {
	var f file
	tree, err := parseTree(content)
	if err != nil {
		return f, err
	}
	tree.Standardize()
	standard := tree.Pack()
	var members map[string]json.RawMessage
	object, isObject := tree.Value.(*hujson.Object)
	err = json.Unmarshal(standard, &members)
	if !isObject || err != nil {
		return f, errors.New("it must hold one JSON object")
	}
	if len(members) < len(object.Members) {
		return f, errors.New("a key is given twice")
	}
	var known []string
	for field := range reflect.TypeFor[file]().Fields() {
		known = append(known, field.Tag.Get("json"))
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(known, key) {
			return f, fmt.Errorf("unknown key %q; the nearest is %q", key, tool.Nearest(key, known))
		}
	}
	err = json.Unmarshal(standard, &f)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		line := bytes.Count(standard[:mismatch.Offset], []byte("\n")) + 1
		err = fmt.Errorf("line %d: %s cannot be a JSON %s", line, mismatch.Field, mismatch.Value)
	}
	return f, err
}
