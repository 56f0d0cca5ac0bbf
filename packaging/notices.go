package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const noticesName = "THIRD-PARTY-NOTICES.txt"

var licenceFile = regexp.MustCompile(
	`(?i)^(licen[cs]e|copying|notice|patents|unlicense)([-_][\w-]+)?(\.(txt|md|mit|bsd))?$`)

// writeLicences puts Deskhand's licence in dir, with those of Go and of every
// module that the program says it holds.
func (f *flavour) writeLicences(dir string) error {
	query := []string{"list", "-m", "-f", "{{.Path}} {{.Version}}\t{{.Dir}}"}
	for _, module := range f.info.Deps {
		query = append(query, module.Path)
	}
	modules, listErr := run("go", query...)
	root, rootErr := run("go", "env", "GOROOT")
	ofGo, goErr := os.ReadFile(filepath.Join(root, "LICENSE"))
	own, ownErr := os.ReadFile("LICENSE")
	if err := errors.Join(listErr, rootErr, goErr, ownErr); err != nil {
		return err
	}
	notices := fmt.Appendf(nil, "Deskhand includes the software below, under these terms.\n%s",
		notice("Go "+f.info.GoVersion, ofGo))
	for line := range strings.SplitSeq(modules, "\n") {
		module, source, _ := strings.Cut(line, "\t")
		found, err := noticesOf(module, os.DirFS(source))
		if err != nil {
			return err
		}
		notices = append(notices, found...)
	}
	return errors.Join(write(filepath.Join(dir, "LICENSE.txt"), own), write(filepath.Join(dir, noticesName), notices))
}

// noticesOf looks in every folder, since fonts and C libraries bring their own.
func noticesOf(module string, source fs.FS) (notices string, _ error) {
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir() || !licenceFile.MatchString(entry.Name()):
			return nil
		}
		text, err := fs.ReadFile(source, path)
		notices += notice(module+": "+path, text)
		return err
	})
	if err == nil && notices == "" {
		err = fmt.Errorf("%s has no licence file, so it may not be shipped", module)
	}
	return notices, err
}

func notice(title string, text []byte) string {
	rule := strings.Repeat("=", 78)
	return fmt.Sprintf("\n%s\n%s\n%s\n\n%s\n", rule, title, rule, strings.TrimSpace(string(text)))
}
