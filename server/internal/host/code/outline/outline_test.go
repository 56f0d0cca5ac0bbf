//go:build cgo

package outline

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"deskhand/server/fault"
)

var update = flag.Bool("update", false, "rewrite golden files")

const samples = "testdata/languages.txtar"

func readSamples(tb testing.TB) *txtar.Archive {
	tb.Helper()
	archive, err := txtar.ParseFile(samples)
	if err != nil {
		tb.Fatal(err)
	}
	return archive
}

func parse(t *testing.T, name, text string) *File {
	t.Helper()
	file, err := LanguageOf(name).Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestLanguages(t *testing.T) {
	archive := readSamples(t)
	for i := 0; i < len(archive.Files); i += 2 {
		file := parse(t, archive.Files[i].Name, string(archive.Files[i].Data))
		var got strings.Builder
		for _, s := range file.Symbols {
			fmt.Fprintf(&got, "%d,%d,%d %s %s: %s\n", s.FirstLine, s.Line, s.EndLine, s.Kind, s.Qualified, s.Signature)
		}
		got.WriteString("imports:")
		for _, imported := range file.Imports {
			fmt.Fprintf(&got, " %s%s", imported.Path, imported.Members)
		}
		got.WriteString("\ncalls:")
		for _, call := range file.Calls {
			got.WriteString(" " + call.Name)
		}
		fmt.Fprintf(&got, "\nfault: %d\n", file.FaultLine)
		want := &archive.Files[i+1]
		if *update {
			want.Data = []byte(got.String())
		} else if diff := cmp.Diff(string(want.Data), got.String()); diff != "" {
			t.Errorf("%s:\n%s", want.Name, diff)
		}
	}
	if *update {
		if err := os.WriteFile(samples, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func replaced(language *Language, text string, file *File, symbol *Symbol, code string) (string, error) {
	edit, err := language.ReplaceBody(text, file, symbol, code)
	return text[:edit.Start] + edit.New + text[edit.End:], err
}

func TestReplaceBody(t *testing.T) {
	const method = "class A:\n    @cached\n    def f(self):  # note\n        # old\n        return 1\n\n" +
		"    def g(self): pass\n"
	const goFunc = "package p\n\n// F is f.\nfunc f() int { return 1 }\n"
	for _, c := range []struct{ about, file, text, code, want string }{
		{
			"statements are indented", "a.py", method, "if x:\n    return 2",
			strings.Replace(method, "# old\n        return 1", "if x:\n            return 2", 1),
		},
		{
			"or dedented", "a.py", method, "\n            return 2\n",
			strings.Replace(method, "# old\n        return 1", "return 2", 1),
		},
		{
			"a string keeps its lines, a docstring does not", "a.py", "def f():\n  pass\n",
			"\"\"\"Doc.\n\nMore.\"\"\"\nreturn '''a\nb'''",
			"def f():\n  \"\"\"Doc.\n\n  More.\"\"\"\n  return '''a\nb'''\n",
		},
		{"a one-liner", "a.py", "def f(): return 1\n", "x = 1\nreturn x", "def f():\n    x = 1\n    return x\n"},
		{"tabs", "a.py", "def f():\n\tpass\n", "if x:\n    y()", "def f():\n\tif x:\n\t\ty()\n"},
		{
			"a definition keeps the decorator", "a.py", method, "def f(self, x):\n    return x",
			"class A:\n    @cached\n    def f(self, x):\n        return x\n\n    def g(self): pass\n",
		},
		{
			"unless it has its own", "a.py", method, "@other\ndef f(self):\n    return 3",
			"class A:\n    @other\n    def f(self):\n        return 3\n\n    def g(self): pass\n",
		},
		{
			"a nested function is a statement", "a.py", "def f():\n    pass\n", "def f():\n    pass\nreturn f",
			"def f():\n    def f():\n        pass\n    return f\n",
		},
		{
			"braces are added", "a.go", goFunc, "s := `a\n b`\nreturn len(s)",
			"package p\n\n// F is f.\nfunc f() int {\n\ts := `a\n b`\n\treturn len(s)\n}\n",
		},
		{"or kept", "a.go", goFunc, "{\n\treturn 2\n}", "package p\n\n// F is f.\nfunc f() int {\n\treturn 2\n}\n"},
		{
			"a Go definition", "a.go", goFunc, "func f(n int) int { return n }",
			"package p\n\n// F is f.\nfunc f(n int) int { return n }\n",
		},
		{"a value", "a.go", "package p\n\nconst f = 1\n", "2", "package p\n\nconst f = 2\n"},
		{"an arrow's expression", "a.ts", "export const f = () => 1;\n", "2", "export const f = () => 2;\n"},
		{
			"an arrow's block", "a.ts", "export const f = () => 1;\n", "return 2;",
			"export const f = () => {\n    return 2;\n};\n",
		},
		{
			"a call of itself is no signature", "a.ts", "class A {\n  f() {\n    g();\n  }\n}\n", "f();",
			"class A {\n  f() {\n    f();\n  }\n}\n",
		},
		{"export stays", "a.ts", "export function f() {}\n", "function f(a) {}", "export function f(a) {}\n"},
		{
			"Rust", "a.rs", "impl A {\n    #[inline]\n    fn f() -> u8 {\n        1\n    }\n}\n", "2",
			"impl A {\n    #[inline]\n    fn f() -> u8 {\n        2\n    }\n}\n",
		},
		{
			"a brace on its own line", "a.cs", "class A\n{\n  int f()\n  {\n    return 1;\n  }\n}\n", "return 2;",
			"class A\n{\n  int f()\n  {\n    return 2;\n  }\n}\n",
		},
		{
			"a broken body is mended", "a.go", "package p\n\nfunc f() {\n\tif x {\n}\n\nfunc g() {}\n", "g()",
			"package p\n\nfunc f() {\n\tg()\n}\n\nfunc g() {}\n",
		},
	} {
		file := parse(t, c.file, c.text)
		for i := range file.Symbols {
			if symbol := &file.Symbols[i]; symbol.Name == "f" {
				c.text, _ = replaced(LanguageOf(c.file), c.text, file, symbol, c.code)
			}
		}
		if c.text != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.about, c.text, c.want)
		}
	}
}

func TestBodyThatSwallowedItsNeighbourIsNotReplaced(t *testing.T) {
	const text = "int f() {\n  if (x) {\n}\n\nint g() {\n  return 1;\n}\n"
	file := parse(t, "a.c", text)
	_, err := replaced(LanguageOf("a.c"), text, file, &file.Symbols[0], "return 0;")
	if fault.CodeOf(err) != fault.InvalidArgument {
		t.Errorf("got %v for %+v", err, file.Symbols[0])
	}
}

func FuzzParse(f *testing.F) {
	archive := readSamples(f)
	for i := 0; i < len(archive.Files); i += 2 {
		f.Add(uint8(i/2), string(archive.Files[i].Data), "x")
	}
	f.Fuzz(func(t *testing.T, sample uint8, text, code string) {
		name := archive.Files[int(sample)*2%len(archive.Files)].Name
		checkSpans(t, name, text, code)
	})
}

func TestWhatWouldTakeForEverIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		"chain.ts": "x" + strings.Repeat(".a()", 20_000),
		"open.cpp": strings.Repeat("template<", 20_000),
	} {
		if _, err := LanguageOf(name).Parse(text); err == nil || fault.CodeOf(err) == fault.Timeout {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func checkSpans(t *testing.T, name, text, code string) {
	text = strings.ToValidUTF8(text, "")
	file := parse(t, name, text)
	for i, s := range file.Symbols {
		if s.Lead > s.Start || s.Start > s.NameAt || s.NameAt > s.End || s.End > len(text) || s.Body.End > s.End {
			t.Fatalf("%+v is out of order in:\n%s", s, text)
		}
		if i < 3 {
			_, _ = replaced(LanguageOf(name), text, file, &s, code) // it must not panic
		}
	}
}

func TestHalfWrittenFilesHaveSoundSpans(t *testing.T) {
	archive := readSamples(t)
	for i := 0; i < len(archive.Files); i += 2 {
		name := archive.Files[i].Name
		text := string(archive.Files[i].Data)
		for at := 0; at < len(text)-2; at += 3 {
			checkSpans(t, name, text[:at], "x")
			checkSpans(t, name, text[:at]+text[at+2:], "x")
		}
	}
}
