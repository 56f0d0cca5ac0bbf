package patch

import (
	"fmt"
	"strings"
	"testing"

	"deskhand/server/fault"
)

const header = "--- a/f\n+++ b/f\n"

func TestApply(t *testing.T) {
	for _, c := range []struct{ name, file, patch, want string }{
		{"wrong numbers", "a\nb\nc\n", header + "@@ -40,9 +40,1 @@\n a\n-b\n+B\n c\n", "a\nB\nc\n"},
		{"counts too low", "a\nb\n\nc\n", header + "@@ -1,1 +1,1 @@\n-a\n+A\n b\n\n-c\n+C\n", "A\nb\n\nC\n"},
		{"no numbers", "a\nb\n", header + "@@ ... @@\n-b\n+B", "a\nB\n"},
		{"fence and prose", "a\n", "Here:\n```diff\n" + header + "@@\n-a\n+A\n```\n- changed a\n", "A\n"},
		{"fence as context", "```\na\n", "```diff\n" + header + "@@\n```\n-a\n+A\n```\n", "```\nA\n"},
		{"lost space", "a\nb\nc\n", header + "@@\n-a\nb\n-c\n+C\n", "b\nC\n"},
		{"CRLF target", "a\r\nb\r\n", header + "@@\n a\n+x\n b\n", "a\r\nx\r\nb\r\n"},
		{"CRLF patch", "a\nb\n", strings.ReplaceAll(header+"@@\n a\n+x\n b\n", "\n", "\r\n"), "a\nx\nb\n"},
		{"BOM", "\uFEFFa\n", header + "@@\n-a\n+b\n", "\uFEFFb\n"},
		{"trailing spaces", "a  \nb\n", header + "@@\n a\n-b\n+B\n", "a  \nB\n"},
		{"no final newline stays", "a\nb", header + "@@\n-b\n+B\n", "a\nB"},
		{"added after an open line", "a", header + "@@\n a\n+b\n", "a\nb"},
		{"final newline added", "b\nb", header + "@@\n-b\n\\ No newline at end of file\n+b\n", "b\nb\n"},
		{"final newline removed", "a\n", header + "@@\n-a\n+a\n\\ No newline at end of file\n", "a"},
		{"out of order", "a\nb\nc\n", header + "@@\n-c\n+C\n@@\n-a\n+A\n", "A\nb\nC\n"},
		{"shared context", "a\nb\nc\n", header + "@@\n-a\n+A\n b\n@@\n b\n-c\n+C\n", "A\nb\nC\n"},
		{"looks like a header", "-- a\nb\n", header + "@@ -1 +1 @@\n--- a\n+++ b\n@@ -2 +2 @@\n-b\n+B\n", "++ b\nB\n"},
		{
			"format-patch", "a\n",
			"Subject: x\n---\n f | 2 +-\n\ndiff --git a/f b/f\n" + header + "@@ -1 +1 @@\n-a\n+A\n-- \n2.39.5\n\n",
			"A\n",
		},
		{
			"envelope", "f():\n x\ng():\n x\n",
			"*** Begin Patch\n*** Update File: f\n@@ g():\n- x\n+ y\n*** End Patch\n", "f():\n x\ng():\n y\n",
		},
		{"envelope at the end", "x\nx\n", "*** Update File: f\n-x\n+y\n*** End of File\n", "x\ny\n"},
		{"envelope appends", "x\n", "*** Update File: f\n@@\n+y\n", "x\ny\n"},
		{
			"twice", "x\nx\n", header + "@@ -1 +1 @@\n-x\n+y\n",
			"ambiguous: hunk 1 of f (line 3 of the patch) matches at lines 1 and 2",
		},
		{
			"no context", "a\nb\n", header + "@@ -1,0 +2 @@\n+y\n",
			"ambiguous: hunk 1 of f (line 3 of the patch) has no context to place it by",
		},
		{
			"part of a line", "ab\n", header + "@@\n-b\n+y\n",
			"no_match: hunk 1 of f (line 3 of the patch) does not match the file",
		},
		{"overlap", "a\n", header + "@@\n-a\n+b\n@@\n-a\n+c\n", "conflict: two hunks change line 1 of f"},
	} {
		files, err := Parse(c.patch)
		if err != nil || len(files) != 1 {
			t.Errorf("%s: parsed %d files, %v", c.name, len(files), err)
			continue
		}
		patched, err := files[0].Apply([]byte(c.file), false)
		if err != nil {
			patched = fmt.Appendf(nil, "%s: %v", fault.CodeOf(err), err)
		}
		if string(patched) != c.want {
			t.Errorf("%s: got %q, want %q", c.name, patched, c.want)
		}
	}
}

