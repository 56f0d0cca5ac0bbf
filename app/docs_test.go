package app

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	markdownLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*?)\r?$`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
)

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	readme := filepath.Join("..", "README.md")
	pages, err := filepath.Glob(filepath.Join("..", "docs", "*.md"))
	if err != nil || len(pages) == 0 {
		t.Fatal("there are no pages", err)
	}
	unlisted := slices.Clone(pages)
	for _, page := range append(pages, readme) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range markdownLink.FindAllStringSubmatch(string(text), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			content, err := os.ReadFile(target)
			if err != nil || anchor != "" && !slices.Contains(anchorsIn(string(content)), anchor) {
				t.Errorf("%s has a link to nowhere: %s", page, link[0])
			}
			if page == readme {
				unlisted = slices.DeleteFunc(unlisted, func(other string) bool { return other == target })
			}
		}
	}
	if len(unlisted) > 0 {
		t.Errorf("the README does not list %v", unlisted)
	}
}

func anchorsIn(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
