package codebase

import (
	"bytes"
	"context"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"deskhand/server/fault"
	"deskhand/server/internal/host/code/outline"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/fs/walk"
	"deskhand/server/internal/host/text/privatekey"
	"deskhand/server/internal/host/text/textfile"
)

const maxFiles = 200_000

// Tree is the files under a folder at one moment, but for what git ignores,
// what was installed or built, and what the caller may not read.
type Tree struct {
	Root  string
	Files []*File // sorted by Rel
	// Withheld counts the source files and folders that the caller may not read.
	Withheld int
	// Unread are the source files that are too large, binary or unreadable.
	Unread walk.Tally

	index *Index
}

// File is a file in a Tree.
type File struct {
	Path string
	Rel  string // from the root, with forward slashes
	// Language is nil unless it is source code.
	Language *outline.Language

	stamp walk.Stamp
	entry *entry // nil unless it is source code that could be read
}

// Dir is the Rel of its folder, which is "." for the root.
func (f *File) Dir() string { return path.Dir(f.Rel) }

// Name is the last part of its path.
func (f *File) Name() string { return path.Base(f.Rel) }

// In reports whether it is source code of a family.
func (f *File) In(family outline.Family) bool {
	return f.Language != nil && f.Language.Family == family
}

// Lines counts the lines of source code.
func (f *File) Lines() int {
	if f.entry == nil {
		return 0
	}
	return f.entry.lines
}

// Version differs for different contents of a file.
type Version struct {
	stamp walk.Stamp
	sum   uint64
}

// Version identifies the content that the scan found.
func (f *File) Version() Version {
	if f.entry != nil {
		return Version{sum: f.entry.sum}
	}
	return Version{stamp: f.stamp}
}

// Scan lists a resolved folder, or takes a single file. It reads the source
// files that have changed since they were last seen.
func (x *Index) Scan(ctx context.Context, root string, leave Leave) (*Tree, error) {
	info, err := os.Lstat(root)
	if err != nil {
		return nil, err
	}
	t := &Tree{Root: root, index: x}
	if !info.IsDir() {
		if _, err := x.Read(root); err != nil {
			return nil, err
		}
		t.Root = filepath.Dir(root)
		t.Files = []*File{
			t.describe(root, info.Name(), info, func() (io.ReadCloser, error) { return fspath.Open(root) }),
		}
		return t, nil
	}
	var mu sync.Mutex
	_, err = walk.Tree(ctx, root, walk.Options{}, func(found *walk.Entry) error {
		if !found.Type().IsRegular() && (!found.IsDir() || IsInstalled(found.Path())) {
			return fs.SkipDir
		}
		path := found.Path()
		if !leave.Listable(path) {
			mu.Lock()
			if found.IsDir() || outline.LanguageOf(path) != nil {
				t.Withheld++
			}
			mu.Unlock()
			return fs.SkipDir
		}
		if found.IsDir() {
			return nil
		}
		info, err := found.Info()
		if err != nil {
			return fs.SkipDir // it has gone
		}
		file := t.describe(path, found.Rel, info, found.Open)
		isSecret := file.entry != nil && file.entry.holdsKey && !leave.Readable(path)
		mu.Lock()
		defer mu.Unlock()
		if isSecret {
			t.Withheld++
			return nil
		}
		t.Files = append(t.Files, file)
		if len(t.Files) > maxFiles {
			return fault.Errorf(fault.TooLarge, "%s holds more than %d files", root, maxFiles).
				WithHint("Name the folder of one project.")
		}
		return nil
	})
	slices.SortFunc(t.Files, func(a, b *File) int { return strings.Compare(a.Rel, b.Rel) })
	return t, err
}

// Leave says what a client may see. Readable is the slower, since it looks into the file.
type Leave interface {
	Listable(path string) bool
	Readable(path string) bool
}

// Everything is the Leave that withholds nothing.
type Everything struct{}

// Listable implements Leave.
func (Everything) Listable(string) bool { return true }

// Readable implements Leave.
func (Everything) Readable(string) bool { return true }

// IsInstalled spots a folder of dependencies or caches, which a project without
// a .gitignore has too.
func IsInstalled(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	switch filepath.Base(dir) {
	case "node_modules", ".venv", "__pycache__", "site-packages", ".tox", ".mypy_cache", ".ruff_cache", ".pytest_cache":
		return true
	case "venv", "env":
		return has("pyvenv.cfg")
	case "target":
		return has("CACHEDIR.TAG")
	}
	return false
}

var buffers = sync.Pool{New: func() any { return bytes.NewBuffer(make([]byte, 0, 256<<10)) }}

