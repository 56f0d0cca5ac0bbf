package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"
	"sigs.k8s.io/yaml"

	"deskhand/app/internal/console"
	"deskhand/server/control"
	"deskhand/server/fault"
)

// show prints a value as JSON or YAML if --output asks for that, and otherwise calls plain.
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
	result := struct {
		OK      bool   `json:"ok"`
		Summary string `json:"summary"`
	}{true, summary}
	return show(c, result, func() { c.say("%s", summary) })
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

// say prints one line. The text may be an agent's, so its control characters are escaped.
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

func formatTime(t time.Time, ifZero string) string {
	if t.IsZero() {
		return ifZero
	}
	return t.Local().Format(time.DateTime)
}

func commaList[T ~string](items []T, ifEmpty string) string {
	if len(items) == 0 {
		return ifEmpty
	}
	return strings.Join(toStrings(items), ",")
}

func toStrings[T ~string](items []T) []string {
	plain := make([]string, len(items))
	for i, item := range items {
		plain[i] = string(item)
	}
	return plain
}

// writeNewFile makes a private file. It never replaces a file, and removes its own if write
// fails.
func writeNewFile(path string, write func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Close()); err != nil {
		_ = os.Remove(path) // the other error is the cause
	}
	return err
}

// withoutEmptyValues drops the rows of a two-column table whose second column is empty.
func withoutEmptyValues(rows [][]string) [][]string {
	return slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
}

var errDeclined = fault.Errorf(fault.Cancelled, "nothing was changed")

// confirm asks the user a yes-or-no question at the terminal.
func (c *cli) confirm(question string) bool {
	return slices.Contains([]string{"y", "yes"}, c.ask(question+" [y/N]"))
}

// ask gives the user's answer in lower case.
func (c *cli) ask(question string) string {
	_, _ = fmt.Fprintf(c.stderr, "%s ", control.Visible(question))
	answer, _ := bufio.NewReader(c.stdin).ReadString('\n') // no answer is the default
	return strings.ToLower(strings.TrimSpace(answer))
}