func TestPaths(t *testing.T) {
	const hunk = "\n@@\n-a\n+b\n"
	for text, want := range map[string]string{
		"--- src/x\n+++ src/x" + hunk:                                             "src/x>src/x",
		"--- a/x y\t\n+++ b/x y\t" + hunk:                                         "x y>x y",
		"--- /dev/null\n+++ b/x" + hunk:                                           ">x",
		"--- a/x\n+++ /dev/null" + hunk:                                           "x>",
		"--- a/x\n+++ b/y" + hunk:                                                 "x>y",
		"--- x.orig\n+++ x" + hunk:                                                "x>x",
		"diff -ru old/x new/x\n--- old/x\n+++ new/x" + hunk:                       "x>x",
		"--- o/x\t1970-01-01 00:00:00.000000000 +0000\n+++ n/x" + hunk:            ">x",
		`--- "a/\303\251"` + "\n" + `+++ "b/\303\251"` + hunk:                     "é>é",
		"diff --git b/x b/x\nnew file mode 100644\n--- /dev/null\n+++ b/x" + hunk: ">b/x",
		"diff --git a/x y b/x y\nnew file mode 100644\nindex 0000000..e69de29\n":  ">x y",
		"diff --git a/a/x b/z z\nrename from a/x\nrename to z z\n":                "a/x>z z",
		"*** Update File: x\n*** Move to: y\n*** Delete File: z\n":                "x>y z>",
		header + "@@ -1,2 +1,2 @@\n-a\n+b\n--- a/g\n+++ b/g" + hunk:               "f>f g>g",
		"hello":                                "the patch names no file",
		"@@ -1 +1 @@\n-a\n":                    "line 1 of the patch: this hunk follows no file header",
		"*** Add File: x\nno plus\n":           "line 2 of the patch: the lines of the new file x do not start with +",
		"diff --git a/x b/x\nGIT binary patch": "line 2 of the patch: a change to a binary file cannot be applied",
	} {
		files, err := Parse(text)
		var got []string
		for _, file := range files {
			got = append(got, file.OldPath+">"+file.NewPath)
		}
		if err != nil {
			got = []string{err.Error()}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// Any patch is applied or refused with a code.
func FuzzPatch(f *testing.F) {
	f.Add("diff --git a/f b/f\nindex 7898192..6178079 100644\n"+header+
		"@@ -1 +1 @@\n-a\n+b\n\\ No newline\n", "a\n", false)
	f.Add("```\n*** Begin Patch\n*** Update File: f\n*** Move to: g\n@@ a\n b\n+c\n*** End of File\n"+
		"*** Add File: h\n+x\n```", "a\r\nb", true)
	f.Fuzz(func(t *testing.T, text, content string, trusted bool) {
		files, err := Parse(text)
		for _, file := range files {
			if file.OldPath == "" {
				_, err = file.Create()
			} else {
				_, err = file.Apply([]byte(strings.Map(func(r rune) rune { return max(r, '\t') }, content)), trusted)
			}
		}
		if err != nil && fault.CodeOf(err) == "" && err.Error() != "not text" {
			t.Fatalf("%v has no code", err)
		}
	})
}
