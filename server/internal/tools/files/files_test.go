package files_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

type args = servertest.Args

var must = testenv.Must

func TestMain(m *testing.M) {
	_ = os.Setenv("SHELL", "/bin/false") // or the user's own login scripts would run
	servertest.Main(m)
}

func TestScripts(t *testing.T) { servertest.RunScripts(t, "testdata") }

func start(t *testing.T) *servertest.Fixture { return servertest.Start(t, servertest.Options{}) }

func trusting(t *testing.T) *servertest.Fixture {
	return servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
}

// pages repeats a call with next_offset until there is no more.
func pages(t *testing.T, f *servertest.Fixture, name string, arguments args) (replies []servertest.Reply) {
	t.Helper()
	for {
		reply := f.OK(name, arguments)
		size := len(reply.Head) + len(reply.Text)
		if size > tool.ReplyBudget || reply.Field("result_id") != "" || !utf8.ValidString(reply.Text) {
			t.Fatalf("a page of %d bytes does not stand alone: %.300s", size, reply.Head)
		}
		replies = append(replies, reply)
		if reply.Field("has_more") != "true" {
			return replies
		}
		arguments["offset"] = reply.Field("next_offset")
	}
}

func pagedText(t *testing.T, f *servertest.Fixture, name string, arguments args) string {
	t.Helper()
	var text strings.Builder
	for _, reply := range pages(t, f, name, arguments) {
		text.WriteString(reply.Text)
	}
	return text.String()
}

func TestOneLongLine(t *testing.T) {
	f := start(t)
	half := strings.Repeat("中", 170_000)
	line := half + "needle" + half
	f.Write("min.txt", line)

	found := f.OK("search_files", args{"path": ".", "query": "needle"}).Text
	if !strings.HasPrefix(found, "min.txt:1:…中") || !strings.Contains(found, "中needle中") ||
		!strings.HasSuffix(found, "中…\n") || len(found) > 400 {
		t.Errorf("search shows %.500q", found)
	}
	if pagedText(t, f, "read_file", args{"path": "min.txt"}) != line {
		t.Error("the pages do not join to the file")
	}
	diff := f.OK("replace_exact", args{"path": "min.txt", "old": "needle", "new": "thread"}).Text
	if !strings.Contains(diff, "中needle中") || !strings.Contains(diff, "中thread中") || len(diff) > 1500 {
		t.Errorf("the diff is %.2000q", diff)
	}
}

func TestEverythingPagesWithinTheBudget(t *testing.T) {
	f := start(t)
	var want strings.Builder
	for i := range 300 {
		name := fmt.Sprintf("d/%03d-%s.txt", i, strings.Repeat("n", 60))
		line := "match " + strings.Repeat("x", 100) + "\n"
		f.Write(name, line+line)
		fmt.Fprintf(&want, "%[1]s:1:%[2]s%[1]s:2:%[2]s", name, line)
	}
	if got := pagedText(t, f, "search_files", args{"path": "d", "query": "match", "limit": 333}); got != want.String() {
		t.Errorf("the pages have %d lines, want 600 in order", strings.Count(got, "\n"))
	}
	listed := 0
	for _, reply := range pages(t, f, "list_directory", args{"path": "d", "limit": 1000}) {
		for _, item := range servertest.Data[tool.Page[struct{ Name string }]](t, reply).Items {
			if !strings.HasPrefix(item.Name, fmt.Sprintf("%03d-", listed)) {
				t.Fatalf("entry %d is %s", listed, item.Name)
			}
			listed++
		}
	}
	if listed != 300 {
		t.Errorf("listed %d entries", listed)
	}
	f.Write("long.txt", want.String())
	next := 2
	for _, reply := range pages(t, f, "read_file", args{"path": "long.txt", "start_line": 2, "end_line": 500}) {
		first := next
		next += strings.Count(reply.Text, "\n")
		if reply.Field("start_line") != strconv.Itoa(first) || reply.Field("end_line") != strconv.Itoa(next-1) {
			t.Errorf("lines %d-%d are described as %s", first, next-1, reply.Data)
		}
	}
	if next != 501 {
		t.Errorf("the pages end at line %d", next-1)
	}
	diff := f.OK("replace_exact", args{"path": "long.txt", "old": "match", "new": "found", "expected_count": 600}).Text
	if len(diff) > 4000 || !strings.Contains(diff, "more lines of diff") {
		t.Errorf("the diff has %d bytes", len(diff))
	}
}

