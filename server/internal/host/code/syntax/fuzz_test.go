package syntax

import (
	"strings"
	"testing"
)

func FuzzProblemLiesInTheFile(f *testing.F) {
	paths := []string{"a.json", "a.go", "a.py", "a.js", "a.ts", "a.tsx"}
	for i, seed := range []string{
		"{\"é\": 1,} // c", "package a\n//line b.go:99\nfunc (", "def a(:\r\n\tx", "let `a${", "a<b>(", "<a>\u2028</b>",
	} {
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		text = strings.ToValidUTF8(text, "?")
		problem := Compare(paths[int(kind)%len(paths)], "{}", text)
		if problem == nil {
			return
		}
		if problem.Line < 1 || problem.Line > strings.Count(text, "\n")+1 || problem.Column < 1 ||
			problem.Message == "" || len(problem.String()) > 2000 {
			t.Fatalf("the problem is %+v", *problem)
		}
	})
}
