package files_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

// entry is a file or folder, as far as a test compares it.
type entry struct {
	Content  string
	Mode     fs.FileMode
	Modified int64
}

type tree map[string]entry

func check(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (files tree) write(t *rapid.T, root string) {
	check(t, os.RemoveAll(root))
	check(t, os.MkdirAll(root, 0o755))
	for name, file := range files {
		path := filepath.Join(root, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(file.Content), file.Mode))
	}
}

func readTree(t *rapid.T, root string) tree {
	files := tree{}
	dir := os.DirFS(root)
	check(t, fs.WalkDir(dir, ".", func(name string, _ fs.DirEntry, err error) error {
		check(t, err)
		info, err := fs.Stat(dir, name)
		check(t, err)
		files[name] = (entry{Mode: info.Mode()})
		if !info.IsDir() {
			content, err := fs.ReadFile(dir, name)
			check(t, err)
			files[name] = entry{string(content), info.Mode(), info.ModTime().UnixNano()}
		}
		return nil
	}))
	return files
}

// Some of these are files in one tree and folders in another.
var names = rapid.SampledFrom([]string{"a", "b", "a/x", "b/y z", "c/d/é", "c/d", "e.txt"})

func (files tree) add(name string, file entry) {
	maps.DeleteFunc(files, func(other string, _ entry) bool {
		return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
	})
	files[name] = file
}

func drawTree(t *rapid.T, content *rapid.Generator[string]) tree {
	files := tree{}
	for range rapid.IntRange(1, 5).Draw(t, "files") {
		files.add(names.Draw(t, "name"), entry{
			Content: content.Draw(t, "content"),
			Mode:    rapid.SampledFrom([]fs.FileMode{0o644, 0o755}).Draw(t, "mode"),
		})
	}
	return files
}

func joined(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30), func(all []string) string {
		return strings.Join(all, "")
	})
}

func TestUndoGivesBackTheExactBytes(t *testing.T) {
	f := trusting(t)
	root := f.Path("t")
	undone := map[string]int{}
	content := rapid.OneOf(
		joined("a", "b", "é", "\n", "\r\n", "\r", "\xFF", "\uFEFF"),
		rapid.Map(joined("a\x00", "b\x00", "\r\x00\n\x00", "\x00\xD8"), func(text string) string {
			return "\xFF\xFE" + text
		}),
		joined("\x00", "\x01", "a"),
	)
	rapid.Check(t, func(t *rapid.T) {
		files := drawTree(t, content)
		files.write(t, root)
		before := readTree(t, root)
		existing := rapid.SampledFrom(slices.Sorted(maps.Keys(files))).Draw(t, "existing")
		path := "t/" + existing
		other := "t/" + names.Draw(t, "other")
		text := joined("x", "é", "\n").Draw(t, "text")
		top, _, _ := strings.Cut(existing, "/")
		replace := args{
			"path":           path,
			"old":            "a",
			"new":            text,
			"expected_count": strings.Count(files[existing].Content, "a"),
		}
		calls := map[string]args{
			"replace_exact": replace,
			"safe_refactor": {"edits": []args{replace}},
			"write_file": {
				"path":    path,
				"content": text,
				"mode":    rapid.SampledFrom([]string{"overwrite", "append"}).Draw(t, "how"),
			},
			"apply_patch": {
				"root":  "t",
				"patch": "*** Delete File: " + existing + "\n*** Add File: new/file\n+x\n",
			},
			"move_file":        {"source": "t/" + top, "destination": other, "overwrite": true},
			"copy_file":        {"source": path, "destination": other, "overwrite": true},
			"delete_file":      {"path": "t/" + top, "recursive": true},
			"create_directory": {"path": other + "/made"},
		}
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(calls))).Draw(t, "tool")
		reply := f.Call(name, calls[name])
		if reply.OK && !maps.Equal(before, readTree(t, root)) {
			reply = f.Call("undo_operation", args{"operation_id": reply.Field("operation_id")})
			if !reply.OK {
				t.Fatal(reply.Head)
			}
			undone[name]++
		}
		if diff := cmp.Diff(before, readTree(t, root)); diff != "" || reply.Code() == "internal" {
			t.Fatalf("after %s:\n%s", reply.Head, diff)
		}
	})
	if len(undone) < 4 {
		t.Errorf("too few kinds of change were made and undone: %v", undone)
	}
}

