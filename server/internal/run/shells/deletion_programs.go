package shells

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// passesOn has the programs that run the command in their operands, each with its options that have a value.
var passesOn = map[string]string{
	"builtin": "", "command": "", "nohup": "", "time": "", "busybox": "",
	"exec":    "-a",
	"nice":    "-n --adjustment",
	"env":     "-u --unset -C --chdir",
	"timeout": "-s --signal -k --kill-after",
	"sudo":    "-u --user -g --group",
}

// command follows one program or built-in, and gives the lines that it prints, if they are known.
func (f *forecast) command(scope *forecastScope, words []string) (output []string) {
	if len(words) > 0 {
		f.descend(func() { output = f.program(scope, filepath.Base(words[0]), words[1:]) })
	}
	return output
}

func (f *forecast) program(scope *forecastScope, name string, args []string) (output []string) {
	if body := f.functions[name]; body != nil {
		outer := scope.arguments
		scope.arguments = args
		output = f.statement(scope, body)
		scope.arguments = outer
		return output
	}
	if valued, isWrapper := passesOn[name]; isWrapper {
		return f.wrapped(scope, name, sortLeadingArgs(args, valued))
	}
	switch name {
	case "rm":
		f.rm(scope, sortArgs(args, ""))
	case "rmdir":
		f.deletes(scope, EmptyFolder, sortArgs(args, "").operands...)
	case "unlink":
		f.deletes(scope, NoFolder, sortArgs(args, "").operands...)
	case "git":
		f.git(scope, args)
	case "find":
		return f.find(scope, args)
	case "xargs":
		f.xargs(scope, sortLeadingArgs(args, "-I -n -P -L -d -s -E -a"))
	case sh, bash, "dash", "zsh":
		f.shell(scope, sortLeadingArgs(args, "-o -O"))
	case "ls":
		return f.ls(scope, sortArgs(args, ""))
	case "sort", "uniq":
		return scope.input
	default:
		return f.builtin(scope, name, sortLeadingArgs(args, ""))
	}
	return nil
}

func (f *forecast) builtin(scope *forecastScope, name string, args sortedArgs) (output []string) {
	switch name {
	case "cd":
		target := cmp.Or(args.operand(0), scope.variables["HOME"], unforeseen)
		if target == "-" {
			target = cmp.Or(scope.variables["OLDPWD"], unforeseen)
		}
		scope.variables["OLDPWD"] = scope.dir
		scope.changeDir(target)
	case "pushd":
		scope.pushed = append(slices.Clip(scope.pushed), scope.dir)
		scope.changeDir(cmp.Or(args.operand(0), unforeseen))
	case "popd":
		if last := len(scope.pushed) - 1; last >= 0 {
			scope.dir = scope.pushed[last]
			scope.pushed = scope.pushed[:last]
		}
	case "read", "unset":
		for _, variable := range args.operands {
			delete(scope.variables, variable)
		}
	case "shift", "set":
		if name == "shift" || args.dashes >= 0 {
			scope.arguments = nil
		}
	case "eval":
		f.script(scope, strings.Join(args.operands, " "))
	case "trap":
		f.script(scope.subshell(), args.operand(0))
	case "echo":
		return []string{strings.Join(args.operands, " ")}
	case "pwd":
		return []string{scope.dir}
	}
	return nil
}

func (f *forecast) wrapped(scope *forecastScope, wrapper string, args sortedArgs) (output []string) {
	if wrapper == "command" && args.has("-v", "-V") {
		return nil
	}
	words := args.operands
	if wrapper == "timeout" && len(words) > 0 {
		words = words[1:]
	}
	for len(words) > 0 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	for _, dir := range args.values("-C", "--chdir") {
		scope = scope.subshell()
		scope.changeDir(dir)
	}
	return f.command(scope, words)
}

func (f *forecast) rm(scope *forecastScope, args sortedArgs) {
	reach := NoFolder
	switch {
	case args.has("--help", "--version"):
		return
	case args.has("-r", "-R", "--recursive"):
		reach = WholeFolder
	case args.has("-d", "--dir"):
		reach = EmptyFolder
	}
	for _, path := range args.operands {
		if name := filepath.Base(path); name != "." && name != ".." { // rm refuses these
			f.deletes(scope, reach, path)
		}
	}
}

func (f *forecast) shell(scope *forecastScope, args sortedArgs) {
	if !args.has("-c") || args.has("-n") {
		return
	}
	child := scope.subshell()
	child.arguments = args.operands[min(2, len(args.operands)):]
	f.script(child, args.operand(0))
}

func (f *forecast) xargs(scope *forecastScope, args sortedArgs) {
	if args.has("-a") {
		return
	}
	child := scope.subshell()
	child.input = nil
	if placeholders := args.values("-I"); len(placeholders) > 0 {
		for _, line := range scope.input {
			f.command(child, withPlaceholder(args.operands, placeholders[0], line))
		}
		return
	}
	items := scope.input
	if !args.has("-0", "--null", "-d") {
		items = strings.Fields(strings.Join(items, " "))
	}
	if len(args.operands) > 0 && len(items) > 0 {
		f.command(child, slices.Concat(args.operands, items))
	}
}

func withPlaceholder(words []string, placeholder, value string) []string {
	filled := make([]string, len(words))
	for i, word := range words {
		filled[i] = unforeseen
		if strings.Count(word, placeholder)*len(value) <= maxForecastValue {
			filled[i] = strings.ReplaceAll(word, placeholder, value)
		}
	}
	return filled
}

// ls knows the lines of the files that it is given, as in `ls *.log | xargs rm`.
func (f *forecast) ls(scope *forecastScope, args sortedArgs) (output []string) {
	for _, path := range args.operands {
		info, err := f.lstat(scope.absolute(path))
		if err == nil && (!info.IsDir() || args.has("-d")) {
			output = append(output, path)
		}
	}
	return output
}
