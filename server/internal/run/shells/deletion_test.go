//go:build !windows

package shells

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deskhand/server/internal/host/process/proc"
)

// folderDisk is the real disk, within one folder.
type folderDisk string

func (d folderDisk) holds(path string) bool {
	return strings.HasPrefix(filepath.Clean(path)+"/", string(d)+"/")
}

func (d folderDisk) ReadDir(path string) ([]fs.DirEntry, error) {
	if !d.holds(path) {
		return nil, fs.ErrNotExist
	}
	return os.ReadDir(path)
}

func (d folderDisk) Lstat(path string) (fs.FileInfo, error) {
	if !d.holds(path) {
		return nil, fs.ErrNotExist
	}
	return os.Lstat(path)
}

var filesToDelete = []string{
	"-f", ".hidden", "a.log", "a.txt", "b.log", "home/notes", "my file", "src/a.c", "src/a.o", "src/deep/b.o",
}

func placeWithFiles(tb testing.TB) Place {
	dir := tb.TempDir()
	for _, name := range filesToDelete {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(name), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	env := []string{"HOME=" + dir + "/home", "PATH=" + os.Getenv("PATH"), "TOKEN=a.txt"}
	return Place{Dir: dir, Env: proc.NewEnv(env)}
}

func deletionsOf(place Place, script string) []Deletion {
	return place.Deletions(folderDisk(place.Dir), []string{"/bin/bash", "-c", "--", script})
}

func foreseenFiles(place Place, script string) (names []string) {
	deletions := deletionsOf(place, script)
	for _, name := range filesToDelete {
		path := filepath.Join(place.Dir, name)
		takesIt := func(deletion Deletion) bool {
			target := filepath.Clean(deletion.Path)
			return target == path || deletion.Reach == WholeFolder && strings.HasPrefix(path, target+"/")
		}
		if slices.ContainsFunc(deletions, takesIt) {
			names = append(names, name)
		}
	}
	return names
}

var deletingScripts = []string{
	`rm a.txt`, `/bin/rm -f a.txt missing b.log`, `\rm a.txt`, `rm src`, `rm src -r`, `rm -rf .`, `rm -- -f`,
	`cd src && rm -rf deep a.o`, `cd src; cd deep; rm ../a.c`, `cd src || exit 1; rm a.c; cd -; rm a.txt`,
	`(cd src && rm a.o); rm a.txt`, `cd src | true; rm a.txt`, `pushd src; rm a.c; popd; rm a.log`,
	`cd && rm notes`, `rm ~/notes`, `rm "$HOME/notes" "$PWD/a.txt"`, `rm -f '~/notes'`, `rm "$(pwd)/a.txt"`,
	`rm *.log`, `rm -f '*.log'`, `rm -rf ./*`, `rm src/*/*.o`, `rm {a,b}.log src/a.{c,o}`,
	`rm "my file"`, `rm my\ file`, `rm -f my file`, `unlink a.txt`, `rmdir src`,
	`D=src; rm -r "${D:?}/deep"`, `export D=src/deep && rm -r $D`, `A=1 rm a.txt`,
	`if [ -f a.txt ]; then rm a.txt; fi`, `[ -d src ] && { echo x; rm -r src; }`, `false || rm a.txt`,
	`case x in x) rm a.txt;; esac`, `for f in *.log; do rm "$f"; done`, `for f in src/*.c; do rm "${f%.c}.o"; done`,
	`tidy() { rm "$1"; }; tidy a.txt`, `tidy() { rm "$@"; }; tidy a.txt 'my file'`, `tidy() { rm a.txt; }`,
	`sh -c 'cd src && rm a.o'; rm a.txt`, `bash -ec 'rm "$1"' _ a.txt`, `eval "rm a.txt"`, `trap 'rm a.txt' EXIT`,
	`env A=1 nice -n 5 rm a.txt`, `command rm a.txt`, `command -v rm a.txt`, `time rm a.txt`, `x=$(rm a.txt)`,
	`echo rm a.txt`, `echo "x; rm a.txt" # ; rm b.log`, "cat <<EOF\nrm a.txt\nEOF\nrm b.log", "rm a.txt\nif then",
	"rm \\\n  a.txt 2>/dev/null",
	`find . -name '*.o' -delete`, `find src -type f ! -name '*.c' -delete`, `find . -maxdepth 1 -iname 'A.*' -delete`,
	`find . -type d -name deep -exec rm -rf {} +`, `find . \( -name '*.c' -o -name '*.log' \) -exec rm {} \;`,
	`find . -path ./src/deep -prune -o -name '*.o' -exec rm {} +`, `find src -mindepth 2 -delete`,
	`find . -name '*.o' -not -path '*/deep/*' -delete`, `find . -name b.o -execdir rm {} \;`, `find . -empty -delete`,
	`find . -name '*.o' -exec sh -c 'rm "$1"' _ {} \;`, `find . -name '*.log' -mtime -1 -delete`,
	`find . -name '*.log' ! -mtime +1 -delete`, `find . -name '*.o' -exec echo rm {} \;`,
	`find . -name '*.o' | xargs rm`, `find . -name 'my*' -print0 | xargs -0 rm -f`, `ls *.log | xargs -n1 rm`,
	`find src -name '*.o' | sort | xargs -I{} rm {}`, `echo a.txt b.log | xargs rm`, `rm $(find src -name '*.o')`,
	`find . -name '*.log' | while IFS= read -r f; do rm "$f"; done`,
}

func TestForeseenDeletionsAreThoseOfARealShell(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	for _, script := range deletingScripts {
		place := placeWithFiles(t)
		foreseen := foreseenFiles(place, script)
		shell := exec.CommandContext(t.Context(), "bash", "-c", script)
		shell.Dir = place.Dir
		shell.Env = place.Env.List()
		output, _ := shell.CombinedOutput() // some are meant to fail
		gone := slices.DeleteFunc(slices.Clone(filesToDelete), func(name string) bool {
			_, err := os.Lstat(filepath.Join(place.Dir, name))
			return err == nil
		})
		if !slices.Equal(foreseen, gone) {
			t.Errorf("%s: foresaw %q, but %q went\n%s", script, foreseen, gone, output)
		}
	}
}

func TestWhatOnlyRunningWouldTellIsLeftOut(t *testing.T) {
	place := placeWithFiles(t)
	for _, script := range []string{
		`rm "$TOKEN"`, `rm -rf $OUT/*`, `rm -rf "$(mktemp -d)"/src`, `cd "$OUT" && rm ../a.txt *.log`,
		`rm ${OUT:-a.txt}`, `rm ${OUT/x/a.txt}`, `f=a.txt; read f; rm $f`, `if x; then cd src; fi; rm a.txt`,
		`f=a.txt; if x; then f=b; fi; rm $f`, `cat list | xargs rm`, `find . | grep x | xargs rm`,
		`find . -name "$X" -delete`, `git clean -fd "$X"`, `git -C "$X" reset --hard`, `git reset --hard "$X"`,
	} {
		if found := deletionsOf(place, script); len(found) > 0 {
			t.Errorf("%s: foresaw %+v", script, found)
		}
	}
	if got := foreseenFiles(place, `rm "$OUT" a.txt`); !slices.Equal(got, []string{"a.txt"}) {
		t.Errorf("beside an unknown target, foresaw %q", got)
	}
}

func TestGitFormsThatDelete(t *testing.T) {
	place := placeWithFiles(t)
	for script, want := range map[string]string{
		`git rm -r src`:                          `rm . "" [src] []`,
		`git rm --cached a.txt`:                  ``,
		`git -C src -c a=b clean -ffdx -e k o`:   `clean src "" [o] [-d -x -ff --exclude=k]`,
		`git clean -fdn`:                         ``,
		`cd src && git reset -q --hard HEAD~1`:   `reset src "HEAD~1" [] []`,
		`git reset --soft HEAD~1`:                ``,
		`git checkout -- .`:                      `restore . "" [.] []`,
		`git checkout main -- a b`:               `restore . "main" [a b] []`,
		`git checkout a.txt`:                     `checkout . "" [a.txt] []`,
		`git checkout -b new main`:               ``,
		`git switch main`:                        ``,
		`git switch --discard-changes main`:      `restore . "HEAD" [:/] []`,
		`git restore --source=v1 a`:              `restore . "v1" [a] []`,
		`git restore --staged a`:                 ``,
		`git restore -SW a`:                      `restore . "HEAD" [a] []`,
		`git branch -D a b`:                      `branch . "" [a b] []`,
		`git branch --delete --force a`:          `branch . "" [a] []`,
		`git branch -d a`:                        ``,
		`git stash drop`:                         `stash . "" [stash@{0}] []`,
		`git stash clear`:                        `stash . "" [] []`,
		`git stash -u && make; git stash drop`:   ``,
		`git stash; git stash drop 'stash@{2}'`:  `stash . "" [stash@{1}] []`,
		`git commit -m 'undo git reset --hard'`:  ``,
		`git --git-dir=/other/.git reset --hard`: ``,
	} {
		var got string
		for _, deletion := range deletionsOf(place, script) {
			git := deletion.Git
			dir, _ := filepath.Rel(place.Dir, git.Dir)
			got += fmt.Sprintf("%s %s %q %v %v", git.Form, dir, git.Revision, git.Names, git.Options)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}

func TestAProgramsArgumentsAreNotExpanded(t *testing.T) {
	place := placeWithFiles(t)
	got := place.Deletions(folderDisk(place.Dir), []string{"/bin/rm", "-r", "*.log"})
	if want := []Deletion{{Path: place.Dir + "/*.log", Reach: WholeFolder}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func FuzzDeletions(f *testing.F) {
	for _, script := range deletingScripts {
		f.Add(script)
	}
	f.Add(`git -C src stash drop 1; git checkout -f; git clean -fe`)
	f.Add(`f() { f; f; rm x; }; f`)
	f.Add(`a=x; for i in {1..999}; do for j in {1..999}; do a=$a$a; done; done; rm $a`)
	f.Add(`f() { f "$@" "$@"; }; f rm`)
	f.Add(`f() { f "$1$1"; }; f rm`)
	place := placeWithFiles(f)
	f.Fuzz(func(t *testing.T, script string) {
		for _, deletion := range deletionsOf(place, script) {
			path := deletion.Path
			if deletion.Git != nil {
				path = deletion.Git.Dir
			}
			if !filepath.IsAbs(path) || !isForeseen(path) {
				t.Errorf("%q deletes at %q", script, path)
			}
		}
	})
}
