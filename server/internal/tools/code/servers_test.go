package code_test

import (
	"context"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
	"deskhand/server/testenv/toolbox"
)

type args = servertest.Args

var has = testenv.WantIn

var lacks = testenv.WantNotIn

// patiently repeats a call while a server is still loading on a busy machine.
func patiently(f *servertest.Fixture, tool string, arguments args) servertest.Reply {
	for range 3 {
		if reply := f.Call(tool, arguments); reply.Code() != fault.Timeout {
			return reply
		}
	}
	return f.OK(tool, arguments)
}

type realServer struct {
	project, program  string
	name, newName     string
	price, cart, test string // files
	// use is where the cart calls it, after an emoji.
	use string
	// broken is a file that lacks an import, at a line where an action of this title mends it.
	brokenFile, broken, problem, action string
	brokenLine                          int
}

var realServers = []realServer{
	{
		"go", "gopls", "Total", "Gross", "price/price.go", "cart/cart.go", "price/price_test.go", "cart/cart.go:7:57",
		"cart/more.go", "package cart\n\nvar _, _ = \"😀\", price.Gross(nil)\n",
		"cart/more.go:3:17: error: undefined: price", "Add import", 3,
	},
	{
		"python", "pyright-langserver", "total", "gross", "src/shop/price.py", "src/shop/cart.py",
		"tests/test_price.py",
		"src/shop/cart.py:9:23",
		"src/shop/more.py", "\n\nx = \"😀\", gross([])\n", `src/shop/more.py:3:10: error: "gross" is not defined`, "", 3,
	},
	{
		"typescript", "typescript-language-server", "total", "gross", "packages/core/src/price.ts",
		"packages/web/src/cart.ts", "packages/core/src/price.test.ts", "packages/web/src/cart.ts:4:18",
		"packages/web/src/more.ts", "\n\nexport const x = [\"😀\", gross([])];\n",
		"packages/web/src/more.ts:3:24: error: Cannot find name 'gross'", "Add import from \"@shop/core\"", 3,
	},
}

func TestRealServers(t *testing.T) {
	for _, c := range realServers {
		t.Run(c.program, func(t *testing.T) {
			toolbox.Need(t, c.program)
			f := servertest.Start(t, servertest.Options{})
			c.writeProject(t, f)
			f.Fails(fault.ApprovalPending, "symbol_references", args{"path": c.price, "symbol": c.name})
			has(t, f.Answer(control.AllowOnce).Summary, "Start the language server "+c.program)
			c.navigate(t, f)
			c.withTestDenied(t, f, func(rename args) servertest.Reply { return f.Fails(fault.Denied, "rename_symbol", rename) })
			c.rename(t, f)
			c.mend(t, f)
		})
	}
}

func (c realServer) writeProject(t *testing.T, f *servertest.Fixture) {
	toolbox.Project(t, c.project, f.Workspace)
	f.Write(c.cart, "\uFEFF"+strings.ReplaceAll(f.Read(c.cart), "\n", "\r\n"))
}

func (c realServer) navigate(t *testing.T, f *servertest.Fixture) {
	defined := args{"path": c.price, "symbol": c.name}
	references := patiently(f, "symbol_references", defined)
	has(t, references.Head+references.Text, c.use+": ", c.test, c.price)
	lacks(t, references.Text, "stock")

	has(t, f.OK("symbol_definition", args{"path": c.cart, "symbol": c.name}).Text, c.price+":")
	at := strings.Split(c.use, ":")
	has(t, f.OK("symbol_hover", args{"path": c.cart, "line": at[1], "column": at[2]}).Text, "sum of the prices")
	has(t, strings.ToLower(f.OK("call_hierarchy", defined).Text), "due "+c.use, "callee with")
	has(t, f.OK("language_diagnostics", args{"path": c.cart}).Head, "0 problems")
}

