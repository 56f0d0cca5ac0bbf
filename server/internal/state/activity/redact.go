package activity

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/state/secrets"
)

// Mask stands in for a secret.
const Mask = secrets.Mask

// MaskSecrets masks the built-in kinds of secret in text.
func MaskSecrets(text string) string { return secrets.Detector{}.Mask(text) }

// Redact is MaskSecrets, cut to a length worth keeping in a record.
func Redact(text string) string { return redact(secrets.Detector{}, text, nil) }

// Redact is the package's Redact, with the user's own patterns too.
func (r *Record) Redact(text string) string { return redact(r.detector(), text, nil) }

func redact(detector secrets.Detector, text string, known []string) string {
	// A secret that straddles the cut must still be seen whole.
	text = detector.Mask(text[:min(len(text), 4*maxText)])
	for _, secret := range known {
		text = secrets.MaskKnown(text, secret)
	}
	if len(text) > maxText {
		return strings.ToValidUTF8(text[:maxText], "") + "…"
	}
	return text
}

// Content is what passed in a call. It is searched for secrets, and not kept.
type Content struct {
	Args  json.RawMessage
	Reply control.Reply
}

const (
	// maxSearched is how much of a call's arguments is searched.
	maxSearched = 1 << 20
	// maxKnown is how many of a call's secrets are remembered, to be masked in its entry.
	maxKnown = 64
)

// unescape undoes the common escapes in JSON. The names of members stay, since
// a password is recognised by the name before it.
var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\/`, "/", `\u0026`, "&",
	`\u003c`, "<", `\u003e`, ">")

// flagAndMask notes in a call's entry which kinds of secret passed, and masks them in it.
func flagAndMask(detector secrets.Detector, entry control.Activity, content Content) control.Activity {
	var known []string
	search := func(place, text string) {
		for _, finding := range detector.Find(text) {
			if finding.Doubtful {
				continue
			}
			if len(known) < maxKnown {
				known = append(known, strings.Trim(text[finding.Start:finding.End], `\"'`))
			}
			flag := control.SensitiveData{Kind: finding.Name, Severity: finding.Severity, In: place}
			if !slices.Contains(entry.Sensitive, flag) {
				entry.Sensitive = append(entry.Sensitive, flag)
			}
		}
	}
	args := content.Args[:min(len(content.Args), maxSearched)]
	search("arguments", unescape.Replace(string(args)))
	search("reply", unescape.Replace(string(content.Reply.Head)))
	for _, text := range content.Reply.Text {
		search("reply", text)
	}
	slices.SortStableFunc(entry.Sensitive, func(a, b control.SensitiveData) int {
		return cmp.Compare(secrets.Rank(b.Severity), secrets.Rank(a.Severity))
	})
	if len(entry.Sensitive) > 0 {
		entry.Severity = entry.Sensitive[0].Severity
	}

	entry.Targets = firstTargets(entry.Targets)
	for i, target := range entry.Targets {
		entry.Targets[i] = redact(detector, target, known)
	}
	for _, text := range []*string{&entry.RequestID, &entry.Tool, &entry.Summary, &entry.Command} {
		*text = redact(detector, *text, known)
	}
	return entry
}
