package schema

import (
	"maps"
	"slices"
	"strings"
)

// flatNode is a node with its references and unions folded in.
type flatNode struct {
	node
	refs            []string // those on the way here
	loose, nullable bool
}

func (c *Cleaned) flatten(value any, refs []string, depth int) flatNode {
	given, _ := value.(node)
	f := flatNode{node: node{}, refs: refs}
	maps.Copy(f.node, given)
	c.nodes++
	if c.nodes > maxNodes || depth > 2*maxDepth {
		return f
	}
	ref, isRef := given["$ref"].(string)
	if isRef && slices.Contains(refs, ref) { // a cycle
		f.merge(flatNode{node: node{"type": "object"}, loose: true}, false)
	} else if isRef {
		target := c.flatten(c.resolveRef(ref), append(slices.Clip(refs), ref), depth+1)
		f.refs = target.refs
		f.merge(target, true)
	}
	for _, part := range listOf(given["allOf"]) {
		f.merge(c.flatten(part, refs, depth+1), true)
	}
	var choices []flatNode
	for _, part := range slices.Concat(listOf(given["anyOf"]), listOf(given["oneOf"])) {
		choice := c.flatten(part, refs, depth+1)
		if choice.node["type"] == "null" {
			f.nullable = true
		} else {
			choices = append(choices, choice)
		}
	}
	f.mergeChoices(choices)
	return f
}

// mergeChoices takes the first choice, with the values and properties of those like it.
func (f *flatNode) mergeChoices(choices []flatNode) {
	if len(choices) == 1 {
		f.refs = choices[0].refs
		f.merge(choices[0], true)
		return
	}
	var values []any
	enumerated := true
	for _, choice := range choices {
		f.loose = true
		if typeOf(choice.node) == typeOf(choices[0].node) {
			values = append(values, enumOf(choice.node)...)
			enumerated = enumerated && enumOf(choice.node) != nil
			for _, key := range []string{"enum", "const", "additionalProperties"} {
				delete(choice.node, key)
			}
			f.merge(choice, false)
			f.node["type"] = typeOf(choices[0].node)
		}
	}
	if enumerated && len(values) > 0 {
		f.node["enum"] = values
	}
}

// merge copies the keywords that f lacks. binding says that other always applies, and is not
// just one of several choices; only then do its required properties count.
func (f *flatNode) merge(other flatNode, binding bool) {
	f.loose, f.nullable = f.loose || other.loose, f.nullable || other.nullable
	for key, value := range other.node {
		_, has := f.node[key]
		switch {
		case key == "required":
			if binding {
				f.node[key] = slices.Concat(listOf(f.node[key]), listOf(value))
			}
		case key == "properties" && has:
			ours, _ := f.node[key].(node)
			theirs, _ := value.(node)
			f.node[key] = joinProperties(ours, theirs, binding)
		case !has:
			f.node[key] = value
		}
	}
}

// joinProperties merges two sets of properties. Unless binding, one that is in both may have either schema.
func joinProperties(ours, theirs node, binding bool) node {
	joined := node{}
	maps.Copy(joined, theirs)
	for name, property := range ours {
		if other, both := joined[name]; both && !binding {
			property = node{"anyOf": []any{property, other}}
		}
		joined[name] = property
	}
	return joined
}

func (c *Cleaned) resolveRef(ref string) any {
	path, local := strings.CutPrefix(ref, "#")
	if !local {
		return nil
	}
	var at any = c.root
	for _, key := range strings.Split(path, "/")[1:] {
		members, _ := at.(node)
		at = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
	}
	return at
}
