package activity

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask stands in for a secret.
const Mask = "[redacted]"

const (
	secretName = `[\w.-]*(?:passw(?:or)?d|passphrase|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|credential)s?(?:[_-][\w-]*)?`
	value      = `(?:"[^"]*"?|'[^']*'?|[^\s"'&;|]+)`
)

// In each pattern the first group stays, and the rest of the match is masked.
var secretPatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`),
		regexp.MustCompile(`(?i)(\b(?:bearer|basic) +)[\w.~+/=-]{6,}`),
		regexp.MustCompile(`(?i)(\b` + secretName + `["']?\s*(?:=|: )\s*)` + value),
		regexp.MustCompile(`(?i)((?:^|\s)--?` + secretName + `\s+)` + value),
		regexp.MustCompile(`(\s(?:-u|--user)[ =]["']?[^\s:]+:)[^\s"']+`),
		regexp.MustCompile(`(\b(?:mysql\w*|mariadb|sshpass)\b[^|;&\n]*?\s-p ?)` + value),
		regexp.MustCompile(`()\b(?:dh_[a-z2-7]{40}|(?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|` +
			`sk[-_][\w-]{16,}|xox[a-z]-[\w-]{10,}|AIza[\w-]{30,}|npm_\w{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)`),
	}
})

var urlPassword = regexp.MustCompile(`(://[^\s/:@]*:)[^\s/]+@`)

// MaskSecrets masks the secrets that it recognises in text.
func MaskSecrets(text string) string {
	text = urlPassword.ReplaceAllString(text, "${1}"+Mask+"@")
	for _, pattern := range secretPatterns() {
		text = pattern.ReplaceAllString(text, "${1}"+Mask)
	}
	return text
}

// mayHoldSecret spares a plain summary the patterns, which are slow.
func mayHoldSecret(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc([]string{
		"pass", "secret", "token", "key", "credential", "bearer", "basic", "://", "-u", "-p",
		"dh_", "akia", "asia", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "sk-", "sk_", "xox", "aiza", "npm_", "eyj",
	}, func(sign string) bool { return strings.Contains(lower, sign) })
}

// Redact is MaskSecrets, cut to a length worth keeping in a record.
func Redact(text string) string {
	// A secret that straddles the cut must still be seen whole.
	if text = text[:min(len(text), 4*maxText)]; mayHoldSecret(text) {
		text = MaskSecrets(text)
	}
	if len(text) > maxText {
		return strings.ToValidUTF8(text[:maxText], "") + "…"
	}
	return text
}
