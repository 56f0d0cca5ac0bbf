package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"
	"sigs.k8s.io/yaml"

	"deskhand/app/internal/console"
	"deskhand/server/control"
)

// show prints a value as JSON or YAML, or else has plain print it.
func show[T any](c *cli, value T, plain func()) error {
	switch c.format {
	case "json":
		encoder := json.NewEncoder(c.stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	case "yaml":
		text, err := yaml.Marshal(value)
		if err == nil {
			_, err = c.stdout.Write(text)
		}
		return err
	}
	plain()
	return nil
}

// showList is show for a list, whose plain form is a table. The heading's
// columns are separated by spaces.
func showList[T any](c *cli, items []T, ifEmpty, heading string, row func(T) []string) error {
	return show(c, items, func() {
		if len(items) == 0 {
			c.say("%s", ifEmpty)
			return
		}
		rows := [][]string{strings.Fields(heading)}
		for _, item := range items {
			rows = append(rows, row(item))
		}
		c.table(rows)
	})
}

// done reports an action that has no value to show.
func (c *cli) done(format string, args ...any) error {
	summary := fmt.Sprintf(format, args...)
	return show(c, struct {
		OK      bool   `json:"ok"`
		Summary string `json:"summary"`
	}{true, summary}, func() { c.say("%s", summary) })
}

func (c *cli) table(rows [][]string) {
	columns := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.ReplaceAll(control.Visible(cell), "\t", " ")
		}
		_, _ = fmt.Fprintln(columns, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	_ = columns.Flush() // there is nowhere to report a closed stdout
}

// say prints one line. Agents' text is in many, so nothing in it can move the
// cursor or start another.
func (c *cli) say(format string, args ...any) {
	_, _ = fmt.Fprintln(c.stdout, control.Visible(fmt.Sprintf(format, args...)))
}

// note is say on stderr.
func (c *cli) note(format string, args ...any) { console.Note(format, args...) }

// sayLines prints text of many lines, each behind a prefix.
func (c *cli) sayLines(prefix, text string) {
	for line := range strings.Lines(text) {
		c.say("%s%s", prefix, strings.TrimSuffix(line, "\n"))
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func when(t time.Time, ifZero string) string {
	if t.IsZero() {
		return ifZero
	}
	return t.Local().Format(time.DateTime)
}

func joined[T ~string](items []T, ifEmpty string) string {
	if len(items) == 0 {
		return ifEmpty
	}
	return strings.Join(texts(items), ",")
}

func texts[T ~string](items []T) []string {
	plain := make([]string, len(items))
	for i, item := range items {
		plain[i] = string(item)
	}
	return plain
}
