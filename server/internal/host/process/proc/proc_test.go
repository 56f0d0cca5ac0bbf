package proc

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestAPidAloneNamesNoProcess(t *testing.T) {
	self, ok := Identify(os.Getpid())
	if parsed, _ := ParseID(self.String()); !ok || parsed != self || !self.Alive() {
		t.Fatalf("%s, %t, parsed as %s", self, ok, parsed)
	}
	earlier := ID{PID: self.PID, Start: "1"}
	if earlier.Alive() || (ID{}).Alive() || earlier.Kill() == nil {
		t.Error("an earlier owner of this pid is taken for alive")
	}
}

func TestRelayFindsItsMarkAcrossReads(t *testing.T) {
	r := &relay{mark: []byte("MARK"), drained: make(chan struct{})}
	r.marked.Store(true)
	var output bytes.Buffer
	probe := readerFunc(func([]byte) (int, error) {
		select {
		case <-r.drained:
		default:
			t.Error("the mark was not announced")
		}
		return 0, io.EOF
	})
	r.copy(&output, io.MultiReader(iotest.OneByteReader(strings.NewReader("a MAR MMARKlate")), probe))
	if output.String() != "a MAR Mlate" {
		t.Errorf("output = %q", &output)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestMerge(t *testing.T) {
	path := func(dirs ...string) string { return "PATH=" + strings.Join(dirs, string(os.PathListSeparator)) }
	got := merge(
		NewEnv([]string{
			path("/venv", "/usr/bin", "/bin"), "PATHEXT=.CPL", "BOTH=inherited", "DESKHAND_HOME=/h", "MCP_START_MODE=x",
			"AUTH=Bearer dh_" + strings.Repeat("a", 40),
		}),
		NewEnv([]string{
			path("/nvm", "/usr/bin", "/bin"), "PATHEXT=.EXE;.CMD", "BOTH=login", "NVM_DIR=/n", "DESKHAND_KEY=k",
		}),
	).List()
	want := []string{"BOTH=inherited", "NVM_DIR=/n", path("/venv", "/nvm", "/usr/bin", "/bin"), "PATHEXT=.EXE;.CMD"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFindNeverTakesABareNameFromTheFolder(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "tool")
	if runtime.GOOS == "windows" {
		program += ".cmd"
	}
	if err := os.WriteFile(program, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	if found, ok := NewEnv([]string{"PATH=."}).Find("tool", dir); ok {
		t.Errorf("found %s", found)
	}
	for _, name := range []string{"tool", "./tool", program} {
		if found, _ := NewEnv([]string{"PATH=" + dir}).Find(name, dir); found != program {
			t.Errorf("%s: found %q", name, found)
		}
	}
}
