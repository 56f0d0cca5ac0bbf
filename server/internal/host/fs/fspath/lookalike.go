package fspath

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// LookAlike returns the one entry whose name looks the same as that of a
// resolved path which is missing, or else that path. Screenshots have narrow
// spaces in their names, and macOS has stored accents apart from their letters.
func LookAlike(path string) string {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return path
	}
	folder := LookAlike(filepath.Dir(path))
	name := filepath.Base(path)
	entries, _ := os.ReadDir(folder) // without any, none looks alike
	looks := appearance(name)
	var alike []string
	for _, entry := range entries {
		if entry.Name() == name {
			return filepath.Join(folder, name)
		}
		if appearance(entry.Name()) == looks {
			alike = append(alike, entry.Name())
		}
	}
	if len(alike) != 1 {
		return path
	}
	return filepath.Join(folder, alike[0])
}

// appearance gives the same text for names that look the same.
func appearance(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r):
			return ' '
		case unicode.Is(unicode.Cf, r):
			return -1
		case r == '’' || r == '‘':
			return '\''
		}
		return r
	}, norm.NFC.String(name))
}
