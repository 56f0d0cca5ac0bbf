package toolchain

import (
	"os"
	"path/filepath"
	"runtime"

	"deskhand/server/internal/host/code/codebase"
)

// venvPrograms gives the folder of programs of the virtual environment in a
// folder of the tree or above it, or "".
func venvPrograms(tree *codebase.Tree, dir string) string {
	programs := "bin"
	if runtime.GOOS == "windows" {
		programs = "Scripts"
	}
	for dir := range codebase.Upward(dir) {
		for _, name := range []string{".venv", "venv", "env"} {
			if _, err := os.Stat(filepath.Join(tree.Abs(dir), name, "pyvenv.cfg")); err == nil {
				return filepath.Join(tree.Abs(dir), name, programs)
			}
		}
	}
	return ""
}

// Python gives the interpreter of the virtual environment of a tree's first Python project that has one, or "".
func Python(tree *codebase.Tree) string {
	dirs := []string{"."}
	for _, file := range tree.Files {
		if file.Name() == "pyproject.toml" || file.Name() == "requirements.txt" {
			dirs = append(dirs, file.Dir())
		}
	}
	for _, dir := range dirs {
		if programs := venvPrograms(tree, dir); programs != "" {
			return pythonIn(programs)
		}
	}
	return ""
}

func pythonIn(programs string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(programs, "python.exe")
	}
	return filepath.Join(programs, "python")
}