// withTestDenied tries a rename that is to change nothing, while the client may not read one of the files.
func (c realServer) withTestDenied(t *testing.T, f *servertest.Fixture, try func(rename args) servertest.Reply) {
	cart := f.Read(c.cart)
	hidden := control.DenyRule{Pattern: f.Path(c.test)}
	testenv.Must(t, f.Operator.AddDenyRule(context.Background(), hidden))
	references := patiently(f, "symbol_references", args{"path": c.price, "symbol": c.name})
	has(t, references.Head, "that you may not read")
	renamed := try(args{"path": c.price, "symbol": c.name, "new_name": c.newName})
	lacks(t, references.Head+references.Text+renamed.Head+renamed.Text, c.test)
	testenv.Must(t, f.Operator.RemoveDenyRule(context.Background(), hidden.Pattern))
	if f.Read(c.cart) != cart {
		t.Fatal("the rename changed a file")
	}
}

func (c realServer) rename(t *testing.T, f *servertest.Fixture) {
	cart := f.Read(c.cart)
	rename := args{"path": c.price, "symbol": c.name, "new_name": c.newName}

	f.Fails(fault.NotFound, "rename_symbol", args{"path": c.cart, "symbol": "Other." + c.name, "new_name": c.newName})
	f.Fails(fault.InvalidArgument, "rename_symbol", args{"path": c.price, "symbol": c.name, "new_name": "return"})

	if odd := map[string]string{"python": "#\r#\n", "typescript": "//\u2028\n"}[c.project]; odd != "" {
		f.Write(c.cart, odd+strings.TrimPrefix(cart, "\uFEFF"))
		has(t, f.Fails(fault.Conflict, "rename_symbol", rename).Head, "line 1 of", "lone carriage return")
		f.Write(c.cart, cart)
	}

	renamed := f.OK("rename_symbol", rename)
	if got, want := f.Read(c.cart), strings.ReplaceAll(cart, c.name, c.newName); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	has(t, f.Read(c.test), c.newName)
	lacks(t, renamed.Text, "stock")
	f.OK("undo_operation", args{"operation_id": renamed.Field("operation_id")})
	if f.Read(c.cart) != cart {
		t.Error("undo left the rename")
	}

	// The server has seen the undo, and renames from a use as well.
	_, err := f.Operator.SetMode(context.Background(), control.ModeAsk)
	testenv.Must(t, err)
	rename["path"] = c.cart
	f.Fails(fault.ApprovalPending, "rename_symbol", rename)
	has(t, f.Answer(control.AllowOnce).Preview.Diff, "price", "cart", c.newName)
	f.OK("rename_symbol", rename)
	has(t, f.Read(c.price), c.newName+"(")
	_, err = f.Operator.SetMode(context.Background(), control.ModeAuto)
	testenv.Must(t, err)
}

func (c realServer) mend(t *testing.T, f *servertest.Fixture) {
	f.Write(c.brokenFile, c.broken)
	has(t, f.OK("language_diagnostics", args{"path": c.brokenFile}).Text, c.problem)
	action := args{"path": c.brokenFile, "line": c.brokenLine}
	has(t, f.OK("apply_code_action", action).Text, c.action)
	if f.Read(c.brokenFile) != c.broken {
		t.Error("listing the actions changed the file")
	}
	action["title"] = "no such"
	f.Fails(fault.NoMatch, "apply_code_action", action)
	action["title"] = c.action
	if c.action == "" { // pyright has no fixes
		return
	}
	has(t, f.OK("apply_code_action", action).Text, "+import")
	has(t, f.OK("language_diagnostics", args{"path": c.brokenFile}).Head, "0 problems")

	extract := args{"path": c.price, "line": 6, "end_line": 9, "title": "Extract function"}
	if c.project == "typescript" {
		extract = args{"path": c.price, "line": 3, "title": "function in module scope"}
	}
	has(t, f.OK("apply_code_action", extract).Text, "newFunction")
	has(t, f.Read(c.price), "newFunction")
}
