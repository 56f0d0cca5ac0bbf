package lsp

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Document names a document, and in some messages carries its text.
type Document struct {
	URI        URI     `json:"uri"`
	LanguageID string  `json:"languageId,omitempty"`
	Version    int     `json:"version,omitempty"`
	Text       *string `json:"text,omitempty"`
}

// Params has the members of all the requests about a document.
type Params struct {
	Document Document        `json:"textDocument"`
	Position *Position       `json:"position,omitempty"`
	Range    *Range          `json:"range,omitempty"`
	NewName  string          `json:"newName,omitempty"`
	Context  json.RawMessage `json:"context,omitempty"`
}

// Location is a range in a document.
type Location struct {
	URI   URI   `json:"uri"`
	Range Range `json:"range"`
}

// List is a result that may be a list or a single item.
type List[T any] []T

// UnmarshalJSON implements json.Unmarshaler.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) && string(data) != "null" {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]T)(l))
}

// Text is a string, a number, or markup with a value.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	var markup struct {
		Value string `json:"value"`
	}
	if json.Unmarshal(data, &markup.Value) != nil && json.Unmarshal(data, &markup) != nil {
		markup.Value = string(data)
	}
	*t = Text(markup.Value)
	return nil
}

// Hover is what an editor shows over a name.
type Hover struct {
	Contents List[Text] `json:"contents"`
}

// Verbatim is a value that goes back to the server just as it came.
type Verbatim[T any] struct {
	Value T
	raw   json.RawMessage
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Verbatim[T]) UnmarshalJSON(data []byte) error {
	v.raw = bytes.Clone(data)
	return json.Unmarshal(data, &v.Value)
}

// MarshalJSON implements json.Marshaler.
func (v Verbatim[T]) MarshalJSON() ([]byte, error) {
	if v.raw == nil {
		return json.Marshal(v.Value)
	}
	return v.raw, nil
}

// CallItem is a function in a call hierarchy.
type CallItem struct {
	Name      string `json:"name"`
	URI       URI    `json:"uri"`
	Selection Range  `json:"selectionRange"`
}

// Severity is 1 for an error, up to 4 for a hint.
type Severity int

// The severities.
const (
	SeverityError Severity = iota + 1
	SeverityWarning
	SeverityInformation
	SeverityHint
)

func (s Severity) String() string {
	return [...]string{"error", "warning", "info", "hint"}[max(SeverityError, min(s, SeverityHint))-1]
}

// Diagnostic is a problem in a document.
type Diagnostic struct {
	Range    Range           `json:"range"`
	Severity Severity        `json:"severity"`
	Code     json.RawMessage `json:"code,omitempty"`
	Message  string          `json:"message"`
}

// Command is something that a server does when asked.
type Command struct {
	Command   string            `json:"command"`
	Arguments []json.RawMessage `json:"arguments,omitempty"`
}

// CodeAction is a fix or a refactoring on offer.
type CodeAction struct {
	Title    string          `json:"title"`
	Kind     string          `json:"kind"`
	Disabled json.RawMessage `json:"disabled"`
	Edit     *WorkspaceEdit  `json:"edit"`
	Data     json.RawMessage `json:"data"`
	// Command is a Command, or just its name in an action that is one.
	Command   json.RawMessage   `json:"command"`
	Arguments []json.RawMessage `json:"arguments"`
}

// Runs gives the action's command, whose name is empty if it has none.
func (a CodeAction) Runs() (command Command) {
	if json.Unmarshal(a.Command, &command.Command) == nil {
		command.Arguments = a.Arguments
	} else {
		_ = json.Unmarshal(a.Command, &command) // there may be none
	}
	return command
}

// TextEdit replaces a range.
type TextEdit struct {
	Range   Range  `json:"range"`
	NewText string `json:"newText"`
}

// WorkspaceEdit changes several files.
type WorkspaceEdit struct {
	Changes         map[URI][]TextEdit `json:"changes"`
	DocumentChanges []DocumentChange   `json:"documentChanges"`
}

// DocumentChange edits a document or, with a Kind, creates, renames or deletes a file.
type DocumentChange struct {
	Kind     string     `json:"kind"`
	URI      URI        `json:"uri"`
	Document Document   `json:"textDocument"`
	Edits    []TextEdit `json:"edits"`
}

// Steps gives the changes in one form, and in an order that is always the same.
func (e WorkspaceEdit) Steps() []DocumentChange {
	steps := slices.Clone(e.DocumentChanges)
	if steps == nil {
		for _, uri := range slices.Sorted(maps.Keys(e.Changes)) {
			steps = append(steps, DocumentChange{Document: Document{URI: uri}, Edits: e.Changes[uri]})
		}
	}
	// Steps on different files are independent, and some servers shuffle them.
	slices.SortStableFunc(steps, func(a, b DocumentChange) int {
		return strings.Compare(string(a.URI+a.Document.URI), string(b.URI+b.Document.URI))
	})
	return steps
}
