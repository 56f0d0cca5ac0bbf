package reversal

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
)

// hold is why a path is left as it is. A higher one overrides a lower.
type hold int

const (
	free hold = iota
	// These three give way if the path is named.
	otherCheckout
	anothers
	unsure

	busy
	expired
	conflicting
)

// version is a state, and where the bytes of a file in that state are to be had:
// they are the start of merged, or else of the image, or else of the node's file on disk.
type version struct {
	state  fschange.State
	merged []byte
	image  string
	// isMerge says that it keeps what others have changed.
	isMerge bool
}

// span is a run of changes to one entry, each of which began where the one before had ended.
type span struct {
	// left is what the last of them left, and wanted what the first one found.
	left   fschange.State
	wanted version
	// onlyAppends says that wanted is the start of left.
	onlyAppends bool
	// isIgnored says that it is a file such as a log, which other programs keep writing.
	isIgnored bool
}

// node is a file, a folder, a link or an empty name in the tree.
type node struct {
	name string
	// origin is where it lies on disk, in the state disk. A name that a move has freed has none.
	origin string
	disk   fschange.State
	// isObserved says that disk has its hash.
	isObserved bool

	// actual is what it holds with all but span taken back.
	actual version
	span   *span
	// children are those that were looked at, by fspath.Key.
	children map[string]*node

	hold hold
	// wasRemade says that at some point it was not there.
	wasRemade bool
	// recycles says that a command made it, so that removing it sends it to the trash.
	recycles bool
	// gitRole is set if it is written only for the sake of the repository in gitFolder.
	gitRole    fschange.Doubt
	gitFolder  *keptFolder
	operations []string
}

// state is what the node is in at the point that the tree has reached.
func (n *node) state() fschange.State {
	if n.span != nil {
		return n.span.wanted.state
	}
	return n.actual.state
}

func (n *node) isGitsOwn() bool { return n != nil && n.gitRole != "" && n.gitFolder.staysWhole() }

func (n *node) holdFor(why hold) { n.hold = max(n.hold, why) }

// observe adds the hash, which a mere look leaves out. It comes before any change of the node's content.
func (n *node) observe() (err error) {
	if n.isObserved || n.disk.Kind == fschange.Absent {
		return nil
	}
	n.disk, err = fschange.Observe(n.origin)
	n.actual.state, n.isObserved = n.disk, true
	return err
}

// tree is the files as they would be. It reads from the disk only what it is asked about.
type tree struct {
	roots map[string]*node
	// displaced are the nodes that a move has taken the place of.
	displaced []*node
}

func (t *tree) at(path string) (*node, error) {
	parent := filepath.Dir(path)
	if parent != path {
		folder, err := t.at(parent)
		if err != nil {
			return nil, err
		}
		return folder.child(filepath.Base(path))
	}
	key := fspath.Key(path)
	if t.roots == nil {
		t.roots = map[string]*node{}
	}
	if t.roots[key] == nil {
		folder := fschange.State{Kind: fschange.Dir}
		t.roots[key] = &node{name: path, origin: path, disk: folder, actual: version{state: folder}}
	}
	return t.roots[key], nil
}

// child never looks behind a link: what lies there is not what the steps changed.
func (n *node) child(name string) (_ *node, err error) {
	if known := n.children[fspath.Key(name)]; known != nil {
		return known, nil
	}
	child := &node{name: name}
	if n.origin != "" {
		child.origin = filepath.Join(n.origin, name)
	}
	if n.disk.Kind == fschange.Dir {
		child.disk, err = fschange.Stat(child.origin)
	}
	child.actual.state = child.disk
	n.adopt(child)
	return child, err
}

func (n *node) adopt(child *node) {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	n.children[fspath.Key(child.name)] = child
}

// list looks at all that a folder holds, and gives it in the order of its names.
func (n *node) list() ([]*node, error) {
	if n.disk.Kind == fschange.Dir {
		entries, err := os.ReadDir(n.origin)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if _, err := n.child(entry.Name()); err != nil {
				return nil, err
			}
		}
	}
	return n.knownChildren(), nil
}

func (n *node) knownChildren() []*node {
	return slices.SortedFunc(maps.Values(n.children), func(a, b *node) int { return strings.Compare(a.name, b.name) })
}

// move puts the node at one path in the place of that at another.
func (t *tree) move(from, to string) error {
	source, sourceErr := t.at(filepath.Dir(from))
	destination, destinationErr := t.at(filepath.Dir(to))
	moved, movedErr := t.at(from)
	occupant, occupantErr := t.at(to)
	if err := cmp.Or(sourceErr, destinationErr, movedErr, occupantErr); err != nil {
		return err
	}
	if occupant != moved { // where case is ignored, a new spelling is the same name
		t.displaced = append(t.displaced, occupant)
		source.adopt(&node{name: moved.name})
	}
	moved.name = filepath.Base(to)
	destination.adopt(moved)
	return nil
}
