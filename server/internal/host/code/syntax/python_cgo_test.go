//go:build cgo

package syntax

import "testing"

func TestPython(t *testing.T) {
	for _, v := range []verdict{
		{after: "def f(a, /):\n    match a:\n        case 1: pass\n  # odd\n    b = 1; c = 2\n    return f'{a!r}'\n"},
		{after: "def f(): pass  # a comment\n"},
		{after: "def f():\n    # nothing\na = 1\n", want: "Python syntax, line "},
		{after: "def f(:\n    pass\n", want: "Python syntax, line 1"},
		{after: "def f():\nreturn 1\n", want: "Python syntax, line 1, column 9: expected an indented block"},
		{after: "def f():\n    a = 1\n      b = 2\n", want: "Python syntax, line 3, column 7: the indentation"},
		{after: "a = 1\n  b = 2\n", want: "Python syntax, line 2, column 3: the indentation"},
		{after: "def f[T = int](a): pass\n", want: "Python syntax, line 1", doubtful: true},
		{after: "a = t'{b}'\n", want: "Python syntax, line 1", doubtful: true},
	} {
		v.path, v.before = "a.py", "pass\n"
		v.check(t)
	}
}
