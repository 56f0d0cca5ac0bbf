package sensitive

import (
	"cmp"
	"os"
	"slices"

	"deskhand/server/control"
)

// Names are the other names of files, as a value that another process can be given.
type Names struct {
	// Aliases pair a sensitive name with the place that it leads to.
	Aliases [][2]string
	// HardLinked are sensitive files that have other hard links.
	HardLinked []string
}

// Names finds those of some workspaces and of the user's home, sorted.
func (l *Links) Names(workspaces []control.Workspace) (names Names) {
	found := l.View(workspaces).found()
	for _, a := range found.aliases {
		names.Aliases = append(names.Aliases, [2]string{a.name, a.target})
	}
	for _, file := range found.hardLinked {
		names.HardLinked = append(names.HardLinked, file.name)
	}
	slices.SortFunc(names.Aliases, func(a, b [2]string) int {
		return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1]))
	})
	slices.Sort(names.HardLinked)
	return names
}

// View judges paths by these names.
func (n Names) View() *View {
	var known findings
	for _, pair := range n.Aliases {
		known.aliases = append(known.aliases, alias{pair[0], pair[1]})
	}
	for _, name := range n.HardLinked {
		if info, err := os.Stat(name); err == nil {
			known.hardLinked = append(known.hardLinked, linkedFile{name, info})
		}
	}
	return &View{found: func() findings { return known }}
}
