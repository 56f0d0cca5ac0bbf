package walk

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/testenv"
)

// isolate gives a resolved folder, and hides the user's own git settings.
func isolate(t *testing.T) string {
	dir, err := fspath.ResolveTyped(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return dir
}

func write(t rapid.TB, root string, files map[string]string) {
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func filesUnder(t rapid.TB, root string) (files []string) {
	var mu sync.Mutex
	_, err := Tree(context.Background(), root, Options{}, func(entry *Entry) error {
		mu.Lock()
		defer mu.Unlock()
		if !entry.IsDir() {
			files = append(files, entry.Rel)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(files)
	return files
}

func TestIgnoresWhatGitIgnores(t *testing.T) {
	if foldCase {
		t.Skip("the comparison with git runs on Linux")
	}
	git := testenv.Need(t, "git")
	home := isolate(t)
	root := filepath.Join(home, "repo")
	tree := map[string]string{}
	for _, dir := range []string{"", "a/", "a/b/", "a/b/a/", "b/", "b/x.d/"} {
		for _, name := range []string{"x.o", "y.c", "ab", "{z}", "#n", "s ", "1"} {
			tree[dir+name] = ""
		}
	}
	write(t, root, tree)
	if out, err := exec.Command(git, "init", "-q", root).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	segment := rapid.SampledFrom([]string{
		"a", "b", "*", "**", "*.o", "x.*", "?b", "[xy].?", "[!x].c", "a*", "{z}", `\#n`, "#n", `s\ `, "ab  ",
		"[[:digit:]]", "y.c",
	})
	rules := rapid.Custom(func(t *rapid.T) (text string) {
		for range rapid.IntRange(0, 4).Draw(t, "count") {
			text += rapid.SampledFrom([]string{"", "", "!", "/", "!/"}).Draw(t, "start") +
				strings.Join(rapid.SliceOfN(segment, 1, 3).Draw(t, "segments"), "/") +
				rapid.SampledFrom([]string{"\n", "\n", "/\n", "\r\n"}).Draw(t, "end")
		}
		return text
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, name := range []string{".gitignore", "a/.gitignore", ".git/info/exclude", "../.config/git/ignore"} {
			write(t, root, map[string]string{name: rules.Draw(t, name)})
		}
		out, err := exec.Command(git, "-C", root, "ls-files", "-zo", "--exclude-standard").Output()
		if err != nil {
			t.Fatal(err)
		}
		want := strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
		if got := filesUnder(t, root); !slices.Equal(got, want) {
			t.Fatal(cmp.Diff(want, got))
		}
	})
}

func TestRulesOfOtherPlaces(t *testing.T) {
	home := isolate(t)
	write(t, home, map[string]string{
		".gitconfig":                      "[core]\n\texcludesFile = ~/mine\n",
		"mine":                            "*.swp\n",
		"repo/.git/info/exclude":          "*.local\n",
		"repo/.gitignore":                 "*.o\n/src/gen/\n",
		"repo/src/a.c":                    "",
		"repo/src/a.o":                    "",
		"repo/src/a.swp":                  "",
		"repo/src/a.local":                "",
		"repo/src/gen/g.c":                "",
		"repo/src/nested/.git/HEAD":       "",
		"repo/src/nested/kept.o":          "",
		"repo/.git/worktrees/w/commondir": "../..\n",
		"tree/.git":                       "gitdir: ../repo/.git/worktrees/w\n",
		"tree/b.local":                    "",
		"tree/b.c":                        "",
	})
	for root, want := range map[string][]string{
		"repo/src":     {"a.c", "nested/kept.o"},
		"repo/src/gen": {"g.c"}, // asked for by name
		"tree":         {"b.c"},
	} {
		if diff := cmp.Diff(want, filesUnder(t, filepath.Join(home, root))); diff != "" {
			t.Errorf("%s: %s", root, diff)
		}
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	root := isolate(t)
	write(t, root, map[string]string{"a/1": "", "b/2": ""})
	defer func() {
		if value := recover(); value != "boom" {
			t.Errorf("recovered %v", value)
		}
	}()
	_, _ = Tree(context.Background(), root, Options{}, func(entry *Entry) error {
		if !entry.IsDir() {
			panic("boom")
		}
		return nil
	})
}

func TestInfoIsLstat(t *testing.T) {
	root := isolate(t)
	write(t, root, map[string]string{"dir/file": "content"})
	_, err := Tree(t.Context(), root, Options{}, func(entry *Entry) error {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		got, _ := fschange.StateOf(entry.Path(), info)
		want, err := fschange.Stat(entry.Path())
		if diff := cmp.Diff(want, got); diff != "" && !entry.IsDir() {
			t.Error(diff)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
