package known

import (
	"strings"

	"deskhand/server/internal/run/shells/script"
)

var setLocationFlags = flags("-path= -literalpath=")

// FolderOf gives the folder that a step changes to, if it is a plain cd.
func FolderOf(language script.Language, words []script.Word) (folder script.Word, ok bool) {
	if len(words) < 2 {
		return folder, false
	}
	name, arguments := words[0].Text, words[1:]
	switch {
	case language.IsPOSIX() && name == "cd":
		folder = arguments[0]
		ok = len(arguments) == 1 && !folder.Wild && !folder.Varies
	case language == script.PowerShell && cmdletName(name) == setLocation:
		given, _ := bind(setLocationFlags, []string{"-path"}, arguments)
		paths, _ := given.paths(Listed, Descent{})
		if len(paths) == 1 {
			folder = paths[0].Word
			ok = paths[0].Leaf == Literal
		}
	case language == script.Cmd && strings.EqualFold(name, "cd"):
		if strings.EqualFold(arguments[0].Text, "/d") && len(arguments) > 1 {
			arguments = arguments[1:]
		}
		folder = arguments[0]
		ok = len(arguments) == 1 && isFilePath(folder.Text) && !strings.ContainsAny(folder.Text, "*?=")
		ok = ok && !strings.HasPrefix(folder.Text, "/")
	}
	// These lead to an earlier folder.
	goesBack := strings.HasPrefix(folder.Text, "-") || folder.Text == "+"
	return folder, ok && folder.Text != "" && !goesBack
}

// ChangesFolder reports whether a name is cd in any shell.
func ChangesFolder(name string) bool {
	return cmdletName(name) == setLocation || strings.EqualFold(name, "pushd")
}
