package known

import (
	"slices"
	"strings"
	"testing"

	"deskhand/server/internal/run/shells/script"
)

func TestFormsThatDestroyOrPublishAreMarked(t *testing.T) {
	for want, commands := range map[string][]string{
		"deletes folders": {
			"rm -rf build", "cd x && sudo /bin/rm a --recursive", "Remove-Item x -Recurse", "del /s /q *.o",
			"rd /s/q x", `bash -c "ls; rm -r x"`, "echo $(rm -R x)",
		},
		"deletes files.":   {"rm a", "ls | xargs -0 rm", "Remove-Item a", "find . -name x -delete"},
		"not committed":    {"git reset --hard HEAD~1", "git checkout -- .", "git -C x restore a"},
		"does not track":   {"git clean -fdx"},
		"deletes a branch": {"git branch -D main", "git stash drop"},
		"sends commits":    {"git push -u origin main", "git push --follow-tags"},
		"overwrites or":    {"git push --force", "git push origin +main", "git push origin :old", "git push -uf"},
		"others see":       {"npm publish", "CI=1 cargo publish", "twine upload dist/*", "gh pr create"},
		"": {
			"git commit -m 'rm -rf x; git push'", "git clean -n", "git push --dry-run", "git checkout -b x",
			"git restore --staged a", "git reset HEAD a", "echo rm", "npm run publish-docs",
		},
	} {
		for _, text := range commands {
			got := strings.Join(Warnings(script.Rough(text)), " ")
			if !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s: got %q, want %q", text, got, want)
			}
		}
	}
}

func TestOnlyPlainVariablesAreNoReasonToAsk(t *testing.T) {
	if !PlainVariables(strings.Fields("CI=1 NODE_ENV=test RUST_LOG=app=debug LC_ALL=en_US.UTF-8")) {
		t.Error("plain variables ask")
	}
	for entry := range strings.FieldsSeq(`LD_PRELOAD=x NODE_OPTIONS=x PATH=x GIT_DIR=x BASH_ENV=x GOFLAGS=x XCI=1
		CI=$(x) NODE_ENV=production LC_ALL=zh_CN.GBK BROWSER=sh`) {
		if PlainVariables([]string{"CI=1", entry}) {
			t.Errorf("%s is taken for plain", entry)
		}
	}
}

func FuzzTables(f *testing.F) {
	f.Add("git log -5 --stat -- a")
	f.Add("grep -rnA3 --include=*.go -e x -- .")
	f.Add("find a ( -name b -o -newer c ) -print")
	f.Add("gci -Path a -Filter b -Recurse")
	f.Add("uv run pytest -xq a::b")
	f.Fuzz(func(t *testing.T, text string) {
		texts := strings.Split(text, " ")
		words := script.OfArguments(texts)[0].Words
		Warnings([][]string{texts})
		for _, language := range []script.Language{script.Bash, script.PowerShell, script.Cmd} {
			FolderOf(language, words)
			if Builtin(language, texts[0]) {
				ReadingOfBuiltin(language, texts[0], words[1:], false)
			}
		}
		build, builds := BuildOf(texts[0], words[1:])
		if builds && (build.Prefix < 1 || build.Prefix > len(words)) {
			t.Errorf("%q has a prefix of %d words", text, build.Prefix)
		}
		// An unknown flag in front of the others must never pass.
		unknown := slices.Insert(words[1:], 0, script.Word{Text: "--unheard-of"})
		if _, reads := ReadingOf(texts[0], unknown, false); reads && texts[0] != "echo" {
			t.Errorf("%q is understood with an unknown flag", text)
		}
	})
}
