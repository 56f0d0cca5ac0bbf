package e2e

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/rogpeppe/go-internal/txtar"

	"deskhand/server/control"
)

// scriptedMutations takes a row from each walk line in the tools' scripts,
// which servertest.RunScripts describes.
func scriptedMutations(t *testing.T) (rows []mutation) {
	paths, err := doublestar.FilepathGlob("../../server/internal/tools/**/testdata/*.txtar")
	must(t, err)
	for _, path := range paths {
		script, err := txtar.ParseFile(path)
		must(t, err)
		rows = append(rows, casesOf(script)...)
	}
	return rows
}

// scriptLine is a command of a script, with a tool and its JSON, or for save a variable and a field.
type scriptLine struct{ command, first, second string }

var scriptLinePattern = regexp.MustCompile(`(?m)^(call|save|watch|walk|walk-asking) +(\S+) *(?:'(.*)'|(\S*))$`)

// scriptedCase is a walk line with what leads up to it.
type scriptedCase struct {
	files []txtar.File
	setUp []scriptLine
	// watch is empty if the change shows in the files.
	watch, walk scriptLine
}

func casesOf(script *txtar.Archive) (rows []mutation) {
	next := scriptedCase{files: script.Files}
	for _, match := range scriptLinePattern.FindAllStringSubmatch(string(script.Comment), -1) {
		line := scriptLine{match[1], match[2], strings.ReplaceAll(match[3], "''", "'") + match[4]}
		switch line.command {
		case "call", "save":
			next.setUp = append(next.setUp, line)
		case "watch":
			next.watch = line
		default:
			next.walk = line
			rows = append(rows, mutation{
				name:       line.first,
				prepare:    next.prepare,
				alwaysAsks: line.command == "walk-asking",
			})
		}
	}
	return rows
}

func (c scriptedCase) prepare(s *stage) (args, look) {
	for _, file := range c.files {
		s.file(file.Name, string(file.Data))
	}
	variables := map[string]string{"WORK": s.folder}
	argumentsOf := func(line scriptLine) args {
		text := cmp.Or(line.second, "{}")
		for name, value := range variables {
			text = strings.ReplaceAll(text, "${"+name+"}", value)
		}
		var arguments args
		must(s.t, json.Unmarshal([]byte(text), &arguments))
		return arguments
	}

	var last control.Head
	for _, line := range c.setUp {
		if line.command == "save" {
			variables[line.first] = member(last, line.second)
		} else {
			last = s.do(line.first, argumentsOf(line))
		}
	}
	if c.watch.command == "" {
		return argumentsOf(c.walk), s.files
	}
	return argumentsOf(c.walk), func() string {
		shown, _ := s.agent.try(c.watch.first, argumentsOf(c.watch)) // an error, too, shows how things stand
		return shown.head + shown.output + s.files()
	}
}
