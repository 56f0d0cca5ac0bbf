package shells

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script stops at a syntax error, since a shell has by then run the lines before it.
func (f *forecast) script(scope *forecastScope, text string) {
	f.steps += len(text) / 100 // a loop may have it parsed again and again
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			continue // the parser ends by itself
		}
		f.statement(scope, statement)
	}
}

// statements, like statement, gives the lines that are printed, if they are known.
func (f *forecast) statements(scope *forecastScope, list []*syntax.Stmt) (output []string) {
	for _, statement := range list {
		output = append(output, f.statement(scope, statement)...)
	}
	return output
}

func (f *forecast) statement(scope *forecastScope, statement *syntax.Stmt) (output []string) {
	if statement.Background {
		scope = scope.subshell()
	}
	f.descend(func() { output = f.clause(scope, statement.Cmd) })
	return output
}

func (f *forecast) clause(scope *forecastScope, clause syntax.Command) (output []string) {
	switch clause := clause.(type) {
	case *syntax.CallExpr:
		if len(clause.Args) == 0 {
			f.assign(scope, clause.Assigns)
		}
		return f.command(scope, f.fields(scope, clause.Args))
	case *syntax.DeclClause:
		f.assign(scope, clause.Args)
	case *syntax.BinaryCmd:
		return f.pair(scope, clause)
	case *syntax.Block:
		return f.statements(scope, clause.Stmts)
	case *syntax.Subshell:
		return f.statements(scope.subshell(), clause.Stmts)
	case *syntax.IfClause:
		var branches [][]*syntax.Stmt
		for ; clause != nil; clause = clause.Else {
			f.statements(scope, clause.Cond)
			branches = append(branches, clause.Then)
		}
		f.eitherOf(scope, branches...)
	case *syntax.CaseClause:
		var branches [][]*syntax.Stmt
		for _, item := range clause.Items {
			branches = append(branches, item.Stmts)
		}
		f.eitherOf(scope, branches...)
	case *syntax.ForClause:
		f.forLoop(scope, clause)
	case *syntax.WhileClause:
		f.whileLoop(scope, clause)
	case *syntax.FuncDecl:
		if clause.Name != nil {
			f.functions[clause.Name.Value] = clause.Body
		}
	case *syntax.TimeClause:
		if clause.Stmt != nil {
			return f.statement(scope, clause.Stmt)
		}
	}
	return nil
}

func (f *forecast) pair(scope *forecastScope, pair *syntax.BinaryCmd) (output []string) {
	if pair.Op == syntax.Pipe || pair.Op == syntax.PipeAll {
		reader := scope.subshell()
		reader.input = f.statement(scope.subshell(), pair.X)
		return f.statement(reader, pair.Y)
	}
	output = f.statement(scope, pair.X)
	if pair.Op == syntax.OrStmt {
		f.eitherOf(scope, []*syntax.Stmt{pair.Y})
		return output
	}
	return append(output, f.statement(scope, pair.Y)...)
}

// eitherOf follows branches that may or may not run. What one of them changes is not known afterwards.
func (f *forecast) eitherOf(scope *forecastScope, branches ...[]*syntax.Stmt) {
	before := scope.subshell()
	for _, branch := range branches {
		after := before.subshell()
		f.statements(after, branch)
		if after.dir != before.dir {
			scope.dir = unforeseen
		}
		for name, value := range after.variables {
			if value != before.variables[name] {
				scope.variables[name] = unforeseen
			}
		}
	}
}

func (f *forecast) forLoop(scope *forecastScope, loop *syntax.ForClause) {
	list, isList := loop.Loop.(*syntax.WordIter)
	if !isList {
		f.eitherOf(scope, loop.Do)
		return
	}
	f.repeat(scope, list.Name.Value, f.fields(scope, list.Items), loop.Do)
}

// whileLoop knows the turns of `… | while read name`. Of any other loop it follows one.
func (f *forecast) whileLoop(scope *forecastScope, loop *syntax.WhileClause) {
	f.statements(scope, loop.Cond)
	if len(loop.Cond) == 1 && len(scope.input) > 0 {
		call, isCall := loop.Cond[0].Cmd.(*syntax.CallExpr)
		if isCall && len(call.Args) > 1 && call.Args[0].Lit() == "read" {
			f.repeat(scope, call.Args[len(call.Args)-1].Lit(), scope.input, loop.Do)
			return
		}
	}
	f.eitherOf(scope, loop.Do)
}

func (f *forecast) repeat(scope *forecastScope, variable string, values []string, body []*syntax.Stmt) {
	for _, value := range values {
		f.descend(func() {
			scope.variables[variable] = value
			f.statements(scope, body)
		})
	}
}
