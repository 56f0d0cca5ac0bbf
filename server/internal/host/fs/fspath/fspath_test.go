package fspath

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// linked makes ws/dir/a.txt, other/ and links in ws, and returns their parent.
func linked(t *testing.T, links map[string]string) string {
	t.Helper()
	root, err := ResolveTyped(t.TempDir())
	err = errors.Join(err, os.MkdirAll(filepath.Join(root, "ws", "dir"), 0o755),
		os.MkdirAll(filepath.Join(root, "other", "deep"), 0o755),
		os.WriteFile(filepath.Join(root, "ws", "dir", "a.txt"), nil, 0o644))
	if err != nil {
		t.Fatal(err)
	}
	for name, target := range links {
		link := filepath.Join(root, "ws", name)
		_ = os.Symlink(filepath.FromSlash(target), link)
		if _, err := os.Readlink(link); err != nil {
			t.Skip("links cannot be made here")
		}
	}
	return root
}

func TestResolveFollowsLinks(t *testing.T) {
	root := linked(t, map[string]string{
		"out":  "../other/deep",
		"dead": "../other/missing",
		"hop":  "out",
		"loop": "loop",
	})
	cases := map[string]string{
		"ws/out/new/n.txt": "other/deep/new/n.txt",
		"ws/dead":          "other/missing",
		"ws/hop/x":         "other/deep/x",
		"ws/no/../dir":     "ws/dir",
	}
	if runtime.GOOS != "windows" {
		cases["ws/out/../x"], cases["ws/no/../out"] = "other/x", "other/deep"
	}
	for typed, want := range cases {
		got, err := Resolve(root+filepath.FromSlash("/"+typed), Options{})
		if err != nil || got != filepath.Join(root, want) {
			t.Errorf("%s is %s: %v", typed, got, err)
		}
	}
	link := filepath.Join(root, "ws", "hop")
	if got, _ := Resolve(link, Options{KeepLastLink: true}); got != link {
		t.Errorf("the link itself is %s", got)
	}
	_, err := Resolve(filepath.Join(root, "ws", "loop"), Options{})
	if err == nil || !strings.Contains(err.Error(), "loop of links") {
		t.Errorf("a loop gave %v", err)
	}
}

func TestOpenFollowsNoLink(t *testing.T) {
	root := linked(t, map[string]string{"swapped": "dir", "file": "dir/a.txt"})
	for _, name := range []string{"swapped/a.txt", "file"} {
		if _, err := Open(filepath.Join(root, "ws", name)); !errors.Is(err, ErrSwapped) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	if _, err := OpenDir(filepath.Join(root, "ws", "swapped")); err == nil {
		t.Error("a link opened as a folder")
	}
}

func TestHeldFolderCannotBeSwapped(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS cannot pin a folder")
	}
	root := linked(t, nil)
	path := filepath.Join(root, "ws", "dir")
	dir, err := OpenDir(path)
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	_ = os.Rename(path, path+"2") // Windows refuses
	if _, err := os.Stat(dir.Entry("a.txt")); err != nil {
		t.Error(err)
	}
}

func FuzzExpandedPathsResolveCleanly(f *testing.F) {
	for _, seed := range []string{
		"a/../b", "~/x", "file:///a%20b", "file://localhost/c%3A/x", "nul", "a\x00", "./a//b/.",
	} {
		f.Add(seed)
	}
	root, err := ResolveTyped(f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		path, err := Expand(typed)
		if err != nil || !filepath.IsLocal(path) {
			return
		}
		got, err := Resolve(root+separator+path, Options{})
		if err != nil || got != filepath.Clean(got) || !Within(root, got) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
