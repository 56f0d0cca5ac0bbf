package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/job"
)

// symptoms are what programs print at each wall, and how to ask for more. The first that fits a line counts.
var symptoms = []struct {
	shows  *regexp.Regexp
	advice string
}{
	{
		regexp.MustCompile(`(?i)gpg failed to sign|failed to sign the data|couldn't load public key|no private key found`),
		"The sandbox holds no signing key. git_commit signs; for anything else pass sandbox: false, which asks the user.",
	},
	{
		regexp.MustCompile(`(?i)docker\.sock|docker daemon|open display|\$DISPLAY|connect to (?:the )?(?:\w+ )?bus|` +
			`authentication agent|permission denied \(publickey|host key verification|could not read username|` +
			`no new privileges|^sudo:`),
		"The sandbox has no Docker, display, D-Bus, SSH agent, logins or sudo. Pass sandbox: false, which asks the user.",
	},
	{
		regexp.MustCompile(`(?i)read-only file system|\bEROFS\b`),
		"In the sandbox only the workspace and /tmp can be changed, and not Git's hooks or files with hard links " +
			"elsewhere. Name the folder in allow_write, which asks the user.",
	},
	{
		regexp.MustCompile(`(?i)resource busy|\bEBUSY\b`),
		"In the sandbox a hidden or read-only file cannot be moved or deleted, nor can the folders above it. " +
			"Use move_file or delete_file, or name it in allow_write, which asks the user.",
	},
	{
		regexp.MustCompile(`(?i)permission denied|\bEACCES\b`),
		"The sandbox hides secrets, denied paths and what lies outside the workspaces. " +
			"If the path is one of those, name it in allow_read or allow_write, which ask the user.",
	},
	{
		regexp.MustCompile(`(?i)network is unreachable|\bENETUNREACH\b|address family not supported`),
		"Only TCP leaves the sandbox. For anything else pass sandbox: false, which asks the user.",
	},
	{
		regexp.MustCompile(`(?i)fork: (?:retry: )?resource temporarily unavailable|cannot fork`),
		"The sandbox caps the number of processes. To go without the cap pass sandbox: false, which asks the user.",
	},
}

// symptomWords is a quick test before the patterns.
var symptomWords = strings.Fields(`denied eacces erofs read-only busy sign key docker display bus agent username
	privileges sudo reach family fork`)

// wallsMet says which walls a command's output shows it to have met.
func wallsMet(output string) (notes []string) {
	const lastBytes, longestLine = 256 << 10, 200
	isTold := make([]bool, len(symptoms))
	for line := range strings.Lines(output[max(0, len(output)-lastBytes):]) {
		lower := strings.ToLower(line)
		if !slices.ContainsFunc(symptomWords, func(word string) bool { return strings.Contains(lower, word) }) {
			continue
		}
		for i, symptom := range symptoms {
			if !symptom.shows.MatchString(line) {
				continue
			}
			if !isTold[i] {
				shown := control.Clip(strings.TrimSpace(line), longestLine)
				notes = append(notes, fmt.Sprintf("%s It printed: %q", symptom.advice, shown))
			}
			isTold[i] = true
			break
		}
	}
	return notes
}

// addWalls tells a client what the sandbox has stopped its command from.
func (r *Runner) addWalls(result *tool.Result, record job.Record, output string) {
	if !record.Sandboxed() {
		return
	}
	notes := record.WallNotes
	if record.Status == control.JobRunning {
		notes = r.Sandboxes.NotesOn(record.Sandbox, record.ID)
	}
	met := wallsMet(output)
	if len(met) > 0 && record.Kind != "" {
		met = append(met, "run_shell takes those arguments. What the user always allows there holds here too.")
	}
	result.Warnings = slices.Concat(result.Warnings, notes, met)
}
