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
	if json.Unmarshal(data, &w.Path) == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // a mistyped read_only must not open a folder for writing
	if decoder.Decode((*control.Workspace)(w)) != nil {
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
	tree, err := hujson.Parse(append(bytes.TrimSuffix(text, []byte("\n")), '\n')) // a last comment needs its line end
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
	if !isObject || json.Unmarshal(standard, &members) != nil {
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

// patchOp is an operation of RFC 6902.
type patchOp struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// patched edits the file's text and keeps its comments.
func patched(content []byte, ops []patchOp) ([]byte, error) {
	tree, err := parseTree(content)
	if err != nil {
		return nil, err
	}
	var patch bytes.Buffer
	encoder := json.NewEncoder(&patch)
	encoder.SetEscapeHTML(false) // people read the file
	encoder.SetIndent("", "\t")
	if err := encoder.Encode(ops); err != nil {
		return nil, err
	}
	if err := tree.Patch(patch.Bytes()); err != nil {
		return nil, err
	}
	spread(&tree)
	spread(tree.Find(serversPath))
	tree.Format()
	return tree.Pack(), nil
}

// spread has Format give each member of an object a line of its own.
func spread(value *hujson.Value) {
	if value == nil {
		return
	}
	if object, ok := value.Value.(*hujson.Object); ok && len(object.Members) > 0 && len(object.AfterExtra) == 0 {
		object.AfterExtra = hujson.Extra("\n")
	}
}
