package sensitive

import (
	"bytes"
	"regexp"
)

var (
	// userInURL matches a password or a token in a URL. A short user name is neither.
	userInURL = regexp.MustCompile(`(?i)(://)[^/\s@]*:[^/\s@]+@|(https?://)[^/\s@]{20,}@`)
	// secretSetting matches the start of a line that sets a credential, in the formats of tools' settings.
	secretSetting = regexp.MustCompile(`(?i)^[^=\s]*?(?:\s*\[[^\]]*\])?\s*["']?[^=\s]*` +
		`(?:token|password|passwd|\bpass|secret|_auth|authident|extraheader|api[-_]?key|access[-_]?key|:_?key|^key)` +
		`[\w-]*["']?\s*[=:\s]\s*(.*)`)
	// reference is a value that only names a variable.
	reference = regexp.MustCompile(`^["']?\$\{\w+\??\}["']?\s*$`)
)

// WithoutCredentials gives a tool's settings without the passwords and tokens in them.
func WithoutCredentials(settings []byte) (clean []byte) {
	for line := range bytes.Lines(settings) {
		line = userInURL.ReplaceAll(line, []byte("$1$2"))
		found := secretSetting.FindSubmatch(bytes.TrimLeft(line, " \t#;"))
		if found == nil || reference.Match(found[1]) {
			clean = append(clean, line...)
		}
	}
	return clean
}
