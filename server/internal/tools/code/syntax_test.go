//go:build cgo

package code_test

import (
	"context"
	"os"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
	"deskhand/server/testenv/toolbox"
)

func TestScripts(t *testing.T) { servertest.RunScripts(t, "testdata") }

func TestContextInEachSampleProject(t *testing.T) {
	for project, c := range map[string]struct {
		file, name string
		want       []string
	}{
		"go": {
			"price", "Total",
			[]string{
				"// Total is the sum", "cart/cart.go:7 in Cart.Due: ", "price/price.go:13: func withTax(net int) int",
				"price/price_test.go:6 in TestEmpty",
			},
		},
		"python": {
			".", "price.total",
			[]string{
				"src/shop/cart.py:9 in Cart.due: ", "src/shop/price.py:6: def with_tax",
				"tests/test_price.py:5 in test_empty",
			},
		},
		"typescript": {
			".", "due",
			[]string{
				`import { total } from "@shop/core";`, "packages/core/src/price.ts:2: export function total",
				"tests:\npackages/web/test/cart.test.ts:5 in due",
			},
		},
		"rust": {
			".", "total",
			[]string{
				"callers: none", "src/price.rs:5: fn with_tax", "src/price.rs:13 in tests.empty",
				"tests/cart.rs:5 in due",
			},
		},
	} {
		f := servertest.Start(t, servertest.Options{Mode: control.ModeReadonly, Profile: "core"})
		toolbox.Project(t, project, f.Workspace)
		reply := f.OK("code_context", args{"path": c.file, "symbol": c.name})
		has(t, reply.Head+reply.Text, append(c.want, `"matched_by":"name"`)...)
		lacks(t, reply.Text, "stock") // it has a total of its own
	}
}

func TestEditsFromOutsideAreSeen(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	find := func(name string) string { return f.OK("find_symbol", args{"path": ".", "name": name}).Text }
	path := f.Write("a.py", "def aaa(): pass\n")
	before, err := os.Stat(path)
	testenv.Must(t, err)
	has(t, find("aaa"), "a.py:1")
	f.Write("a.py", "def bbb(): pass\n") // with the same size and date
	testenv.Must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	if os.PathSeparator == '\\' { // Windows lists no time of change
		f.Write("a.py", "def bbb(): pass\n\n")
	}
	has(t, find("bbb"), "a.py:1")
	lacks(t, find("aaa"), "a.py")
	testenv.Must(t, os.Remove(path))
	lacks(t, find("bbb"), "a.py")
}

func TestWithheldFilesShowNowhere(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	f.Write("open.py", "from vault import helper\n\ndef f():\n    helper()\n")
	hidden := f.Write("vault.py", "from open import f\n\ndef helper(password='hunter2'):\n    f()\n")
	has(t, f.OK("code_context", args{"path": "open.py", "symbol": "f"}).Text, "hunter2") // and now it is in the cache
	testenv.Must(t, f.Operator.AddDenyRule(context.Background(), control.DenyRule{Pattern: hidden}))
	for tool, arguments := range map[string]args{
		"code_context": {"path": "open.py", "symbol": "f"}, "find_symbol": {"path": ".", "name": "helper"},
		"dependency_graph": {"path": "."}, "find_imports": {"path": "open.py"}, "project_summary": {"path": "."},
	} {
		reply := f.OK(tool, arguments)
		lacks(t, reply.Head+reply.Text, "hunter2", "vault.py")
	}
	f.Fails(fault.Denied, "document_symbols", args{"path": hidden})
}
