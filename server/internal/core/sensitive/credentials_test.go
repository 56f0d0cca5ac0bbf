package sensitive

import (
	"bytes"
	"testing"
)

var settingsAndWhatStays = map[string]string{
	"//registry.npmjs.org/:_authToken=dummy\nfund=false\n":  "fund=false\n",
	"_auth = dummy\r\n; _password=dummy\r\n":                "",
	"  npmAuthToken: \"dummy\"\n":                           "",
	`"//example.com/:_authToken" "dummy"`:                   "",
	"key=\"-----BEGIN PRIVATE KEY-----\"\n":                 "",
	"\textraheader = AUTHORIZATION: basic dummy\n":          "",
	"\thelper = \"!f() { echo password=dummy; }; f\"\n":     "",
	"index-url = https://user:dummy@example.com/simple\n":   "index-url = https://example.com/simple\n",
	"\turl = https://dummydummydummydummydummy@example.com": "\turl = https://example.com",
}

var harmlessSettings = []string{
	"//registry.npmjs.org/:_authToken=${NPM_TOKEN}\nalways-auth=true\n",
	"[branch \"fix-token\"]\n\tmerge = refs/heads/fix-token\n",
	"\turl = ssh://git@example.com/secret-project.git\n\tsigningkey = ABC\n",
	"[submodule \"secrets\"]\n\tpath = secrets\n",
}

func TestOnlyCredentialsAreTakenOutOfSettings(t *testing.T) {
	for settings, want := range settingsAndWhatStays {
		if got := WithoutCredentials([]byte(settings)); string(got) != want {
			t.Errorf("of %q stays %q", settings, got)
		}
	}
	for _, settings := range harmlessSettings {
		if HoldsCredentials([]byte(settings)) {
			t.Errorf("%q holds credentials", settings)
		}
	}
}

func FuzzNoLineAroundACredentialLetsItThrough(f *testing.F) {
	for settings := range settingsAndWhatStays {
		f.Add(settings, settings)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		const token = "d-u-m-m-y"
		around := []byte(before + after)
		clean := WithoutCredentials([]byte(before + "\n_authToken=" + token + "\n" + after))
		if bytes.Count(clean, []byte(token)) > bytes.Count(around, []byte(token)) {
			t.Errorf("it stays in %q", clean)
		}
	})
}