func TestPatchOfGitDiffGivesTheSecondTree(t *testing.T) {
	git := testenv.Need(t, "git")
	f := trusting(t)
	root := f.Path("t")
	gitDir := filepath.Join(f.Outside, "git")
	must(t, os.MkdirAll(root, 0o755))
	runGit := func(t rapid.TB, words ...string) string {
		cmd := exec.Command(git, words...)
		cmd.Dir = root
		cmd.Env = append(os.Environ(), "GIT_DIR="+gitDir, "GIT_WORK_TREE="+root, "GIT_CONFIG_NOSYSTEM=1",
			"GIT_CONFIG_GLOBAL="+filepath.Join(f.Outside, "none"))
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", cmd, err)
		}
		return string(out)
	}
	runGit(t, "init", "-q")
	store := func(t *rapid.T, files tree) string {
		files.write(t, root)
		check(t, os.RemoveAll(filepath.Join(gitDir, "index")))
		runGit(t, "add", "-A")
		return strings.TrimSpace(runGit(t, "write-tree"))
	}
	content := joined("x\n", "x\n", "y\n", "a longer line of text\n", "\n", "z\r\n", "é", "\uFEFF", "-- a\n",
		"++ b/c\n", "@@ -1 +1 @@\n", "```\n", "- \n", " ")
	rapid.Check(t, func(t *rapid.T) {
		first := drawTree(t, content)
		second := drawTree(t, content)
		for _, name := range slices.Sorted(maps.Keys(first)) {
			file := first[name]
			lines := strings.SplitAfter(first[name].Content, "\n")
			for range rapid.IntRange(0, 2).Draw(t, "edits") {
				lines[rapid.IntRange(0, len(lines)-1).Draw(t, "line")] = fmt.Sprintf("%.8s", content.Draw(t, "new"))
			}
			file.Content = strings.Join(lines, "")
			second.add(rapid.OneOf(rapid.Just(name), names).Draw(t, "becomes"), file)
		}
		to := store(t, second)
		style := rapid.SampledFrom([]string{"-M", "-C", "--no-renames", "--no-prefix", "-U0", "-U1"}).Draw(t, "style")
		patch := runGit(t, "diff", style, store(t, first), to)
		if patch == "" {
			t.Skip("the trees are the same")
		}
		before := readTree(t, root)
		reply := f.Call("apply_patch", args{"root": "t", "patch": patch})
		if diff := cmp.Diff(asGitSees(second), asGitSees(readTree(t, root))); diff != "" {
			t.Fatalf("%s\n%s\n%s", patch, reply.Head, diff)
		}
		reply = f.Call("undo_operation", args{"operation_id": reply.Field("operation_id")})
		if diff := cmp.Diff(before, readTree(t, root)); diff != "" {
			t.Fatalf("undoing\n%s\n%s\n%s", patch, reply.Head, diff)
		}
	})
}

func asGitSees(files tree) tree {
	seen := tree{}
	for name, file := range files {
		if file.Mode.IsDir() {
			continue
		}
		if runtime.GOOS == "windows" {
			file.Mode = 0
		}
		seen[name] = entry{Content: file.Content, Mode: file.Mode & 0o100}
	}
	return seen
}

func TestSearchAgreesWithRipgrep(t *testing.T) {
	rg := testenv.Need(t, "rg")
	goroot, err := exec.Command(testenv.Need(t, "go"), "env", "GOROOT").Output()
	must(t, err)
	f := servertest.Start(t, servertest.Options{Workspace: filepath.Join(strings.TrimSpace(string(goroot)), "src")})
	for _, query := range []string{
		`ErrUnexpectedEOF`, `(?i)deadline exceeded`, `func \(\w+ \*?\w+\) Close\(`, `[A-Z]{5}[0-9]{4}[A-Z]`,
		`FIXME|\bHACK\b`, `(?i)привет|世界`, `^\t{12}[a-z]+$`,
	} {
		cmd := exec.Command(rg, "--no-config", "--hidden", "--line-number", "--path-separator=/", query)
		cmd.Dir = f.Workspace
		out, err := cmd.Output()
		must(t, err)
		got := pagedText(t, f, "search_files", args{"path": ".", "query": query, "regex": true, "limit": 1000})
		if diff := cmp.Diff(places(string(out)), places(got)); diff != "" {
			t.Errorf("%s: %.2000s", query, diff)
		}
	}
}

// places keeps path:line of each match, and the text of those that are shown whole.
func places(matches string) (sorted []string) {
	for line := range strings.Lines(matches) {
		parts := strings.SplitN(strings.TrimRight(line, "\r\n"), ":", 3)
		if len(parts[2]) > 300 || strings.HasPrefix(parts[2], "…") || strings.HasSuffix(parts[2], "…") {
			parts[2] = ""
		}
		sorted = append(sorted, strings.Join(parts, ":"))
	}
	slices.Sort(sorted)
	return sorted
}
