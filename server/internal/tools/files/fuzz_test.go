package files

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"deskhand/server/internal/host/fs/walk"
)

func FuzzInvertedGlobSelectsTheRest(f *testing.F) {
	f.Add("src/**/*.{ts,tsx}", "src/a/b.ts")
	f.Add("./[a-c]?", "ab")
	file, _ := fstest.MapFS{"file": {}}.Stat("file")
	f.Fuzz(func(t *testing.T, pattern, folder string) {
		plain, err := parseGlob(pattern)
		inverted, invertedErr := parseGlob("!" + pattern)
		if plain.pattern == "" || pattern[0] == '!' || strings.Count(pattern, "*")+strings.Count(pattern, "{") > 8 {
			return
		}
		entry := &walk.Entry{DirEntry: fs.FileInfoToDirEntry(file), Rel: folder + "/file"}
		if err != nil || invertedErr != nil || plain.selects(entry) == inverted.selects(entry) {
			t.Fatalf("they are %+v and %+v: %v, %v", plain, inverted, err, invertedErr)
		}
	})
}

func FuzzAnchorsKeepAllOutsideThem(f *testing.F) {
	f.Add("a\n<!-- x -->\nold\n<!-- /x -->\nb", "<!-- x -->", "<!-- /x -->")
	f.Add("---\r\nold\r\n---\r\n", "---\n", "---")
	f.Fuzz(func(t *testing.T, text, start, end string) {
		d := &draft{original: []byte(text), encoding: "utf-8"}
		if start == "" || end == "" || !utf8.ValidString(text+" "+start+" "+end) || d.decode() != nil {
			return
		}
		const replacement = "\u2603"
		if strings.Contains(text, replacement) ||
			(anchorArgs{StartMarker: start, EndMarker: end, Replacement: replacement}).applyTo(d) != nil {
			return
		}
		head, tail, found := strings.Cut(string(d.content), replacement)
		if !found || !strings.HasPrefix(text, head) || !strings.HasSuffix(text[len(head):], tail) ||
			head == "" || tail == "" {
			t.Fatalf("it became %q", d.content)
		}
	})
}
