package shells

import (
	"io"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxForecastValue keeps a variable that doubles in a loop from filling the memory.
const maxForecastValue = 1 << 16

// Get implements expand.Environ.
func (s *forecastScope) Get(name string) expand.Variable {
	value, isSet := s.variables[name]
	position, err := strconv.Atoi(name)
	switch {
	case name == "@" || name == "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: s.arguments}
	case err == nil && position > 0 && position <= len(s.arguments):
		value = s.arguments[position-1]
	case name == "PWD":
		value = s.dir
	case name == "IFS" && !isSet:
		return expand.Variable{}
	case !isSet:
		value = unforeseen
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

// Each implements expand.Environ. Only a list of variables' names would need it.
func (*forecastScope) Each(func(string, expand.Variable) bool) {}

func (f *forecast) expansion(scope *forecastScope) *expand.Config {
	return &expand.Config{
		Env: scope,
		CmdSubst: func(out io.Writer, substitution *syntax.CmdSubst) error {
			lines := f.statements(scope.subshell(), substitution.Stmts)
			if len(lines) == 0 {
				lines = []string{unforeseen}
			}
			_, err := io.WriteString(out, strings.Join(lines, "\n"))
			return err
		},
		ReadDir2: f.readDir,
	}
}

// fields expands words as the shell would.
func (f *forecast) fields(scope *forecastScope, words []*syntax.Word) (fields []string) {
	for _, word := range words {
		fields = append(fields, f.fieldsOf(scope, word)...)
	}
	return fields
}

func (f *forecast) fieldsOf(scope *forecastScope, word *syntax.Word) (fields []string) {
	if f.steps > maxForecastSteps || !canForesee(word) {
		return []string{unforeseen}
	}
	for field, err := range expand.FieldsSeq(f.expansion(scope), word) {
		f.steps += 1 + len(field)/100 // so that arguments cannot double without end
		if err != nil || f.steps > maxForecastSteps {
			return []string{unforeseen}
		}
		fields = append(fields, field)
	}
	return fields
}

func (f *forecast) assign(scope *forecastScope, assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		if assignment.Name == nil || assignment.Naked {
			continue
		}
		value := unforeseen
		if assignment.Value != nil && assignment.Index == nil && !assignment.Append && canForesee(assignment.Value) {
			found, err := expand.Literal(f.expansion(scope), assignment.Value)
			if err == nil && len(found) <= maxForecastValue {
				value = found
			}
		}
		scope.variables[assignment.Name.Value] = value
	}
}

// canForesee refuses what could turn an unknown value into one that looks known, or into a huge one.
func canForesee(word *syntax.Word) bool {
	const mostVariables = 16
	can := true
	variables := 0
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			return false
		case *syntax.ArithmExp, *syntax.ProcSubst, *syntax.ExtGlob:
			can = false
		case *syntax.ParamExp:
			variables++
			isComputed := node.Length || node.Excl || node.Index != nil || node.Slice != nil || node.Repl != nil
			can = can && node.Param != nil && !isComputed && (node.Exp == nil || keepsValue[node.Exp.Op])
		}
		return can
	})
	return can && variables <= mostVariables
}

// keepsValue has the operators of ${name:-default}, ${name:?} and ${name%.c}.
var keepsValue = map[syntax.ParExpOperator]bool{
	syntax.DefaultUnset: true, syntax.DefaultUnsetOrNull: true,
	syntax.ErrorUnset: true, syntax.ErrorUnsetOrNull: true,
	syntax.RemSmallSuffix: true, syntax.RemLargeSuffix: true,
	syntax.RemSmallPrefix: true, syntax.RemLargePrefix: true,
}
