package catalog

import (
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"deskhand/server/internal/core/tool"
)

// The usual constants of Okapi BM25, and how much a word counts by its place.
const (
	saturation   = 1.2
	lengthWeight = 0.75

	nameWeight    = 3
	keywordWeight = 2
	// A description's later sentences are about details, and about other tools.
	detailWeight = 0.5
	usesWeight   = 1
)

// posting is the score of one stem in one tool, which is given by its place in index.tools.
type posting struct {
	tool  int
	score float64
}

// index holds, for each stem, its ready-made score in each tool that has it.
type index struct {
	tools    []*tool.Tool
	postings map[string][]posting
}

func newIndex(tools []*tool.Tool) *index {
	ix := &index{tools: tools, postings: map[string][]posting{}}
	lengths := make([]float64, len(tools))
	var totalLength float64
	for i, t := range tools {
		counts := map[string]float64{}
		count := func(text string, weight float64) {
			for _, stem := range stems(text) {
				counts[stem] += weight
				lengths[i] += weight
			}
		}
		count(t.Name, nameWeight)
		count(t.Keywords, keywordWeight)
		lead, details, _ := strings.Cut(t.Description, ". ")
		count(string(t.Domain)+" "+lead, 1)
		count(details, detailWeight)
		count(t.Uses, usesWeight)
		totalLength += lengths[i]
		for stem, frequency := range counts {
			ix.postings[stem] = append(ix.postings[stem], posting{tool: i, score: frequency})
		}
	}
	// So far each score is a weighted count. BM25 turns it into the final score.
	toolCount := float64(len(tools))
	for _, postings := range ix.postings {
		toolsWithStem := float64(len(postings))
		rarity := math.Log(1 + (toolCount-toolsWithStem+0.5)/(toolsWithStem+0.5))
		for i, p := range postings {
			damping := saturation * (1 - lengthWeight + lengthWeight*lengths[p.tool]*toolCount/totalLength)
			postings[i].score = rarity * p.score * (saturation + 1) / (p.score + damping)
		}
	}
	return ix
}

func (ix *index) search(query string, limit int, wanted func(*tool.Tool) bool) []*tool.Tool {
	scores := make([]float64, len(ix.tools))
	terms := termsOf(query)
	for _, stem := range slices.Sorted(maps.Keys(terms)) { // in one order, so that sums come out the same
		weight := terms[stem]
		for _, p := range ix.postings[stem] {
			scores[p.tool] += weight * p.score
		}
	}
	// Only the best few are kept in order: a common word matches thousands.
	var best []int
	name := strings.TrimSpace(query)
	for i, t := range ix.tools {
		if t.Name == name {
			scores[i] = math.Inf(1)
		}
		at := sort.Search(len(best), func(j int) bool { return scores[best[j]] < scores[i] })
		if scores[i] > 0 && at < limit && wanted(t) {
			best = best[:min(len(best), limit-1)] // a full list drops its last
			best = slices.Insert(best, at, i)
		}
	}
	found := make([]*tool.Tool, len(best))
	for place, i := range best {
		found[place] = ix.tools[i]
	}
	return found
}
