package jsvm

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/fault"
)

// play runs a script whose calls give back their name and arguments.
func play(script Script) (end End, printed string) {
	var last Call
	end = run(script, func(message Message) {
		if message.Log != nil {
			printed += *message.Log + "\n"
		} else {
			last = *message.Call
		}
	}, func() []byte {
		reply, _ := json.Marshal(map[string]Call{"data": last})
		return reply
	})
	return end, printed
}

func TestResults(t *testing.T) {
	for code, want := range map[string]string{
		`return 1 + input.n`:                         `3`,
		`const a = 2; ({a})`:                         `{"a":2}`,
		`call_tool("t", {toJSON() {}}).data.args`:    `{}`,
		`let a = 1`:                                  ``,
		`"é😀" // a comment at the end`:               `"é😀"`,
		`call_tool("t", {a: [1]}).data`:              `{"name":"t","args":{"a":[1]}}`,
		`return (await call_tool("t")).data.args`:    `{}`,
		`call_tool("t").then(r => r.data.name)`:      `"t"`,
		`async function main() { return 7 }; main()`: `7`,
		`(await Promise.all(["a", "b"].map(n => call_tool(n)))).map(r => r.data.name)`:     `["a","b"]`,
		`async function* g() { yield 1 }; let s = 0; for await (const n of g()) s += n; s`: `1`,
		`class A { #x = 4; static y = 1; get x() { return this.#x } }; new A()?.x ?? 0`:    `4`,
		`[new Map([["k", 1n]]), new Set([1]), new Error("e")]`:                             `[{"k":"1"},[1],"Error: e"]`,
		`try { await Promise.reject(1) } catch { return "handled" }`:                       `"handled"`,
		`[typeof require, typeof process, typeof fetch, typeof setTimeout].join().length`:  `39`,
	} {
		end, _ := play(Script{Code: code, Input: json.RawMessage(`{"n":2}`)})
		if end.Error != nil || string(end.Result) != want {
			t.Errorf("%s gave %s, %v", code, end.Result, end.Error)
		}
	}
	_, printed := play(Script{Code: `console.log("a", 1, {b: null}, undefined); console.error(new Error("x"))`})
	if printed != "a 1 {\"b\":null} undefined\nError: x\n" {
		t.Errorf("it printed %q", printed)
	}
}

func TestFailuresNameTheirLine(t *testing.T) {
	const types = "interface A {\n  x: number\n}\nenum E { One }\ntype B = A[]\n"
	for _, c := range []struct {
		code       string
		typescript bool
		line       int
		says       string
	}{
		{code: "null.x", line: 1, says: "TypeError"},
		{code: "\n\n// note\nlet a = 1; let b = 2\nnothing()", line: 5, says: "nothing is not defined"},
		{code: "function f() {\n  throw new Error('inner')\n}\nf()", line: 2, says: "Error: inner"},
		{code: "await call_tool('t')\r\n\r\nthrow new RangeError('late')", line: 3, says: "late"},
		{code: "1\nthrow 'words'", line: 2, says: "words"},
		{code: "1\nthrow {code: 5}", line: 2, says: `{"code":5}`},
		{code: "async function f() {\n  throw new Error('lost')\n}\nf(); 1", line: 2, says: "lost"},
		{code: "1\ncall_tool(5)", line: 2, says: "call_tool takes"},
		{code: "1\nJSON.parse('{')", line: 2, says: "SyntaxError"},
		{code: "1\nlet = = 2", line: 2, says: "SyntaxError"},
		{code: "if (1) {\n  2", line: 2, says: "ends before"},
		{code: "1\nfunction f() { f() }\nf()", line: 2, says: "nested more than"},
		{code: "1\nfor (;;) try { console.log('x'.repeat(1e5)) } catch {}", line: 2, says: "printed and returned more"},
		{code: "1\ncall_tool('t', {a: 'x'.repeat(5e6)}); 1", line: 2, says: "over the limit"},
		{code: types + "const b: B = []\nb[0].x", typescript: true, line: 7, says: "TypeError"},
		{code: types + "await call_tool('t')\nthrow new Error(E[0] as string)", typescript: true, line: 7, says: "One"},
		{code: types + "let x: = 1", typescript: true, line: 6, says: "SyntaxError"},
		{code: "'x'.repeat(2e6)", says: "printed and returned more"},
		{code: "await new Promise(() => {})", says: "nothing will settle"},
		{code: "const a = {}; a.a = a; a", says: "circular"},
		{code: "throw {toString() { throw 1 }}", says: "cannot be shown"},
	} {
		end, _ := play(Script{Code: c.code, TypeScript: c.typescript})
		if end.Error == nil || end.Line != c.line || !strings.Contains(end.Error.Message, c.says) {
			t.Errorf("%q failed at line %d with %v", c.code, end.Line, end.Error)
		}
	}
}

func TestASourceMapCommentReadsNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "private")
	if err := os.WriteFile(path, []byte("not a source map"), 0o600); err != nil {
		t.Fatal(err)
	}
	input, _ := json.Marshal(map[string]string{"code": "1\n//# sourceMappingURL=" + filepath.ToSlash(path)})
	if end, _ := play(Script{Code: "eval(input.code)", Input: input}); string(end.Result) != "1" {
		t.Errorf("got %s, %v", end.Result, end.Error)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add("return await call_tool('t')", false)
	f.Add("}); (() => { enum E {}", true)
	f.Fuzz(func(t *testing.T, code string, typescript bool) {
		program, failure := compile(Script{Code: code, TypeScript: typescript})
		if program == nil && failure.Error.Code != fault.InvalidArgument {
			t.Errorf("got %v", failure.Error)
		}
	})
}
