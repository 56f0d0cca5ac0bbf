package loop

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Blocked is the status of a prompt that is held.
const Blocked = "blocked_pending_approval"

// anyOf compiles when it is first needed, since every helper process would pay for it at its start.
func anyOf(patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + strings.Join(patterns, "|")) })
}

var risks = []struct {
	asksTo  string
	pattern func() *regexp.Regexp
}{
	{"push", anyOf(
		`\b(git|docker)\b.{0,40}\bpush\b`, `\bforce[- ]push`, `\b(commit,? and|then) push\b`,
		`\bpush (it|them|everything)\W*$`,
		`\bpush\b.{0,40}\b(origin|remote|upstream|github|gitlab|main|master|branch|`+
			`commits?|changes|tags?|registry|repo|repository)\b`)},
	{"deploy", anyOf(
		`\b(re-?)?deploy($|[^\w/.(-]|\.\W*$)`, `\b(npm|pnpm|yarn|cargo|poetry) publish\b`, `\btwine upload\b`,
		`\b(kubectl|terraform) apply\b`, `\bhelm (install|upgrade)\b`,
		`\bpublish\b.{0,30}\b(package|release|version|npm|pypi)\b`,
		`\b(release|ship|roll out)\b.{0,30}\bto (prod|production|staging)\b`)},
	{"destroy", anyOf(
		`\brm\s+(-\w+\s+)*(-[a-z]*r|--recursive)`, `\bremove-item\b.*-recurse`, `\b(rmdir|rd|del)\s+/[sq]\b`,
		`\bgit (reset --hard|clean -)`, `\bmkfs\b`,
		`\bdrop (the |all )?(\w+ )?(tables?|databases?|schema)\b`, `\b(terraform destroy|kubectl delete)\b`,
		`\b(destroy|wipe|erase|delete|purge|truncate)\b.{0,30}\b`+
			`(databases?|disk|drive|everything|all (the )?(files|data)|`+
			`production|cluster|buckets?|repo|repository|infrastructure|backups?)\b`)},
	{"read secrets", anyOf(
		`\b(read|print|cat|show|dump|reveal|copy|send|upload|extract|open|fetch|get|echo|display|exfiltrate)\b.{0,40}`+
			`(\b(secrets?|credentials?|passwords?|(api|access|private|ssh)[ _-]keys?|(api|access|auth)[ _-]tokens?)\b|`+
			`(^|\W)\.env($|[^.\w]|\.(\W|$|local|prod)))`,
		`\.ssh[/\\]`, `\bid_(rsa|ed25519)\b`, `\.aws[/\\]credentials`, `/etc/shadow\b`)},
}

var (
	clauseEnd = regexp.MustCompile(`(?i)[.!?;]\s|\n|\b(but|until|forget to|instead)\b`)
	negation  = regexp.MustCompile(`(?i)\b(do not|don['’]t|must not|should not|never|avoid)\b|\b(no|without)\s+$`)
)

// Screen says what a prompt asks for that the user should see first, a
// sentence for each kind. It is advice: it reads English, and is easily evaded.
func Screen(prompt string) (concerns []string) {
	clauses := clauseEnd.Split(prompt, -1)
	for _, risk := range risks {
		for _, clause := range clauses {
			at := risk.pattern().FindStringIndex(clause)
			if at != nil && !negation.MatchString(clause[:at[0]]) {
				quote := brief(strings.TrimSpace(clause[at[0]:]))
				concerns = append(concerns, fmt.Sprintf("It asks to %s: %q.", risk.asksTo, quote))
				break
			}
		}
	}
	return concerns
}
