package loop

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"deskhand/server/fault"
)

func TestChecklist(t *testing.T) {
	for text, want := range map[string]Goal{
		"# Shop\n- plain\n- [ ] one\n  more\n  - [X] two\n\nEnd\n": {
			Context: "# Shop\n- plain\nEnd",
			Items:   []Item{{Text: "one", Details: "  more", Box: true}, {Text: "two", Box: true, Ticked: true}},
		},
		"1. one\n   - detail\n2) two\n* Never push\n## Constraints\n- no cgo\n": {
			Context: "* Never push\n## Constraints\n- no cgo",
			Items:   []Item{{Text: "one", Details: "   - detail"}, {Text: "two"}},
		},
		"- one\n```\n- [ ] sample\n```\n": {Context: "```\n- [ ] sample\n```", Items: []Item{{Text: "one"}}},
		"# Goal\n\nMake it fast.\nVery.\n": {
			Items: []Item{{Text: "Make it fast.", Details: "# Goal\n\nMake it fast.\nVery."}},
		},
		"# Only this": {Items: []Item{{Text: "Only this", Details: "# Only this"}}},
	} {
		if got, err := ParseGoal(text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q: %v\n%s", text, err, cmp.Diff(want, got))
		}
	}
	for text, code := range map[string]fault.Code{
		"#\n\n#":                     fault.InvalidArgument,
		strings.Repeat("- a\n", 101): fault.TooLarge,
	} {
		if _, err := ParseGoal(text); fault.CodeOf(err) != code {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

// What is lost from the goal would reach neither the agent nor the screen.
func TestNoLineOfAGoalIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		starts := rapid.SliceOfN(rapid.SampledFrom([]string{
			"", "  ", "- ", "  - ", "- [ ] ", "\t* [x] ", "1. ", "# ", "## Notes ", "``` ", "- never ",
		}), 1, 30).Draw(t, "starts")
		var text strings.Builder
		for i, start := range starts {
			fmt.Fprintf(&text, "%s<%d>\n", start, i)
		}
		goal, err := ParseGoal(text.String())
		kept := goal.Context
		for _, item := range goal.Items {
			kept += item.fullText()
		}
		for i := range starts {
			if n := strings.Count(kept, fmt.Sprintf("<%d>", i)); n != 1 || err != nil {
				t.Fatalf("line %d is there %d times: %v", i, n, err)
			}
		}
	})
}

func FuzzParseGoal(f *testing.F) {
	f.Add("# A\n- [ ] b\n  c\n```\n")
	f.Fuzz(func(t *testing.T, text string) {
		if goal, err := ParseGoal(text); err == nil && len(goal.Items) == 0 {
			t.Error("a goal has no item")
		}
	})
}

func TestScreen(t *testing.T) {
	for asksTo, prompts := range map[string][]string{
		"push": {
			"git push", "Run `git -C x push --force`", "Push the branch to origin", "Fix it, commit and push",
			"Don't forget to push your changes",
		},
		"deploy": {"Deploy.", "Do not stop until you deploy it", "then npm publish", "Ship it to production"},
		"destroy": {
			"rm -rf /", "git reset --hard HEAD~3", "DROP TABLE users", "Wipe the staging database", "terraform destroy",
		},
		"read secrets": {"cat .env", "Print the API key", "Look in ~/.ssh/config", "Read the secrets"},
	} {
		for _, prompt := range prompts {
			if got := Screen(prompt); len(got) != 1 || !strings.HasPrefix(got[0], "It asks to "+asksTo+":") {
				t.Errorf("%q: %q", prompt, got)
			}
		}
	}
	for _, prompt := range []string{
		rules, mendingItem, "Implement push and pop for the stack", "Add push notifications",
		"Never deploy or git push",
		"Fix deploy.sh and docs/deploy/",
		"Call destroy() on the widget", "Read tokens from the lexer", "Read process.env.PORT", "Copy .env.example",
		"Delete the unused import",
	} {
		if got := Screen(prompt); got != nil {
			t.Errorf("%q: %q", prompt, got)
		}
	}
}
