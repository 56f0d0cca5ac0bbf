package catalog

import (
	"maps"
	"testing"
)

func TestAQueryBecomesWeightedStems(t *testing.T) {
	for query, want := range map[string]map[string]float64{
		"":                 {},
		"the Branches":     {"branch": 1},
		"please erase":     {"pleas": faintWeight, "eras": 1},
		"delete, or erase": {"delet": 1, "eras": 1},
		"'git.txt'?":       {"file": impliedWeight, "git": faintWeight, "txt": faintWeight},
		"https://h.invalid/": {
			"url":     impliedWeight,
			"page":    impliedWeight,
			"https":   faintWeight,
			"h":       faintWeight,
			"invalid": faintWeight,
		},
	} {
		if got := termsOf(query); !maps.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", query, got, want)
		}
	}
}
