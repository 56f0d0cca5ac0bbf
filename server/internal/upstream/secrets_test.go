package upstream

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"deskhand/server/control"
)

func TestNoCommandHidesAsASecret(t *testing.T) {
	for want, entry := range map[string]control.ServerEntry{
		`sh -c 'password="x1y2z3;reboot"'`: {
			Command: "sh",
			Args:    []string{"-c", `password="x1y2z3;reboot"`},
		},
		"x --token '${keyring:args.2}' --max-tokens 100": {
			Command: "x",
			Args:    []string{"--token", "abc123def456", "--max-tokens", "100"},
		},
		"https://h.invalid/mcp?api_key=${keyring:url}&a=b": {URL: "https://h.invalid/mcp?api_key=abc123def456&a=b"},
		"https://Xk29fJq8Lm3Zp7Rt5Vw1Yb6Nc4Hd0GsAe.invalid/": {
			URL: "https://Xk29fJq8Lm3Zp7Rt5Vw1Yb6Nc4Hd0GsAe.invalid/",
		},
	} {
		if launch, _ := Describe(entry); launch != want {
			t.Errorf("it is shown as %s, not %s", launch, want)
		}
	}
}

func TestASecretThatCouldBeACommandIsPointedOut(t *testing.T) {
	for value, want := range map[string]bool{"abc123def456": false, "rm -r ~": true} {
		_, notes := Describe(control.ServerEntry{
			Command: "sh",
			Args:    []string{"-c", "$KEY"},
			Env:     map[string]string{"KEY": value},
		})
		shown := strings.Join(notes, " ")
		if strings.Contains(shown, "no plain word") != want || strings.Contains(shown, value) {
			t.Errorf("%q is shown as %s", value, shown)
		}
	}
}

func TestSealingLosesNothing(t *testing.T) {
	word := rapid.SampledFrom([]string{
		"--token", "token=", "abc123def456", " ", "&", "://u:", "@", "${HOME}", "ghp_0123456789abcdefghijklmn",
		"Bearer ",
	})
	text := rapid.Map(rapid.SliceOfN(word, 0, 6), func(words []string) string { return strings.Join(words, "") })
	texts := rapid.MapOf(rapid.SampledFrom([]string{"A", "API_KEY", "API KEY"}), text)
	rapid.Check(t, func(t *rapid.T) {
		entry := control.ServerEntry{
			URL:     text.Draw(t, "url"),
			Args:    rapid.SliceOf(text).Draw(t, "args"),
			Env:     texts.Draw(t, "env"),
			Headers: texts.Draw(t, "headers"),
		}
		sealed, found := seal(entry)
		opened := rewrite(sealed, func(_ place, text string) string {
			for key, secret := range found {
				text = strings.ReplaceAll(text, "${keyring:"+key+"}", secret)
			}
			return text
		})
		if again, _ := seal(entry); !reflect.DeepEqual(opened, entry) || !reflect.DeepEqual(again, sealed) {
			t.Fatalf("it is sealed as %+v, then as %+v, and opens as %+v", sealed, again, opened)
		}
	})
}
