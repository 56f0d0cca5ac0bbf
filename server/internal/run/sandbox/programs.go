package sandbox

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/process/confine"
	"deskhand/server/internal/host/process/confine/helper"
)

// addConfigured shows the files of a command line from the user's config, and what was installed with them.
func (p *planner) addConfigured(words []string) {
	m := &machine{home: p.rules.UserHome, places: slices.Clone(p.walls.Places)}
	for _, word := range words {
		file, err := filepath.EvalSymlinks(word)
		if err != nil || !filepath.IsAbs(word) || !p.isFitToShow(word, file) {
			continue
		}
		m.addInstallation(filepath.Dir(file))
		m.show(word)
	}
	added := slices.DeleteFunc(m.places[len(p.walls.Places):], func(place helper.Place) bool {
		return p.isClosed(place.Path)
	})
	p.walls.Places = append(p.walls.Places, added...)
}

// isFitToShow reports whether a path leads to a file that is no secret, by a way that the client cannot bend.
func (p *planner) isFitToShow(path, file string) bool {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || isSystemsOwn(file) || p.rules.Paths().IsSecret(file) {
		return false
	}
	way := append(confine.LinksOn(path), helper.Place{Path: file})
	return !slices.ContainsFunc(way, func(step helper.Place) bool { return p.mayRead(step.Path) })
}

// Fingerprint differs for enclosures that let a program do different things.
func (e Enclosure) Fingerprint() string {
	e.Walls.Places = slices.Clone(e.Walls.Places)
	slices.SortStableFunc(e.Walls.Places, func(a, b helper.Place) int { return strings.Compare(a.Path, b.Path) })
	e.Walls.Shown = slices.Sorted(slices.Values(e.Walls.Shown))
	text, _ := json.Marshal(e) // a queued job's is stored so
	return fschange.Hash(text)
}
