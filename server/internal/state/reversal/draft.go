package reversal

import (
	"path"
	"path/filepath"

	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
)

// draft is a git folder as the tree has it. It implements gitdir.Draft.
type draft struct {
	*reverser
	dir string
	// folder is needed only to write.
	folder *keptFolder
	// opened is nil until git is asked something.
	opened *git.Repo
}

// node gives a file with all that the steps did to it taken back.
func (d *draft) node(name string) (*node, error) {
	n, err := d.tree.at(filepath.Join(d.dir, filepath.FromSlash(name)))
	if err != nil {
		return nil, err
	}
	if err := n.observe(); err != nil {
		return nil, err
	}
	return n, d.settle(n)
}

func (d *draft) State(name string) (fschange.State, error) {
	n, err := d.node(name)
	if err != nil {
		return fschange.State{}, err
	}
	return n.actual.state, nil
}

func (d *draft) Read(name string) ([]byte, error) {
	n, err := d.node(name)
	if err != nil || n.actual.state.Kind != fschange.File {
		return nil, err
	}
	return d.read(n, n.actual)
}

func (d *draft) List(folder string) (names []string, _ error) {
	n, err := d.node(folder)
	if err != nil {
		return nil, err
	}
	children, err := n.list()
	for _, child := range children {
		name := path.Join(folder, child.name)
		if child.state().Kind == fschange.File {
			names = append(names, name)
		} else if child.state().Kind != fschange.Link && err == nil {
			var below []string
			below, err = d.List(name)
			names = append(names, below...)
		}
	}
	return names, err
}

func (d *draft) Write(name string, content []byte) error { return d.put(name, versionOf(content)) }

func (d *draft) Restore(name string, state fschange.State) error {
	return d.put(name, version{state: state, image: state.SHA256})
}

func (d *draft) put(name string, wanted version) error {
	n, err := d.node(name)
	if err != nil {
		return err
	}
	mark := func(n *node) {
		n.gitRole, n.gitFolder = fschange.GitInternal, d.folder
		if n.disk.Kind == fschange.File && gitdir.RoleOf(name) == gitdir.Data {
			n.gitRole = fschange.GitData
		}
	}
	if n.actual.state.Kind == fschange.Dir {
		if wanted.state.Kind == fschange.Absent {
			return nil
		}
		// Git leaves the folders of deleted branches behind.
		if err := d.removeAll(n, mark); err != nil {
			return err
		}
	}
	n.actual = wanted
	mark(n)
	return nil
}

func (d *draft) Kept(state fschange.State) ([]byte, error) {
	if state.Kind != fschange.File {
		return nil, nil
	}
	return d.images.Read(d.ctx, state.SHA256)
}

// Lacks can ask git only about a repository that is on the disk, whole.
func (d *draft) Lacks(ids []string) bool {
	if d.folder.regainsData || !d.folder.staysWhole() {
		return false
	}
	if d.opened == nil {
		opened, err := git.Open(d.ctx, d.folder.root)
		if err != nil || !fspath.Within(d.folder.dir, opened.GitDir) {
			return false
		}
		d.opened = opened
	}
	lacks, err := d.opened.Lacks(d.ctx, ids)
	return lacks && err == nil
}
