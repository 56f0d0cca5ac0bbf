package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
)

var searchMeasures = []measure{
	searchMeasure("search-literal", "ErrUnexpectedEOF", false, true),
	searchMeasure("search-ignore-case", "deadline exceeded", false, false),
	searchMeasure("search-regex", `func \(\w+ \*?\w+\) Close\(`, true, true),
	searchMeasure("search-regex-no-literal", `[A-Z]{5}[0-9]{4}[A-Z]`, true, true),
}

// searchMeasure searches the Go source tree. Both sides must find as many lines.
func searchMeasure(name, query string, regex, caseSensitive bool) measure {
	return measure{
		name:   name,
		atMost: 1.5,
		rounds: 15,
		prepare: func(ctx context.Context, b *bench) (comparison, error) {
			tree, version, err := goTreeAndRipgrep(ctx)
			if err != nil {
				return comparison{}, err
			}
			flags := []string{"--no-config", "--line-number", "--hidden"}
			if !regex {
				flags = append(flags, "--fixed-strings")
			}
			if !caseSensitive {
				flags = append(flags, "--ignore-case")
			}
			ripgrep := func() (string, error) {
				return output(exec.CommandContext(ctx, "rg", append(flags, query, tree)...))
			}
			lines, err := ripgrep()
			if err != nil {
				return comparison{}, err
			}
			total := fmt.Sprintf(`"total":%d,`, strings.Count(lines, "\n"))
			deskhand, err := b.serve(ctx, tree, "--mode", "readonly")
			return comparison{
				peer: version,
				ours: func() error {
					search := arguments{
						"path":           tree,
						"query":          query,
						"regex":          regex,
						"case_sensitive": caseSensitive,
					}
					return deskhand.call(ctx, "search_files", search, total)
				},
				theirs: func() error {
					_, err := ripgrep()
					return err
				},
			}, err
		},
	}
}
