package gitdir

import (
	"crypto/sha1"
	"path/filepath"
	"strings"
	"testing"
)

func TestRoles(t *testing.T) {
	id := strings.Repeat("ab", 20)
	for role, names := range map[Role][]string{
		Refs:    {"HEAD", "packed-refs", "refs/heads/a/b", "refs/stash", "logs/refs/stash"},
		Index:   {"index"},
		Data:    {"objects/ab/" + id[2:], "objects/pack/pack-" + id + ".idx", "logs/HEAD", "sharedindex." + id},
		Setting: {"config", "hooks/pre-commit", "MERGE_HEAD", "rebase-merge", "rebase-merge/done", "info/exclude"},
		Noise: {
			"index.lock", "refs/heads/a.lock", "FETCH_HEAD", "ORIG_HEAD", "objects/pack/tmp_pack_x", "gitk.cache",
			"objects/pack/pack-" + id + ".bitmap", "objects/info/commit-graph",
		},
	} {
		for _, name := range names {
			if got := RoleOf(name); got != role {
				t.Errorf("%s has the role %d, want %d", name, got, role)
			}
		}
	}
}

func TestOnlyEntriesThatMadeACommitHaveASubject(t *testing.T) {
	for message, subject := range map[string]string{
		"commit: Fix: the total":                         "Fix: the total",
		"commit (initial): First":                        "First",
		"commit (merge): Merge branch 'a'":               "Merge branch 'a'",
		"pull --rebase (pick): Mine":                     "Mine",
		"merge side: Merge made by the 'ort' strategy.":  "merge side",
		"merge side: Fast-forward":                       "",
		"cherry-pick: fast-forward":                      "",
		"rebase (start): checkout main":                  "",
		"rebase (finish): returning to refs/heads/topic": "",
		"reset: moving to HEAD~":                         "",
		"checkout: moving from a to b":                   "",
	} {
		if got := (logEntry{message: message}).subject(); got != subject {
			t.Errorf("%q has the subject %q, want %q", message, got, subject)
		}
	}
}

func FuzzPackedRefsStayInTheGitFolder(f *testing.F) {
	f.Add("# pack-refs with: peeled\nabc refs/tags/v1\n^def\n")
	f.Add("abc refs/../../outside\r\n")
	f.Add("^ refs/0")
	f.Fuzz(func(t *testing.T, content string) {
		all := map[string]bool{}
		for line := range strings.Lines(content) {
			if name, _ := parsePacked(line); name != "" {
				all[name] = true
				if !filepath.IsLocal(name) && filepath.Separator == '/' {
					t.Errorf("%q leads out", name)
				}
			}
		}
		for line := range strings.Lines(string(withoutPacked([]byte(content), all))) {
			if name, _ := parsePacked(line); name != "" {
				t.Errorf("%q is still there", name)
			}
		}
	})
}

func FuzzIndexMeansTheSameOnceWritten(f *testing.F) {
	entry := make(indexEntry, statSize+sha1.Size+2)
	valid := (&index{idSize: sha1.Size, entries: map[string][]indexEntry{"a": {entry}, "dir/b": {entry}}}).encode()
	f.Add(valid)
	f.Add(append([]byte("DIRC\x00\x00\x00\x04"), valid[8:]...))
	f.Fuzz(func(t *testing.T, content []byte) {
		parsed, err := parseIndex(content, sha1.Size)
		if err != nil {
			return
		}
		parsed.takeBack(parsed, parsed)
		if got := digestOfIndex(parsed.encode(), sha1.Size); got != parsed.digest() {
			t.Errorf("%q is written as something else", content)
		}
	})
}

func FuzzStashKeepsWhatOthersStashed(f *testing.F) {
	f.Add("0 a Me <me> 5 +0000\tWIP\n", "0 b Me <me> 7 +0000\tOn main: x\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		const theirs = "0 theirs You <you> 9 +0000\tmine\n"
		if strings.Contains(before+after, "theirs") {
			return
		}
		log, _ := splitStash(after)
		if got := takeBackStash(log+theirs, Move{Before: before, After: after}); !strings.Contains(got, " theirs ") {
			t.Errorf("their entry is gone from %q", got)
		}
	})
}
