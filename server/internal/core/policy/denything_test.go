package policy

import (
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
)

func TestDenyRulesNameThings(t *testing.T) {
	app := func(name string) tool.Thing { return tool.Thing{Kind: tool.App, Name: name} }
	for _, test := range []struct {
		pattern string
		thing   tool.Thing
		denied  bool
	}{
		{"site:bank.test", tool.SiteOf("https://bank.test"), true},
		{"site:bank.test", tool.SiteOf("http://Login.Bank.test.:8080"), true},
		{"Site: BANK.test.", tool.SiteOf("https://bank.test"), true},
		{"site:bank.test", tool.SiteOf("https://notbank.test"), false},
		{"site:bank.test", tool.SiteOf("https://bank.test.other.test"), false},
		{"site:*.bank.test", tool.SiteOf("https://a.b.bank.test"), true},
		{"site:*bank*", tool.SiteOf("https://my.notbank.test"), true},
		{"site:bücher.test", tool.SiteOf("https://xn--bcher-kva.test"), true},
		{"site:[::1]", tool.SiteOf("http://[::1]:3000"), true},
		{"site:*", tool.Thing{}, false},
		{"site:bank.test", app("bank.test"), false},
		{"app:KeePassXC.exe", app("keepassxc"), true},
		{"app:keepass*", app("KeePassXC"), true},
		{"app:keepass", app("keepassxc"), false},
		{"server:github", tool.Thing{Kind: tool.Server, Name: "GitHub"}, true},
		{"github", tool.Thing{Kind: tool.Server, Name: "github"}, false},
	} {
		rule, err := NewDenyRule(test.pattern, nil, strings.ToLower)
		if err != nil {
			t.Fatal(err)
		}
		r := rules(control.ModeTrust)
		r.Denied = []DenyRule{rule}
		verdict := r.Judge(tool.Effect{Kind: tool.See, Target: "it", Thing: test.thing})
		if (verdict.Outcome == Deny) != test.denied {
			t.Errorf("%q gives %s for %v", test.pattern, verdict.Outcome, test.thing)
		}
	}
}

func TestADenyRuleThatCouldNameNoThingIsRefused(t *testing.T) {
	for _, pattern := range []string{
		"site:https://bank.test", "site:bank.test/login", "site:localhost:3000", "site:", "app:/usr/bin/gedit",
	} {
		if _, err := NewDenyRule(pattern, nil, strings.ToLower); err == nil {
			t.Errorf("%q is accepted", pattern)
		}
	}
}

func TestATokenBoundsOnlyTheKindsOfThingThatItNames(t *testing.T) {
	r := rules(control.ModeTrust)
	r.Client.Things = map[tool.ThingKind][]string{tool.Server: {"mine"}}
	for thing, want := range map[tool.Thing]Outcome{
		{Kind: tool.Server, Name: "mine"}:  Allow,
		{Kind: tool.Server, Name: "other"}: Deny,
		{Kind: tool.App, Name: "other"}:    Allow,
	} {
		if got := r.Judge(tool.Effect{Kind: tool.Inspect, Thing: thing}).Outcome; got != want {
			t.Errorf("%v: %s, want %s", thing, got, want)
		}
	}
}

func TestAnUnknownKindIsNamedInItsDenial(t *testing.T) {
	refusal := rules(control.ModeTrust).Judge(tool.Effect{Kind: "teleport", Target: "it"}).Refusal
	if refusal == nil || !strings.Contains(refusal.Message, `unknown kind "teleport"`) {
		t.Errorf("the refusal is %v", refusal)
	}
}
