package browser

import (
	"encoding/json"
	"html"
	"net/url"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestAPasswordIsMaskedHoweverItIsEscaped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringOfN(rapid.RuneFrom([]rune(` "&<\\%+*é😀`), unicode.Letter), shortestPassword, 20, -1).
			Draw(t, "password")
		var p passwords
		p.add(password)
		quoted, _ := json.Marshal(password)
		for _, spelled := range []string{
			password, url.QueryEscape(password), url.PathEscape(password), html.EscapeString(password),
			string(quoted[1 : len(quoted)-1]),
		} {
			if masked := p.mask("=" + spelled + "="); strings.Trim(masked, "=") != "[password]" {
				t.Fatalf("%q is masked as %q", spelled, masked)
			}
		}
	})
}
