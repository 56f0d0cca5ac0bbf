package walk

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// maxRuleBytes is how much of an ignore or config file is read.
const maxRuleBytes = 1 << 20

// rulesAbove collects the rules that the repository round root imposes on it,
// and gives root's path from the top of that repository.
func rulesAbove(root string) (rules *ruleFile, fromTop string) {
	if isRepository(root) {
		return nil, "" // they are loaded when the folder is entered
	}
	var names []string
	top := root
	for !isRepository(top) {
		parent := filepath.Dir(top)
		if parent == top {
			return nil, ""
		}
		names, top = append([]string{filepath.Base(top)}, names...), parent
	}
	rules = repositoryRules(top)
	for _, name := range names {
		rules = rules.with(readRegular(filepath.Join(top, fromTop, ".gitignore")), fromTop)
		fromTop += name + "/"
	}
	return rules, fromTop
}

// RepositoryOf returns the top of the work tree that holds a folder, and its
// git folder, or "" twice.
func RepositoryOf(dir string) (top, gitDir string) {
	for top = dir; !isRepository(top); top = filepath.Dir(top) {
		if filepath.Dir(top) == top {
			return "", ""
		}
	}
	return top, gitDirOf(top)
}

func gitDirOf(top string) string {
	gitDir := filepath.Join(top, ".git")
	if linked, ok := strings.CutPrefix(readRegular(gitDir), "gitdir:"); ok {
		return against(top, linked)
	}
	return gitDir
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// repositoryRules are the user's own excludes and the repository's info/exclude.
func repositoryRules(top string) *ruleFile {
	gitDir := gitDirOf(top)
	gitDir = against(gitDir, readRegular(filepath.Join(gitDir, "commondir")))
	var rules *ruleFile
	return rules.with(readRegular(against(top, excludesFile(gitDir))), "").
		with(readRegular(filepath.Join(gitDir, "info", "exclude")), "")
}

// against resolves a path that a repository's own files name. It gives "" for
// one on another host, which Windows would log in to just to look.
func against(dir, path string) string {
	path = filepath.Clean(strings.TrimSpace(path))
	if !filepath.IsAbs(path) {
		return filepath.Join(dir, path)
	}
	if volume := filepath.VolumeName(path); len(volume) > len("C:") && !strings.EqualFold(volume, filepath.VolumeName(dir)) {
		return ""
	}
	return path
}

var excludesSetting = regexp.MustCompile(`(?im)^\s*excludesfile\s*=\s*"?([^"#;\r\n]+)`)

func excludesFile(gitDir string) string {
	home, _ := os.UserHomeDir()
	home = cmp.Or(os.Getenv("HOME"), home) // git for Windows prefers HOME too
	configDir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	for _, config := range []string{filepath.Join(gitDir, "config"), filepath.Join(home, ".gitconfig"), filepath.Join(configDir, "config")} {
		if setting := excludesSetting.FindStringSubmatch(readRegular(config)); setting != nil {
			if rest, ok := strings.CutPrefix(setting[1], "~"); ok {
				return home + rest
			}
			return setting[1]
		}
	}
	return filepath.Join(configDir, "ignore")
}

// readRegular gives "" for what is missing or unreadable, as git does.
func readRegular(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	return readAndClose(file)
}

func readAndClose(file io.ReadCloser) string {
	defer func() { _ = file.Close() }()
	content, _ := io.ReadAll(io.LimitReader(file, maxRuleBytes))
	return string(content)
}
