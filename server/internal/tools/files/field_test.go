package files_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	"deskhand/server/fault"
)

func encoded(t *testing.T, name, text string) string {
	t.Helper()
	codec, err := htmlindex.Get(name)
	must(t, err)
	raw, err := codec.NewEncoder().String(text)
	must(t, err)
	return raw
}

func TestLegacyEncodingsAreFoundReadAndEdited(t *testing.T) {
	f := start(t)
	for _, sample := range []struct{ encoding, word, line string }{
		{"shift_jis", "設定", "設定ファイルです。表を変更しないでください。"},
		{"gbk", "设置", "这是设置文件，请不要修改。"},
		{"big5", "設定", "這是設定檔，請不要修改。許功蓋。"},
		{"euc-kr", "설정", "설정 파일입니다. 수정하지 마세요."},
		{"windows-1251", "Настройки", "Настройки программы не следует менять."},
		{"koi8-r", "Настройки", "Настройки программы не следует менять."},
	} {
		name, text := sample.encoding+"/a.ini", "; "+sample.line+"\npath = a\\b\n"
		f.Write(name, encoded(t, sample.encoding, text))
		found := f.OK("search_files", args{"path": sample.encoding, "query": sample.word})
		if !strings.Contains(found.Text, sample.line) {
			t.Errorf("%s: %s", name, found.Head)
		}
		if read := f.OK("read_file", args{"path": name}); read.Text != text {
			t.Errorf("%s reads %q", name, read.Text)
		}
		f.OK("replace_exact", args{"path": name, "old": `\`, "new": "/"})
		if f.Read(name) != encoded(t, sample.encoding, strings.ReplaceAll(text, `\`, "/")) {
			t.Errorf("%s holds %q", name, f.Read(name))
		}
	}
}

func TestAnUnsureGuessIsNamedAndNotBuiltOn(t *testing.T) {
	f := start(t)
	before := encoded(t, "shift_jis", "title = 表\nsize = 1\n")
	f.Write("a.ini", before)
	refused := f.Fails(fault.Ambiguous, "replace_exact", args{"path": "a.ini", "old": `\`, "new": "/"})
	if !strings.Contains(refused.Head, "unsure guess") {
		t.Error(refused.Head)
	}
	f.OK("replace_exact", args{"path": "a.ini", "old": "size = 1", "new": "size = 2"})
	if f.Read("a.ini") != strings.Replace(before, "1", "2", 1) {
		t.Errorf("it holds %q", f.Read("a.ini"))
	}
	missed := f.OK("search_files", args{"path": ".", "query": "表"})
	if !strings.Contains(missed.Head, "unsure guess: 1 (a.ini)") {
		t.Error(missed.Head)
	}
	f.Write("utf8.ini", "表\n")
	found := f.OK("search_files", args{"path": ".", "query": "表", "encoding": "shift_jis"})
	if found.Field("total") != "2" {
		t.Error(found.Head)
	}
	f.Write("short.txt", encoded(t, "gbk", "设置\n"))
	f.Fails(fault.Ambiguous, "write_file", args{"path": "short.txt", "content": "é", "mode": "append"})

	f.Write("western.txt", encoded(t, "windows-1252", "un café\n"))
	f.OK("write_file", args{"path": "western.txt", "content": "señor, 5 €\n", "mode": "append"})
	f.Fails(fault.Ambiguous, "write_file", args{"path": "western.txt", "content": "môže\n", "mode": "append"})
}

func TestNamesThatLookAlike(t *testing.T) {
	f := start(t)
	f.Write("Cafe\u0301/Shot 9.15\u202fAM.txt", "found")
	const typed = "Café/Shot 9.15 AM.txt"
	if read := f.OK("read_file", args{"path": typed}); read.Text != "found" {
		t.Error(read.Head)
	}
	f.OK("move_file", args{"source": typed, "destination": "Cafe\u0301/Shot 9.15 AM.txt"})
	if f.Read("Cafe\u0301/Shot 9.15 AM.txt") != "found" {
		t.Error("it has not got the plain name")
	}
}

func TestAPatchThatRenamesAFoldersOnlyFileRemovesTheFolder(t *testing.T) {
	f := start(t)
	f.Write("old/deep/a.txt", "a\n")
	f.OK("apply_patch", args{
		"root":  ".",
		"patch": "diff --git a/old/deep/a.txt b/new/a.txt\nrename from old/deep/a.txt\nrename to new/a.txt\n",
	})
	if _, err := os.Stat(f.Path("old")); err == nil || f.Read("new/a.txt") != "a\n" {
		t.Error("the folder stays")
	}
}

func TestWhatWouldTakeTooMuchIsRefused(t *testing.T) {
	f := start(t)
	f.Write("many.txt", strings.Repeat("a\n", 100_000))
	f.Fails(fault.TooLarge, "replace_exact", args{
		"path":           "many.txt",
		"old":            "a",
		"new":            strings.Repeat("b", 40_000),
		"expected_count": 100_000,
	})
	f.Fails(fault.TooLarge, "list_directory", args{"path": ".", "glob": strings.Repeat("{a,a}", 36) + "b"})
	f.Fails(fault.TooLarge, "safe_refactor", args{"edits": make([]int, 300_000)})

	f.Write("lines.txt", strings.Repeat("a\n", 15_000_000))
	f.Fails(fault.TooLarge, "apply_patch", args{"root": ".", "patch": "*** Update File: lines.txt\n a\n-b\n+c\n"})

	var edits []args
	for i := range 5 {
		name := fmt.Sprint(i, ".txt")
		f.Write(name, "first\n"+strings.Repeat(strings.Repeat("x", 1023)+"\n", 30<<10))
		edits = append(edits, args{"path": name, "old": "first", "new": "1st"})
	}
	f.Fails(fault.TooLarge, "safe_refactor", args{"edits": edits, "dry_run": true})

	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))))
	wide := picture.Bytes()
	binary.BigEndian.PutUint32(wide[16:], 40_000_000)
	binary.BigEndian.PutUint32(wide[29:], crc32.ChecksumIEEE(wide[12:29]))
	f.Fails(fault.TooLarge, "read_file", args{"path": f.Write("wide.png", string(wide))})
}
