package walk

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"deskhand/server/testenv"
)

func FuzzIgnoreRulesAgreeWithGit(f *testing.F) {
	for _, seed := range [][2]string{
		{"*.o\n!a.o\n", "a.o"}, {"/a/**/[b-d]?\\ \r\n", "a/x/cz "}, {"{a,b}\n\\#[[:digit:]]", "#1"},
		{"**/a/\n", "b/a/c"}, {"***/a", "x/y/a"}, {"[[:punct:]][[:punct:]][[:graph:]]", "]!a"},
	} {
		f.Add(seed[0], seed[1])
	}
	dir := f.TempDir()
	git := func(t testing.TB, arguments ...string) *exec.Cmd {
		cmd := exec.Command(testenv.Need(t, "git"), arguments...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
		return cmd
	}
	if err := git(f, "init").Run(); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text, path string) {
		// Git matches bytes, and these rules match characters.
		unusual := strings.ContainsFunc(text+path, func(r rune) bool { return r == 0 || r > unicode.MaxASCII })
		if unusual || !filepath.IsLocal(path) || filepath.Clean(path) != path || path[0] == '.' || path[0] == ':' {
			return
		}
		if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var rules *ruleFile
		rules = rules.with(text, "")
		var folder string
		var ignored bool
		for name := range strings.SplitSeq(path, "/") {
			ignored = ignored || rules.ignores(folder, name, folder+name != path)
			folder += name + "/"
		}
		byGit := git(t, "check-ignore", "--no-index", "--", path).Run() == nil
		// In git alone, a class such as [!a] never matches a slash.
		excused := ignored && strings.Contains(text, "[") && strings.Contains(path, "/")
		if ignored != byGit && !excused {
			t.Fatalf("%q ignores %q: for git %v, and here %v", text, path, byGit, ignored)
		}
	})
}

func FuzzGitFileLeadsToItsRules(f *testing.F) {
	f.Add(" ", "\r\n", "[core]\n\texcludesFile = \"~/none\" # c\n")
	f.Setenv("HOME", f.TempDir())
	f.Setenv("XDG_CONFIG_HOME", "")
	top := f.TempDir()
	if err := os.MkdirAll(filepath.Join(top, "real", "info"), 0o700); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, before, after, config string) {
		for name, text := range map[string]string{
			".git":              "gitdir:" + before + "real" + after,
			"real/config":       config,
			"real/info/exclude": "mine\n",
		} {
			if err := os.WriteFile(filepath.Join(top, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		ignored := repositoryRules(top).ignores("", "mine", false)
		if !ignored && strings.TrimSpace(before+after) == "" {
			t.Fatal("the repository's own rules were not found")
		}
	})
}
