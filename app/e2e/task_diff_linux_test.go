package e2e

import (
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"deskhand/server/control"
	"deskhand/server/testenv"
)

var awkwardFiles = map[string]string{
	"text.txt":                "one\ntwo\nthree\n",
	"crlf.txt":                "one\r\ntwo\r\nthree\r\n",
	"to-crlf.txt":             "one\ntwo\n",
	"latin1.txt":              "caf\xe9\nna\xefve\n",
	"unended.txt":             "one\ntwo",
	"gains-end.txt":           "one",
	"loses-end.txt":           "one\n",
	"escapes.txt":             "plain\n",
	"binary.bin":              "\x00\x01\x02\xff",
	"gone.bin":                "\x00gone",
	"emptied.txt":             "full\n",
	"filled.txt":              "",
	"gone-empty.txt":          "",
	"gains-x.sh":              "echo\n",
	"loses-x.sh":              "echo loses\n",
	"becomes-link":            "a file\n",
	"becomes-folder":          "a file too\n",
	"becomes-file/inner.txt":  "inner\n",
	"renamed.txt":             "the same\n",
	"renamed-and-edited.txt":  "a\nb\nc\nd\n",
	"renamed-by-command.txt":  "moved by mv\n",
	"folder/kept.txt":         "kept\n",
	"folder/deep/edited.txt":  "deep\n",
	"with space.txt":          "space\n",
	`say "hi" it's.txt`:       "quotes\n",
	"back\\slash\tand tab":    "tab\n",
	"żółć/日本語 名前.txt":         "letters\n",
	"old name \"é\".txt":      "an awkward rename\n",
	"looks-like-a-patch.diff": "--- a/x\n+++ b/x\n@@ -1 +1 @@\n",
}

const awkwardCommands = `set -e
printf 'one\r\ntwo\r\n' > to-crlf.txt
printf 'caf\351\nd\351j\340\n' > latin1.txt
printf 'one\n' > gains-end.txt
printf 'one' > loses-end.txt
printf '\033[2Jcleared\n' > escapes.txt
printf '\000\003\377\376' > binary.bin
printf '\000new' > new.bin
printf 'echo new\n' > new.sh
: > emptied.txt
: > new-empty.txt
rm gone.bin gone-empty.txt gone-link becomes-link becomes-folder link-becomes-file
rm -r becomes-file
chmod +x gains-x.sh new.sh
chmod -x loses-x.sh
ln -s text.txt new-link
ln -sf crlf.txt moved-link
ln -s text.txt becomes-link
echo file > link-becomes-file
echo file > becomes-file
mkdir becomes-folder
echo inner > becomes-folder/inner.txt
mv renamed-by-command.txt 'moved by command.txt'
for name in back*; do echo more >> "$name"; done`

func (in *install) writeAwkwardFiles() {
	for name, content := range awkwardFiles {
		in.write(name, content)
	}
	must(in.t, os.Chmod(in.path("loses-x.sh"), 0o755))
	for _, link := range []string{"gone-link", "moved-link", "link-becomes-file"} {
		must(in.t, os.Symlink("text.txt", in.path(link)))
	}
}

func changeAwkwardFiles(agent caller) {
	for _, name := range []string{"text.txt", "crlf.txt", "unended.txt"} {
		agent.ok("replace_exact", args{"path": name, "old": "two", "new": "2"})
	}
	for source, destination := range map[string]string{
		"renamed.txt":            "elsewhere/renamed.txt",
		"renamed-and-edited.txt": "edited-and-renamed.txt",
		"folder":                 "new folder",
		"old name \"é\".txt":     "new name 'ü'.txt",
	} {
		agent.ok("move_file", args{"source": source, "destination": destination})
	}
	for _, name := range []string{
		"filled.txt", "edited-and-renamed.txt", "new folder/deep/edited.txt", "with space.txt", `say "hi" it's.txt`,
		"żółć/日本語 名前.txt", "looks-like-a-patch.diff", "new ñ file.txt",
	} {
		agent.put(name, "a\nb\n-- changed\n")
	}
	agent.ok("run_process", args{"executable": "sh", "args": []string{"-c", awkwardCommands}})
}