func TestSearchSkipsGitAndIgnoredFolders(t *testing.T) {
	f := start(t)
	f.Write(".gitignore", "node_modules\n")
	f.Write("src/real.js", "needle\n")
	for i := range 50 {
		f.Write(fmt.Sprintf("%s/%d/index.js", []string{".git", "node_modules"}[i%2], i),
			strings.Repeat("needle\n", 100))
	}
	reply := f.OK("search_files", args{"path": ".", "query": "needle"})
	if reply.Text != "src/real.js:1:needle\n" ||
		!strings.Contains(reply.Head, "ignored by git 2 (.git/, node_modules/)") {
		t.Errorf("got %s\n%.200s", reply.Head, reply.Text)
	}
}

func TestImageComesBackAsAnImage(t *testing.T) {
	f := start(t)
	var file bytes.Buffer
	must(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, 3136, 10))))
	f.Write("wide.png", file.String())
	reply := f.OK("read_file", args{"path": "wide.png"})
	if len(reply.Images) != 1 || reply.Field("width") != "3136" || reply.Field("scale") != "0.5" {
		t.Fatalf("got %s with %d images", reply.Head, len(reply.Images))
	}
	if sent, err := png.DecodeConfig(bytes.NewReader(reply.Images[0].Data)); err != nil || sent.Width != 1568 {
		t.Errorf("sent %+v, %v", sent, err)
	}
}

func TestParallelEditsAreAllKept(t *testing.T) {
	f := start(t)
	const editors = 24
	var before, want strings.Builder
	for i := range editors {
		fmt.Fprintf(&before, "old %d;\n", i)
		fmt.Fprintf(&want, "new %d;\n", i)
	}
	f.Write("a.txt", before.String())
	var group sync.WaitGroup
	for i := range editors {
		for name, arguments := range map[string]args{
			"replace_exact": {"path": "a.txt", "old": fmt.Sprintf("old %d;", i), "new": fmt.Sprintf("new %d;", i)},
			"write_file":    {"path": "logs/log.txt", "mode": "append", "content": "line\n"},
		} {
			group.Go(func() {
				if reply, err := f.Try(t.Context(), name, arguments); err != nil || !reply.OK {
					t.Errorf("%s: %v %s", name, err, reply.Head)
				}
			})
		}
	}
	group.Wait()
	got := f.Read("a.txt")
	log := f.Read("logs/log.txt")
	if got != want.String() || log != strings.Repeat("line\n", editors) {
		t.Errorf("got\n%s\nand %d lines of log", got, strings.Count(log, "\n"))
	}
}

func TestTwoClientsInTwoWorktrees(t *testing.T) {
	f := start(t)
	for _, name := range []string{"one", "two"} {
		f.Write(name+"/a.go", "package a\n")
	}
	for _, name := range []string{"one", "two"} {
		client := f.NewClient(control.Token{
			Name:        name,
			TokenLimits: control.TokenLimits{Workspaces: []string{f.Path(name)}},
		})
		reply := client.OK("replace_exact", args{"path": "a.go", "old": "package a", "new": "package " + name})
		if reply.Field("path") != f.Path(name+"/a.go") || f.Read(name+"/a.go") != "package "+name+"\n" {
			t.Errorf("%s got %s", name, reply.Head)
		}
	}
}

func TestWorkspaceWithAnAwkwardName(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Workspace: filepath.Join(servertest.TempDir(t), "A B (x86) [1]", "é")})
	f.OK("write_file", args{"path": "d/a b.txt", "content": "needle\n"})
	found := f.OK("search_files", args{"path": f.Workspace, "query": "needle", "glob": "d/*.txt"}).Text
	if found != "d/a b.txt:1:needle\n" {
		t.Errorf("found %q", found)
	}
}

func TestFileTooLargeToEdit(t *testing.T) {
	f := start(t)
	must(t, os.Truncate(f.Write("big.txt", "first\n"), 33<<20))
	f.Fails(fault.TooLarge, "replace_exact", args{"path": "big.txt", "old": "first", "new": "1"})
	if text := f.OK("read_file", args{"path": "big.txt"}).Text; text != "first\n" {
		t.Errorf("read %.100q", text)
	}
	f.OK("write_file", args{"path": "big.txt", "mode": "overwrite", "content": "small"})
	if got := f.Read("big.txt"); got != "small" {
		t.Errorf("it holds %.100q", got)
	}
}

// namesIn shows that no temporary file is left.
func namesIn(t *testing.T, dir string) string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}
