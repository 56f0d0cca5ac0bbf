package walk

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// handle is an open folder. Everything is opened relative to one, so a link
// swapped in during the walk cannot lead out of the tree.
type handle struct{ root *os.Root }

func openRoot(path string) (handle, error) {
	root, err := os.OpenRoot(path)
	return handle{root}, err
}

func (h handle) openFolder(name string) (handle, error) {
	root, err := h.root.OpenRoot(name)
	return handle{root}, err
}

func (h handle) list() ([]fs.DirEntry, error) {
	dir, err := h.root.Open(".")
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	return dir.ReadDir(-1)
}

func (handle) stat(item fs.DirEntry) (fs.FileInfo, error) { return item.Info() } // known from the listing

func (h handle) close() { _ = h.root.Close() }

func (h handle) openFile(name string) (io.ReadCloser, error) { return h.root.Open(name) }

// isDeviceName spots a file such as nul, which tools from Unix can create but
// whose path names a device.
func isDeviceName(name string) bool { return !filepath.IsLocal(name) }
