package apps

import (
	"os"
	"path/filepath"
	"strings"
)

func installed(string) []entry {
	home, _ := os.UserHomeDir() // without it, only the system's apps are found
	var entries []entry
	for _, folder := range []string{
		filepath.Join(home, "Applications"), "/Applications", "/Applications/Utilities", "/System/Applications",
		"/System/Applications/Utilities",
	} {
		files, _ := os.ReadDir(folder) // it need not exist
		for _, file := range files {
			if name, ok := strings.CutSuffix(file.Name(), ".app"); ok {
				app := App{Name: name, Command: []string{"/usr/bin/open", "-a", filepath.Join(folder, file.Name())}}
				entries = append(entries, entry{names: []string{name}, load: func() (App, error) { return app, nil }})
			}
		}
	}
	return entries
}
