package shells

import (
	"slices"
	"strings"
)

// sortedArgs are a program's arguments, as getopt would sort them.
type sortedArgs struct {
	// options has the values of each option that was given, by its spelling: "-r", "--force".
	options  map[string][]string
	operands []string
	// dashes counts the operands before "--". It is -1 without one.
	dashes int
}

// sortArgs takes options from anywhere before "--". valued lists those that have a value.
func sortArgs(args []string, valued string) sortedArgs {
	sorted := sortedArgs{options: map[string][]string{}, dashes: -1}
	for len(args) > 0 {
		args = sorted.takeOptions(args, strings.Fields(valued))
		if sorted.dashes >= 0 || len(args) == 0 {
			break
		}
		sorted.operands = append(sorted.operands, args[0])
		args = args[1:]
	}
	sorted.operands = append(sorted.operands, args...)
	return sorted
}

// sortLeadingArgs is sortArgs for a program whose operands are another command, with options of its own.
func sortLeadingArgs(args []string, valued string) sortedArgs {
	sorted := sortedArgs{options: map[string][]string{}, dashes: -1}
	sorted.operands = sorted.takeOptions(args, strings.Fields(valued))
	return sorted
}

// takeOptions takes those at the start of args, and returns the rest.
func (a *sortedArgs) takeOptions(args, valued []string) (rest []string) {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		word := args[0]
		args = args[1:]
		if word == "--" {
			a.dashes = len(a.operands)
			break
		}
		name, value, hasValue := a.takeAllButLast(word, valued)
		if !hasValue && slices.Contains(valued, name) && len(args) > 0 {
			value = args[0]
			args = args[1:]
		}
		a.options[name] = append(a.options[name], value)
	}
	return args
}

// takeAllButLast takes apart a word such as -rf, -n1 or --source=HEAD, and returns its last option.
func (a *sortedArgs) takeAllButLast(word string, valued []string) (name, value string, hasValue bool) {
	if strings.HasPrefix(word, "--") {
		return strings.Cut(word, "=")
	}
	for letters := word[1:]; ; letters = letters[1:] {
		name = "-" + letters[:1]
		if len(letters) == 1 || slices.Contains(valued, name) {
			return name, letters[1:], len(letters) > 1
		}
		a.options[name] = append(a.options[name], "")
	}
}

// values gives one for each time that an option was given, in any of its spellings.
func (a *sortedArgs) values(spellings ...string) (values []string) {
	for _, spelling := range spellings {
		values = append(values, a.options[spelling]...)
	}
	return values
}

func (a *sortedArgs) has(spellings ...string) bool { return len(a.values(spellings...)) > 0 }

// operand is "" past the last one.
func (a *sortedArgs) operand(i int) string {
	if i >= len(a.operands) {
		return ""
	}
	return a.operands[i]
}
