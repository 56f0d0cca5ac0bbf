package catalog

import (
	"maps"
	"slices"
)

// Profiles lists the profiles' names.
func Profiles() []string { return slices.Sorted(maps.Keys(profiles)) }
