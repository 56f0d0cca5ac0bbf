package confine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/internal/host/process/proc"
)

func FuzzInterpreterIsAWordOfTheFirstLine(f *testing.F) {
	for _, seed := range []string{
		"#!/bin/sh -e\n", "#! /usr/bin/env -S sh /bin/ls\n", "#!/usr/bin/env -S", "\n#!/bin/sh",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	script := proc.Command{Path: filepath.Join(dir, "script"), Dir: dir, Env: []string{"PATH=/bin"}}
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(script.Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		line, _, _ := strings.Cut(text, "\n")
		found := interpreterOf(script)
		if found != "" && (!strings.HasPrefix(line, "#!") || !strings.Contains(line, filepath.Base(found))) {
			t.Fatalf("it is run by %s", found)
		}
	})
}
