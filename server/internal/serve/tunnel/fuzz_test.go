package tunnel

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func FuzzListedSumIsThatOfTheName(f *testing.F) {
	f.Add("00  a.zip.sig\r\n", "ABC *a.zip\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		want := listedSum(before, "a.zip")
		if !strings.Contains(before, "a.zip") && want != "" {
			t.Fatalf("it found %q", want)
		}
		if got := listedSum(before+"\nFE  a.zip\n"+after, "a.zip"); got != want && (got != "fe" || want != "") {
			t.Fatalf("it found %q", got)
		}
	})
}

func FuzzUnpackWritesOnlyItsMembers(f *testing.F) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, name := range append([]string{"../escape", "other"}, members...) {
		member, _ := writer.Create(name)
		_, _ = io.WriteString(member, name)
	}
	_ = writer.Close()
	f.Add(archive.Bytes())
	f.Fuzz(func(t *testing.T, content []byte) {
		root := t.TempDir()
		path := filepath.Join(root, "archive")
		dir := filepath.Join(root, "out")
		if err := errors.Join(os.WriteFile(path, content, 0o600), os.Mkdir(dir, 0o700)); err != nil {
			t.Fatal(err)
		}
		err := unpack(path, dir)
		beside, _ := os.ReadDir(root)
		within, _ := os.ReadDir(dir)
		stray := slices.ContainsFunc(within, func(entry os.DirEntry) bool {
			return !entry.Type().IsRegular() || !slices.Contains(members, entry.Name())
		})
		if stray || len(beside) != 2 || err == nil && len(within) != len(members) {
			t.Fatalf("it left %v and %v: %v", beside, within, err)
		}
	})
}

func FuzzMetricIgnoresLabelsAndOtherLines(f *testing.F) {
	f.Add("a} 9 {", "# HELP polls 1\npolls_total 3")
	f.Fuzz(func(t *testing.T, label, other string) {
		text := fmt.Sprintf("polls{a=%q} 2 1700000000\npolls 0.5\n%s",
			label, strings.ReplaceAll("\n"+other, "\npolls", "\npolls_"))
		if sum := metric(text, "polls"); sum != 2.5 {
			t.Fatalf("%q sums to %v", text, sum)
		}
	})
}

func FuzzTranscriptHidesTheKeyHoweverItArrives(f *testing.F) {
	f.Add("level=WARN msg=", "\x1b[2J\nnext", uint16(0), uint8(3))
	f.Add("", "", uint16(maxLine-5), uint8(200))
	const key = "sk-SECRETSECRET-end"
	f.Fuzz(func(t *testing.T, before, after string, padding uint16, piece uint8) {
		if strings.Contains(before+after, "sk") {
			return
		}
		out := &transcript{secrets: []string{key}, emit: func(line string) {
			if strings.Contains(line, key[:4]) || strings.ContainsAny(line, "\n\r\x1b") {
				t.Fatalf("it shows %q", line)
			}
		}}
		for part := range slices.Chunk([]byte(strings.Repeat(".", int(padding))+before+key+after+"\n"), int(piece)+1) {
			_, _ = out.Write(part)
		}
	})
}
