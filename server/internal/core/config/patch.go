package config

import (
	"bytes"
	"encoding/json"

	"github.com/tailscale/hujson"
)

// patchOp is an operation of RFC 6902.
type patchOp struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// applyPatch edits the file's text and keeps its comments.
func applyPatch(content []byte, ops []patchOp) ([]byte, error) {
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
	oneMemberPerLine(&tree)
	oneMemberPerLine(tree.Find(serversPath))
	tree.Format()
	return tree.Pack(), nil
}

// oneMemberPerLine has Format give each member of an object a line of its own.
func oneMemberPerLine(value *hujson.Value) {
	if value == nil {
		return
	}
	if object, ok := value.Value.(*hujson.Object); ok && len(object.Members) > 0 && len(object.AfterExtra) == 0 {
		object.AfterExtra = hujson.Extra("\n")
	}
}
