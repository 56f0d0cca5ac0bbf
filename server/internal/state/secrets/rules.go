package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// rule recognises a secret by its own format, or by the words before it.
type rule struct {
	kind Kind
	// keywords are lower-case. The pattern, which is slow, is tried only on the
	// lines that have one.
	keywords []string
	// The pattern's first group is the secret.
	pattern *regexp.Regexp
	// byContext says that what it finds may be a variable or a placeholder.
	byContext bool
}

const (
	secretName = `(?:passw(?:or)?d|passphrase|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|` +
		`credential)s?(?:[_-][\w-]*)?`
	value = `(\\?"[^"]*"?|'[^']*'?|[^\s"'&;|]+)`
	// In a quoted string, a word also starts after an escape such as \n.
	wordStart = `(?:\b|\\[nrt])`
)

var rules = sync.OnceValue(func() []rule {
	byFormat := func(kind Kind, keywords, pattern string) rule {
		return rule{kind: kind, keywords: strings.Split(keywords, ","), pattern: regexp.MustCompile(pattern)}
	}
	byContext := func(kind Kind, keywords, pattern string) rule {
		r := byFormat(kind, keywords, pattern)
		r.byContext = true
		return r
	}
	const names = "passw,passphrase,secret,token,apikey,accesskey,privatekey,_key,-key,credential"
	return []rule{
		byFormat(cloudKey, "akia,asia,aiza,ya29.,dop_v1_",
			wordStart+`((?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w.-]{30,}|dop_v1_[a-f0-9]{64})`),
		byFormat(cloudKey, "secret_access_key,secretaccesskey,accountkey,sharedaccesskey",
			`(?i)(?:secret_?access_?key|accountkey|sharedaccesskey)["']?\s*[=:]\s*["']?([a-z0-9+/]{40,}=*)`),
		byFormat(apiToken, "dh_,ghp_,gho_,ghu_,ghs_,ghr_,github_pat_,glpat-,npm_,pypi-,hf_",
			wordStart+`(dh_[a-z2-7]{40}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|`+
				`npm_[A-Za-z0-9]{30,}|pypi-[\w-]{50,}|hf_[A-Za-z0-9]{30,})`),
		byFormat(apiToken, "xox,eyj,sg.,hooks.slack",
			wordStart+`(xox[a-z]-[\w-]{10,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+|`+
				`SG\.[\w-]{20,}\.[\w-]{40,}|hooks\.slack\.com/services/[\w/]{30,})`),
		byContext(apiToken, "sk-,sk_,rk_live", wordStart+`((?:sk[-_]|rk_live_)[\w-]{16,})`),
		byContext(apiToken, "bearer ,basic ,authorization:",
			`(?i)\b(?:bearer|basic|authorization: *token) +([\w.~+/=-]{6,})`),
		byContext(apiToken, "cookie:", `(?i)\bcookie: *([\w.-]+=[^"']+)`),
		byContext(connectionString, "://", `://[^\s/:@]*:([^\s/]+)@`),
		byContext(connectionString, "pwd=,password=",
			`(?i)(?:server|data source|host)=[^;]*;.*?\b(?:pwd|password)=([^;"']+)`),
		byContext(password, names, `(?i)`+secretName+`(?:\\?["']\s*:|["']?\s*(?::?=|: ))\s*`+value),
		byContext(password, names, `(?i)(?:^|\s)--?[\w.-]*`+secretName+`\s+`+value),
		byContext(password, "pass=,pwd=,-key:,-token:", `(?i)(?:[_?&](?:pass|pwd)=|-(?:key|token):)`+value),
		byContext(password, " -u,--user", `\s(?:-u|--user)[ =]["']?[^\s:]+:([^\s"']+)`),
		byContext(password, "mysql,mariadb,sshpass", `\b(?:mysql\w*|mariadb|sshpass)\b[^|;&\n]*?\s-p ?`+value),
	}
})

// privateKeyBlock matches a private key. One that lacks its END line runs to the end of the text.
var privateKeyBlock = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)(?:-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----|PuTTY-User-Key-File-\d:)` +
		`.*?(?:-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----|$)` +
		`|AGE-SECRET-KEY-1\w{50,}`)
})

func findByRules(text string) (found []Finding) {
	if strings.Contains(text, "PRIVATE KEY") || strings.Contains(text, "PuTTY-User") ||
		strings.Contains(text, "AGE-SECRET") {
		for _, match := range privateKeyBlock().FindAllStringIndex(text, -1) {
			found = append(found, Finding{Kind: privateKey, Start: match[0], End: match[1]})
		}
	}
	lower := lowerASCII(text)
	for _, rule := range rules() {
		for _, start := range linesWith(lower, rule.keywords) {
			line, _, _ := strings.Cut(text[start:], "\n")
			for _, match := range rule.pattern.FindAllStringSubmatchIndex(line, -1) {
				doubtful := rule.byContext && !looksLiteral(rule.kind, line[match[2]:match[3]])
				found = append(found, Finding{
					Kind:     rule.kind,
					Start:    start + match[2],
					End:      start + match[3],
					Doubtful: doubtful,
				})
			}
		}
	}
	return found
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] = b + 'a' - 'A'
		}
	}
	return string(lower)
}

// linesWith returns where the lines start that hold one of signs.
func linesWith(text string, keywords []string) (starts []int) {
	for _, keyword := range keywords {
		for from := 0; ; {
			at := strings.Index(text[from:], keyword)
			if at < 0 {
				break
			}
			starts = append(starts, strings.LastIndexByte(text[:from+at], '\n')+1)
			end := strings.IndexByte(text[from+at:], '\n')
			if end < 0 {
				break
			}
			from += at + end
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// placeholders are signs that a value only stands in for a secret.
var placeholders = []string{"${", "$(", "{{", "%s", "%v", "***", "xxx", "...", "…", "example", "your", Mask}

// looksLiteral tells a secret from code, prose or a placeholder in its place.
func looksLiteral(kind Kind, text string) bool {
	bare := strings.TrimRight(text, ",.")
	if kind == password && !strings.ContainsAny(bare, `"'`) && strings.ContainsAny(bare, ".,)") {
		return false // an expression
	}
	text = strings.ToLower(strings.Trim(text, `\"',`))
	for _, placeholder := range placeholders {
		if strings.Contains(text, placeholder) {
			return false
		}
	}
	switch {
	case text == "" || strings.ContainsAny(text[:1], "$<{%"):
		return false
	case kind == connectionString:
		return text != "password" && text != "pass"
	}
	return len(text) >= 6 && strings.ContainsAny(text, "0123456789") &&
		strings.ContainsAny(text, "abcdefghijklmnopqrstuvwxyz") && !strings.ContainsAny(text, " ([")
}
