package code

import (
	"context"
	"fmt"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/outline"
	"deskhand/server/internal/host/code/syntax"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/text/textfile"
)

type replaceArgs struct {
	DefinitionRef
	NewBody           string `json:"new_body" desc:"The statements or members, at any indentation; or a whole definition of the same name, to change the signature too."`
	ExpectedSHA256    string `json:"expected_sha256,omitempty" desc:"Fail unless the file still has this hash."`
	AllowSyntaxErrors bool   `json:"allow_syntax_errors,omitempty" desc:"Write even if the file would stop parsing."`
}

type replaced struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

func (ts toolset) replaceSymbolBody() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "replace_symbol_body",
		Risk: control.Write,
		Description: "Replaces the body of a function, method or class, found by its name, and indents the new one " +
			"to fit. Its signature, decorators and the comment above it stay. Choose it over replace_exact to " +
			"rewrite a whole function without quoting the old one.",
		Keywords: "edit rewrite implementation change definition",
		Uses: "rewrite, reimplement, swap out the whole implementation, body, logic or inside of a function, " +
			"method or class, keep its signature",
	}, func(ctx context.Context, call tool.Call, args replaceArgs) (*tool.Plan, error) {
		path, err := call.Path(args.Path, tool.Edit)
		if err != nil {
			return nil, err
		}
		c, err := ts.choose(ctx, call, path, args.Symbol, args.Line)
		if err != nil {
			return nil, err
		}
		if err := fschange.RequireHash(c.Path, c.State, args.ExpectedSHA256); err != nil {
			return nil, err
		}
		symbol, err := c.implementation(call)
		if err != nil {
			return nil, err
		}
		return args.plan(c, symbol)
	})
}

// implementation picks, among overloads, the only one with a body.
func (c *chosen) implementation(call tool.Call) (*outline.Symbol, error) {
	symbols := prefer(c.symbols, func(s *outline.Symbol) bool {
		return s.Body.End > 0 && outline.FirstOccurrence(c.Text[s.Lead:s.Start], "overload") < 0
	})
	if len(symbols) == 1 {
		return symbols[0], nil
	}
	var lines []string
	for _, symbol := range symbols {
		lines = append(lines, describe(call, c.Path, symbol))
	}
	return nil, ambiguous(symbols[0].Qualified, lines)
}

func (args replaceArgs) plan(c *chosen, symbol *outline.Symbol) (*tool.Plan, error) {
	edit, err := c.Language.ReplaceBody(c.Text, c.parsed, symbol, c.Normalize(args.NewBody))
	if err != nil {
		return nil, err
	}
	after := c.Text[:edit.Start] + edit.New + c.Text[edit.End:]
	content, err := c.Apply([]textfile.Edit{edit})
	if err != nil {
		return nil, err
	}
	what := fmt.Sprintf("the body of %s in %s", symbol.Qualified, c.Path)
	diff := textfile.Diff(c.Path, c.Path, c.Text, after)
	result := &tool.Result{
		Summary: "Replaced " + what,
		Data:    replaced{c.Path, fschange.Hash(content)},
		Text:    []string{textfile.ShortDiff(diff)},
	}
	problem := c.syntaxProblem(after)
	if problem != nil && !problem.Doubtful && !args.AllowSyntaxErrors {
		return nil, fault.Errorf(fault.InvalidArgument, "the edit would break %s: %s", c.Path, problem).
			WithHint("Nothing was written. Correct new_body, or set allow_syntax_errors. That line would be:\n%s",
				textfile.ClipLine(problem.Source, 0))
	}
	if problem != nil {
		result.Warnings = []string{problem.String() + "."}
	}
	var set fschange.Set
	if diff == "" {
		result.Summary = "Left " + what + " as it is: it already has that content"
	} else {
		err = set.Write(c.Path, c.State, content, 0)
	}
	return &tool.Plan{
		Summary: "Replace " + what,
		Preview: control.Preview{Diff: diff},
		Changes: set.Changes(),
		Run:     tool.Reply(result),
	}, err
}

// syntaxProblem finds a syntax error that the edit would add. A language without a check of its
// own in package syntax is judged by its outline's grammar.
func (c *chosen) syntaxProblem(after string) *syntax.Problem {
	switch c.Language.Family {
	case outline.Go, outline.Python, outline.TypeScript:
		return syntax.Compare(c.Path, c.Text, after)
	default:
		parsed, err := c.Language.Parse(after)
		if err != nil || len(parsed.Faults) <= len(c.parsed.Faults) {
			return nil
		}
		lines := outline.LinesOf(after)
		return &syntax.Problem{
			Language: c.Language.Name,
			Line:     parsed.FaultLine,
			Column:   parsed.Faults[0].Start - lines[parsed.FaultLine-1] + 1,
			Message:  "invalid syntax, or syntax that is newer than this parser",
			Source:   lines.Text(parsed.FaultLine, after),
			Doubtful: len(c.parsed.Faults) > 0,
		}
	}
}
