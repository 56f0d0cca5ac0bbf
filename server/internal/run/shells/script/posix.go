package script

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// posixReader flattens a syntax tree into steps.
type posixReader struct {
	text  string
	steps Script
	// joint is that of the step whose words are being read.
	joint Joint
}

func parsePOSIX(language Language, text string) Script {
	// The parser and the shells disagree about carriage returns and continued lines.
	isContinued := strings.Contains(text, "\\\n") || strings.HasSuffix(text, `\`)
	if isContinued || hasControls(text) {
		return nil
	}
	variant := syntax.LangBash
	if language == Sh {
		variant = syntax.LangPOSIX
	}
	parser := syntax.NewParser(syntax.Variant(variant), syntax.KeepComments(true))
	file, err := parser.Parse(strings.NewReader(text), "")
	if err != nil || !commentsStandApart(file, text) {
		return nil
	}
	reader := posixReader{text: text}
	if !reader.list(file.Stmts, Then, false) {
		return nil
	}
	return reader.steps
}

func hasControls(text string) bool {
	isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	return !utf8.ValidString(text) || strings.ContainsFunc(text, isControl)
}

// commentsStandApart guards against a # that only the parser takes for a comment.
func commentsStandApart(file *syntax.File, text string) bool {
	apart := true
	syntax.Walk(file, func(node syntax.Node) bool {
		if comment, ok := node.(*syntax.Comment); ok {
			at := comment.Hash.Offset()
			apart = apart && (at == 0 || strings.ContainsRune(" \t\n", rune(text[at-1])))
		}
		return apart
	})
	return apart
}

func (r *posixReader) list(statements []*syntax.Stmt, joint Joint, grouped bool) bool {
	for _, statement := range statements {
		if !r.statement(statement, joint, grouped) {
			return false
		}
		joint = Then
	}
	return true
}

var posixJoints = map[syntax.BinCmdOperator]Joint{
	syntax.AndStmt: And, syntax.OrStmt: Or, syntax.Pipe: Pipe, syntax.PipeAll: Pipe,
}

func (r *posixReader) statement(statement *syntax.Stmt, joint Joint, grouped bool) bool {
	if statement.Background || statement.Coprocess || statement.Negated {
		return false
	}
	step := Step{Joint: joint, Grouped: grouped}
	r.joint = joint
	for _, redirect := range statement.Redirs {
		if !r.redirect(redirect, &step) {
			return false
		}
	}
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		return r.call(step, call.Assigns, call.Args)
	}
	if step.Input != nil {
		return false
	}
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		return r.statement(command.X, joint, grouped) && r.statement(command.Y, posixJoints[command.Op], grouped)
	case *syntax.Subshell:
		isWhole := statement.Pos().Offset() == 0 && int(command.End().Offset()) == len(r.text)
		return r.list(command.Stmts, joint, !isWhole)
	case *syntax.Block:
		return r.list(command.Stmts, joint, true)
	case *syntax.DeclClause:
		return command.Variant.Value == "export" && len(command.Args) > 0 && r.call(step, command.Args, nil)
	}
	return false
}

// redirect accepts 2>&1, output to /dev/null, and input from one file.
func (r *posixReader) redirect(redirect *syntax.Redirect, step *Step) bool {
	isOutput := func(stream string) bool { return stream == "1" || stream == "2" }
	if redirect.N != nil && !isOutput(redirect.N.Value) {
		return false
	}
	switch redirect.Op {
	case syntax.DplOut:
		return isOutput(redirect.Word.Lit())
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll:
		return redirect.Word.Lit() == "/dev/null"
	case syntax.RdrIn:
		word, ok := r.word(redirect.Word)
		isFirst := step.Input == nil
		step.Input = &word
		return ok && isFirst && redirect.N == nil && !word.Wild && !word.Varies
	}
	return false
}

func (r *posixReader) call(step Step, assignments []*syntax.Assign, arguments []*syntax.Word) bool {
	for _, assignment := range assignments {
		if assignment.Name == nil || assignment.Value == nil || assignment.Append || assignment.Index != nil {
			return false
		}
		value, ok := r.word(assignment.Value)
		if !ok || value.Varies {
			return false
		}
		step.Variables = append(step.Variables, assignment.Name.Value+"="+value.Text)
	}
	for _, argument := range arguments {
		word, ok := r.word(argument)
		if !ok {
			return false
		}
		step.Words = append(step.Words, word)
	}
	r.steps = append(r.steps, step)
	return true
}