func (t *Tree) describe(path, rel string, info fs.FileInfo, open func() (io.ReadCloser, error)) *File {
	file := &File{Path: path, Rel: rel, Language: outline.LanguageOf(rel), stamp: walk.StampOf(info)}
	if file.Language == nil {
		return file
	}
	known := t.index.lookup(path)
	if known != nil && !known.racy && known.stamp == file.stamp {
		file.entry = known
		return file
	}
	if info.Size() <= outline.MaxBytes {
		file.entry = readEntry(file.stamp, open)
	}
	if file.entry == nil {
		t.Unread.Add(rel)
		return file
	}
	if known != nil && known.sum == file.entry.sum {
		file.entry.outline.Store(known.outline.Load())
	}
	t.index.store(path, file.entry)
	return file
}

func readEntry(stamp walk.Stamp, open func() (io.ReadCloser, error)) *entry {
	e := &entry{stamp: stamp, racy: stamp.RacyAt(time.Now())}
	content, err := open()
	if err != nil {
		return nil
	}
	defer content.Close()
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(io.LimitReader(content, outline.MaxBytes)); err != nil {
		return nil
	}
	text := buffer.Bytes()
	e.holdsKey = privatekey.In(text[:min(len(text), privatekey.HeadSize)])
	e.sum = maphash.Bytes(sumSeed, text)
	format, err := textfile.Sniff(text)
	if err == nil && format.IsWide() {
		text, err = format.Decoder().Bytes(text)
	}
	if err != nil {
		return nil
	}
	e.lines = bytes.Count(text, []byte{'\n'})
	e.words = newWordFilter(text)
	return e
}

func (t *Tree) search(rel string) (int, bool) {
	return slices.BinarySearchFunc(t.Files, rel, func(f *File, rel string) int { return strings.Compare(f.Rel, rel) })
}

// File finds a file by its Rel, or gives nil.
func (t *Tree) File(rel string) *File {
	if at, found := t.search(rel); found {
		return t.Files[at]
	}
	return nil
}

// Rel turns a resolved path into a Rel. One outside the tree starts with "..".
func (t *Tree) Rel(path string) string {
	rel, err := filepath.Rel(t.Root, path)
	if err != nil {
		return ".."
	}
	return filepath.ToSlash(rel)
}

// Abs turns a Rel into a path.
func (t *Tree) Abs(rel string) string { return filepath.Join(t.Root, filepath.FromSlash(rel)) }

// Under gives the files in and below a folder, or the one file of that Rel.
func (t *Tree) Under(rel string) []*File {
	if rel == "." {
		return t.Files
	}
	if file := t.File(rel); file != nil {
		return []*File{file}
	}
	start, _ := t.search(rel + "/")
	end, _ := t.search(rel + "0") // the character after the slash
	return t.Files[start:end:end]
}

// Select gives the files that match.
func Select(files []*File, match func(*File) bool) (chosen []*File) {
	for _, file := range files {
		if match(file) {
			chosen = append(chosen, file)
		}
	}
	return chosen
}

// Mentioning gives the source files that may have a word, which are a few more than do.
func (t *Tree) Mentioning(word string) []*File {
	hashes := hashesOf(word)
	return Select(t.Files, func(f *File) bool { return f.entry != nil && f.entry.words.mayHave(hashes) })
}

// Mentions is false only if the file is known not to have a word.
func (f *File) Mentions(word string) bool {
	return f.entry == nil || f.entry.words.mayHave(hashesOf(word))
}

// Outline gives a source file's outline, without reading it if that is known.
func (t *Tree) Outline(file *File) (*outline.File, error) {
	if file.entry != nil {
		if parsed := file.entry.outline.Load(); parsed != nil {
			return parsed, nil
		}
	}
	source, err := t.index.Read(file.Path)
	if err != nil {
		return nil, err
	}
	return source.Outline()
}

// Map works on files in parallel, and gives the results in their order. A file
// for which work fails counts as Unread.
func Map[T any](ctx context.Context, t *Tree, files []*File, work func(*File) (T, error)) ([]T, error) {
	results := make([]T, len(files))
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		if failed.Err() != nil {
			break
		}
		group.Go(func() (fatal error) {
			defer func() { // on this goroutine a panic would end the process
				if value := recover(); value != nil {
					fatal = fault.Errorf(fault.Internal, "reading %s failed: %v", file.Path, value)
				}
			}()
			var err error
			if results[i], err = work(file); err != nil && file.entry != nil {
				t.Unread.Add(file.Rel)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, ctx.Err()
}
