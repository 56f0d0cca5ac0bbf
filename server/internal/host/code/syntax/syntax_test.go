package syntax

import (
	"strings"
	"testing"
)

type verdict struct {
	path, before, after string
	want                string // the start of the problem; empty for none
	doubtful            bool
}

func (v verdict) check(t *testing.T) {
	t.Helper()
	problem := Compare(v.path, v.before, v.after)
	if problem == nil != (v.want == "") ||
		problem != nil && (!strings.HasPrefix(problem.String(), v.want) || problem.Doubtful != v.doubtful) {
		t.Errorf("%s %.60q: got %+v, want %q (doubtful: %t)", v.path, v.after, problem, v.want, v.doubtful)
	}
}

func TestCompare(t *testing.T) {
	for _, v := range []verdict{
		{"a.go", "package a", "package a\nfunc F[T any]() {}\n", "", false},
		{"a.go", "package a", "package a\nvar é = (1 +)\n", "Go syntax, line 2, column 13", false},
		{"a.go", "package", "package a\nvar", "Go syntax, line 2", true},
		{"a.go", "", "pack", "Go syntax, line 1", true},
		{"a.txt", "{}", "{", "", false},
		{"a.json", "// c\n{}", "// c\n{\"a\": [1,], /* d */} // e", "", false},
		{"a.JSON", "{}", "{\n \"a\": 1\n \"b\": 2}", "JSON syntax, line 3, column 2", false},
		{"package.json", "{}", "{\"a\": 1,}", "JSON syntax, line 1, column 9: the file was strict JSON", true},
		{"a.js", "1", "#!/usr/bin/env node\nexport const a = <p>{await b?.c}</p>", "", false},
		{"a.cjs", "1", "if (done) return", "", false},
		{"a.js", "1", "let a = 1\nif (a) {", "JavaScript syntax, line 2, column 9", false},
		{
			"a.ts", "1", "export type * from 'b'\nconst a = <T>(b)\nclass C { constructor(@Inject() d: D) {} }", "",
			false,
		},
		{"a.d.ts", "1", "export const a: number", "", false},
		{"a.tsx", "1", "const a = <p>", "TypeScript syntax, line 1", false},
	} {
		v.check(t)
	}
}

// A stack overflow would end the whole server.
func TestDeepNestingIsNotParsed(t *testing.T) {
	for _, path := range []string{"a.json", "a.js", "a.ts", "a.go", "a.py"} {
		for _, unit := range []string{
			"[", "!", "a=>", "new ", "if(a)", "a:", "(a)=>", "a.", "typeof ", "do ", "a?(b,c):", "if(a);else ",
		} {
			problem := Compare(path, "", strings.Repeat(unit, maxBytes/len(unit)))
			if problem == nil || !problem.Doubtful {
				t.Errorf("%s of %q: got %v", path, unit, problem)
			}
		}
	}
}
