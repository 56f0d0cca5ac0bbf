package known

import (
	"slices"
	"strings"

	"deskhand/server/internal/run/shells/script"
)

// versionQuestions run no code of the project's. Those of yarn, pnpm, mvn and gradle may.
var versionQuestions = map[string]string{
	"node": "--version -v", "npm": "--version -v", "python": "--version -V", "pip": "--version -V",
	"uv": "--version -V", "go": "version", "cargo": "--version -V", "rustc": "--version -V",
	"git": "--version version", "java": "--version -version", "javac": "--version -version", "ruby": "--version -v",
	"gcc": "--version", "g++": "--version", "cc": "--version", "clang": "--version", "make": "--version",
	"cmake": "--version", "rg": "--version", "jq": "--version", "bash": "--version", "deno": "--version",
}

func asksVersion(name string, arguments []script.Word) bool {
	return len(arguments) == 1 && slices.Contains(strings.Fields(versionQuestions[name]), arguments[0].Text)
}

// PinFiles tell a version manager which toolchain to run. One may name a folder of the project.
var PinFiles = []string{
	"rust-toolchain", "rust-toolchain.toml", ".tool-versions", "mise.toml", ".mise.toml", ".python-version",
	".ruby-version", ".node-version", ".java-version", ".go-version",
}

// PinsOnlyVersions reports whether the content of a pin file names no place.
func PinsOnlyVersions(content string) bool {
	return !strings.ContainsAny(content, `/\`) && !strings.Contains(content, "path") && !strings.Contains(content, "..")
}
