package jsvm

import (
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"
	"github.com/evanw/esbuild/pkg/api"

	"deskhand/server/fault"
)

// sourceName is the script's name in stack traces.
const sourceName = "script"

// withoutSourceFiles keeps goja from reading the file that a comment names as a source map.
var withoutSourceFiles = parser.WithSourceMapLoader(func(string) ([]byte, error) { return nil, nil })

// compile makes the script the body of a function, so that it may return and await.
func compile(script Script) (*goja.Program, *End) {
	// The function is async only if it must be: there, a thrown string comes without its line.
	head := "(() => {"
	if strings.Contains(script.Code, "await") {
		head = "(async () => {"
	}
	options := api.TransformOptions{
		Loader:         api.LoaderJS,
		Sourcefile:     sourceName,
		Sourcemap:      api.SourceMapInline,
		SourcesContent: api.SourcesContentExclude,
		Target:         api.ES2021,
		Supported:      map[string]bool{"async-generator": false, "for-await": false},
	}
	if script.TypeScript {
		options.Loader = api.LoaderTS
	}
	built := api.Transform(head+script.Code+"\n})()", options)
	if len(built.Errors) > 0 {
		return nil, syntaxError(script, built.Errors[0])
	}
	tree, err := goja.Parse(sourceName, string(built.Code), withoutSourceFiles)
	var program *goja.Program
	if err == nil {
		returnLastExpression(tree)
		program, err = goja.CompileAST(tree, false)
	}
	if err != nil {
		return nil, &End{Error: fault.Errorf(fault.InvalidArgument, "%.500s", err.Error())}
	}
	return program, nil
}

func syntaxError(script Script, problem api.Message) *End {
	end := &End{Error: fault.Errorf(fault.InvalidArgument, "SyntaxError: %.500s", problem.Text)}
	if problem.Location != nil {
		end.Line = problem.Location.Line
	}
	last := strings.Count(script.Code, "\n") + 1
	aboutModules := strings.Contains(problem.Text, `"import"`) || strings.Contains(problem.Text, `"export"`)
	switch {
	case end.Line > last:
		end.Line = last
		end.Error.Message = "SyntaxError: the script ends before all that it opens is closed"
	case aboutModules, strings.Contains(script.Code, "import "):
		end.Error.Hint = "A script has no modules. It has call_tool, input and console.log."
	case !script.TypeScript:
		end.Error.Hint = "If it is TypeScript, set language to typescript."
	}
	return end
}

// returnLastExpression gives a script without a return the value of its last statement.
func returnLastExpression(tree *ast.Program) {
	call, _ := lastExpression(tree.Body).(*ast.CallExpression)
	if call == nil {
		return
	}
	function, _ := call.Callee.(*ast.ArrowFunctionLiteral)
	if function == nil {
		return
	}
	if body, _ := function.Body.(*ast.BlockStatement); body != nil {
		if value := lastExpression(body.List); value != nil {
			body.List[len(body.List)-1] = &ast.ReturnStatement{Return: value.Idx0(), Argument: value}
		}
	}
}

func lastExpression(statements []ast.Statement) ast.Expression {
	if len(statements) > 0 {
		if last, ok := statements[len(statements)-1].(*ast.ExpressionStatement); ok {
			return last.Expression
		}
	}
	return nil
}
