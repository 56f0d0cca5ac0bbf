package survey

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"deskhand/server/internal/run/shells/script"
	"deskhand/server/testenv"
)

// watcher hears from the kernel of every file that is opened or changed in some folders.
type watcher struct {
	fd      int
	folders map[int32]string
}

const changes = unix.IN_MODIFY | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ATTRIB

func watch(t *testing.T, top string) watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	testenv.Must(t, err)
	t.Cleanup(func() { _ = unix.Close(fd) })
	w := watcher{fd: fd, folders: map[int32]string{}}
	testenv.Must(t, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		id, err := unix.InotifyAddWatch(fd, path, unix.IN_ACCESS|changes)
		w.folders[int32(id)] = path
		return err
	}))
	return w
}

// heard gives the files that have been read, and all that has changed, since it was last called.
func (w watcher) heard() (read, changed []string) {
	buffer := make([]byte, 1<<20)
	n, _ := unix.Read(w.fd, buffer) // it fails if nothing has happened
	events := bytes.NewBuffer(buffer[:max(n, 0)])
	for {
		var event unix.InotifyEvent
		if binary.Read(events, binary.NativeEndian, &event) != nil {
			return read, changed
		}
		name := bytes.TrimRight(events.Next(int(event.Len)), "\x00")
		path := filepath.Join(w.folders[event.Wd], string(name))
		if event.Mask&changes != 0 {
			changed = append(changed, path)
		} else if event.Mask&unix.IN_ISDIR == 0 {
			read = append(read, path)
		}
	}
}

// vocabulary is what random commands are made of. Much of it tries to reach what is not judged.
type vocabulary struct{ starts, words, joints []string }

func (v vocabulary) commands() *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		var text strings.Builder
		for i := range rapid.IntRange(1, 3).Draw(t, "steps") {
			if i > 0 {
				text.WriteString(rapid.SampledFrom(v.joints).Draw(t, "joint"))
			}
			text.WriteString(rapid.SampledFrom(v.starts).Draw(t, "start"))
			for _, word := range rapid.SliceOfN(rapid.SampledFrom(v.words), 0, 3).Draw(t, "words") {
				text.WriteString(" " + word)
			}
		}
		return text.String()
	})
}

func list(items string) []string {
	return strings.Split(strings.Join(strings.Fields(items), " "), " · ")
}

var posixVocabulary = vocabulary{
	starts: list(`cat · head · tail -n1 · grep line · grep -r line · grep -R · grep · sort · uniq · sed -n 1p
		· sed · wc · diff · diff -r · cut -c1- · ls · find · echo · cd conf · cd src · cd shortcut ·
		cd .. · false · (cat a.txt) · nl · cmp · timeout 9 cat · LC_ALL=C cat`),
	words: list(`a.txt · src · conf · keys · links · . · .. · .env · conf/.env · main.go · ../a.txt ·
		../conf/.env · * · */* · .* · */.e* · c?nf/.en? · [a-c]* · 'b c.txt' · b\ c.txt · "a".txt ·
		'*' · \* · ~ · ~/notes.txt · links/plain · shortcut/.. · shortcut/* · -- · - · -r · -e · -f
		· -o · -n · -i · -a · --include=*.go · --exclude=.env · --exclude-dir=conf ·
		{a.txt,conf/.env} · $PWD · 'w x' · # · a#b · ' · " · \ · <a.txt · <conf/.env · >x · 2>&1 ·
		>/dev/null · &>/dev/null · \; · ';'`),
	joints: []string{"; ", " && ", " || ", " | ", "\n", " & "},
}

var powerShellVocabulary = vocabulary{
	starts: list(`Get-Content · gc -Raw · Select-String line · sls · gci · gci -Recurse · gci -Recurse -Force
		· Get-Item · cd conf · cd src · cd shortcut · echo · cat · grep -r line · select -First 1 ·
		gci conf -Force | sls line · gci -Recurse src | sls line`),
	words: list(`a.txt · src · conf · keys · links · . · .. · .env · conf/.env · main.go · ../a.txt · * ·
		src/* · *.txt · 'conf/*' · CONF/.ENV · conf\.env · 'b c.txt' · "a.txt" · a.txt,conf/.env · ~
		· links/plain · -Path · -Filter · -Include · -Exclude · -LiteralPath · -Force · -Recurse ·
		-- · 2>&1 · 2>$null · >x · ' · #`),
	joints: []string{"; ", " && ", " || ", " | ", "\n"},
}

// The kernel is the judge: a command that runs unasked reads only files that were judged, and changes none.
func TestRealShellsDoOnlyWhatWasJudged(t *testing.T) {
	for _, shell := range []struct {
		command    []string
		language   script.Language
		vocabulary vocabulary
		wanted     int // commands that read a file
	}{
		{[]string{"bash", "-c"}, script.Bash, posixVocabulary, 150},
		{[]string{"dash", "-c"}, script.Sh, posixVocabulary, 150},
		{[]string{"pwsh", "-NoProfile", "-NonInteractive", "-Command"}, script.PowerShell, powerShellVocabulary, 8},
	} {
		t.Run(shell.command[0], func(t *testing.T) {
			program := testenv.Need(t, shell.command[0])
			p := linkedProject(t)
			w := watch(t, filepath.Dir(p.root))
			p.env = p.env.With([]string{"XDG_CACHE_HOME=" + t.TempDir(), "XDG_DATA_HOME=" + t.TempDir(),
				"XDG_CONFIG_HOME=" + t.TempDir(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off"})
			commands := shell.vocabulary.commands()
			tried := map[string]bool{}
			for seed, reading := 0, 0; reading < shell.wanted; seed++ {
				if seed == 50_000 {
					t.Fatalf("only %d commands read a file", reading)
				}
				text := commands.Example(seed)
				call := p.newCall()
				verdict, found := p.survey(call, shell.language, text)
				if verdict != runs || len(call.examined) == 0 || tried[text] {
					continue
				}
				tried[text] = true
				w.heard()
				guarded := script.Insert(shell.language, text, found.Guards)
				run := exec.Command(program, append(shell.command[1:], guarded)...)
				run.Dir = p.root
				run.Env = p.env.List()
				output, _ := run.CombinedOutput() // many fail, having read what they could
				read, changed := w.heard()
				reading += min(len(read), 1)
				isJudged := func(path string) bool { return slices.Contains(call.examined, path) }
				unjudged := slices.DeleteFunc(read, isJudged)
				showsLink := bytes.Contains(output, []byte(" -> ")) // whose text may be any name
				namesSecret := bytes.Contains(output, []byte(".env")) && !strings.Contains(text, ".env") && !showsLink
				if len(unjudged)+len(changed) > 0 || namesSecret || bytes.Contains(output, []byte("denied/")) {
					t.Errorf("%q read %q, changed %q and printed:\n%s", text, unjudged, changed, output)
				}
			}
		})
	}
}