func TestTaskDiffIsAPatchThatGitAppliesBothWays(t *testing.T) {
	t.Parallel()
	for name, isRepository := range map[string]bool{"in a folder": false, "in a repository": true} {
		t.Run(name, func(t *testing.T) {
			in := newInstall(t)
			in.writeAwkwardFiles()
			if isRepository {
				in.makeRepository()
			}
			start := in.treeOf(in.workspace)
			copied := t.TempDir()
			must(t, exec.Command("cp", "-a", in.workspace+"/.", copied).Run())
			_, agent := in.serveTrusting(in.newSecret())
			id := agent.beginTask("Change everything")
			changeAwkwardFiles(agent)
			end := in.treeOf(in.workspace)
			in.write("text.txt", "the files have moved on\n")

			patch := in.wantExit(0, "task", "diff", id)
			if want := "The patch applies in " + in.workspace + "\n"; patch.stderr != want {
				t.Fatalf("it said %q, want %q", patch.stderr, want)
			}
			if encoded := query[control.Patch](in, "task", "diff", id); string(encoded.Content) != patch.stdout {
				t.Error("-o json holds another patch")
			}
			in.wantPatched(copied, patch.stdout, end)
			in.wantPatched(copied, patch.stdout, start, "-R")

			part := in.wantExit(0, "task", "diff", id, "--path", "latin1.txt", "--path", "żółć")
			partly := maps.Clone(start)
			for _, name := range []string{"latin1.txt", "żółć/日本語 名前.txt"} {
				partly[name] = end[name]
			}
			in.wantPatched(copied, part.stdout, partly)

			none := in.wantExit(1, "task", "diff", id, "--path", "untouched.txt")
			if none.stdout != "" {
				t.Errorf("the patch of an untouched file is %q", none.stdout)
			}
			testenv.WantIn(t, none.stderr, "did not change")
		})
	}
}

func TestTaskDiffOfRenamesThatReuseNames(t *testing.T) {
	t.Parallel()
	for name, moves := range map[string][][2]string{
		"a swap":                 {{"a", "t"}, {"b", "a"}, {"t", "b"}},
		"a chain":                {{"b", "c"}, {"a", "b"}},
		"over another file":      {{"a", "b"}},
		"a file into its folder": {{"a", "t"}, {"t", "a/inner"}},
		"a folder into its file": {{"d/inner", "t"}, {"d", "e"}, {"t", "d"}},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInstall(t)
			for _, name := range []string{"a", "b", "d/inner", "d/other"} {
				in.write(name, name+"\n")
			}
			in.makeRepository()
			start := in.treeOf(in.workspace)
			_, agent := in.serveTrusting(in.newSecret())
			id := agent.beginTask("Rename")
			for _, move := range moves {
				agent.ok("move_file", args{"source": move[0], "destination": move[1], "overwrite": true})
			}
			end := in.treeOf(in.workspace)
			patch := in.wantExit(0, "task", "diff", id).stdout
			in.wantPatched(in.workspace, patch, start, "-R")
			in.wantPatched(in.workspace, patch, end)
		})
	}
}

func (in *install) wantPatched(folder, patch string, want snapshot, flags ...string) {
	in.t.Helper()
	apply := in.gitCommand(folder, append([]string{"apply"}, flags...)...)
	apply.Stdin = strings.NewReader(patch)
	if output, err := apply.CombinedOutput(); err != nil {
		in.t.Fatalf("git apply %q: %v\n%s", flags, err, output)
	}
	if diff := cmp.Diff(want, in.treeOf(folder)); diff != "" {
		in.t.Fatalf("after git apply %q the tree differs (-want +got):\n%s", flags, diff)
	}
}
