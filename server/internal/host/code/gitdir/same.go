package gitdir

import (
	"fmt"
	"maps"
	"path"
	"strings"

	"deskhand/server/internal/host/fs/fschange"
)

// Digest is the same as long as nobody commits, branches, tags or stashes. A fetch leaves it alone.
func Digest(files Files) (string, error) {
	refs := refReader{files: files}
	all, err := refs.all()
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(all, func(name, _ string) bool { return strings.HasPrefix(name, remotes) })
	for _, name := range []string{headName, TableList} {
		if all[name], err = refs.value(name); err != nil {
			return "", err
		}
	}
	if all[stashRef], err = refs.valueOf(stashRef); err != nil {
		return "", err
	}
	return fschange.Hash(fmt.Appendf(nil, "%q", all)), nil
}

// Same reports whether two git folders have the same refs, stash, index and
// settings, and so have those of their submodules and linked work trees.
func Same(a, b Files) (bool, error) {
	first, err := meaningOf(a)
	if err != nil {
		return false, err
	}
	second, err := meaningOf(b)
	return maps.Equal(first, second), err
}

func meaningOf(files Files) (map[string]string, error) {
	names, err := files.List(".")
	if err != nil {
		return nil, err
	}
	meaning := map[string]string{}
	for _, name := range names {
		isNested := strings.HasPrefix(name, "modules/") || strings.HasPrefix(name, worktrees+"/")
		isHead := name == headName || isNested && path.Base(name) == headName && path.Base(path.Dir(name)) != "logs"
		if !isHead {
			continue
		}
		if err := addMeaning(meaning, below{files, path.Dir(name)}); err != nil {
			return nil, err
		}
	}
	return meaning, nil
}

func addMeaning(meaning map[string]string, folder below) error {
	refs := refReader{files: folder}
	all, err := refs.all()
	if err != nil {
		return err
	}
	meaning[folder.name] = fmt.Sprintf("%q", all)
	names, err := folder.List(".")
	for _, name := range names {
		var content []byte
		switch role := RoleOf(name); {
		case err != nil:
		case role == Index:
			var version IndexVersion
			version, err = versionOfIndex(folder, name)
			meaning[path.Join(folder.name, name)] = version.Digest
		case role == Setting || name == headName || name == stashLog:
			content, err = folder.Read(name)
			meaning[path.Join(folder.name, name)] = string(content)
		}
	}
	return err
}

// below is a git folder inside another, or with the name "." that one itself.
type below struct {
	files Files
	name  string
}

func (b below) State(name string) (fschange.State, error) {
	return b.files.State(path.Join(b.name, name))
}

func (b below) Read(name string) ([]byte, error) { return b.files.Read(path.Join(b.name, name)) }

func (b below) List(folder string) ([]string, error) {
	names, err := b.files.List(path.Join(b.name, folder))
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, b.name+"/")
	}
	return names, err
}
