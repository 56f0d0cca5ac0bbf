//go:build unix

package survey

import (
	"io/fs"
	"strings"
)

func isHidden(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") }
