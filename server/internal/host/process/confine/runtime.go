package confine

import (
	"bufio"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/internal/host/process/proc"
)

// systemRuntime is what programs need to start, and holds nothing of the user's.
var systemRuntime = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/group", "/etc/os-release",
	"/etc/mime.types",
	"/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/services",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates", "/etc/crypto-policies",
	"/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem",
}

// runtimeOf lists what a command needs to read in order to start.
func runtimeOf(command proc.Command) []string {
	paths := slices.Clone(systemRuntime)
	for _, program := range []string{command.Path, interpreterOf(command)} {
		if resolved, err := filepath.EvalSymlinks(program); err == nil && program != "" {
			paths = slices.Concat(paths, installationOf(program), installationOf(resolved))
		}
	}
	return paths
}

// installationOf finds the code that was installed with a program. It leaves
// out the rest of the prefix: ~/.local/share and ~/.cargo hold credentials.
func installationOf(program string) []string {
	if before, _, found := strings.Cut(program, "/node_modules/"); found {
		return []string{before + "/node_modules"}
	}
	paths := []string{program}
	dir := filepath.Dir(program)
	for _, part := range siblingsOf[filepath.Base(dir)] {
		paths = append(paths, filepath.Join(filepath.Dir(dir), part))
	}
	return paths
}

// siblingsOf lists, by the name of a program's folder, what the program needs next to that folder.
var siblingsOf = map[string][]string{
	"bin":   {"lib", "lib64", "libexec", "pyvenv.cfg"},
	"shims": {"shims", "libexec", "plugins", "pyenv.d", "rbenv.d", "version", "versions"}, // pyenv and the like
}

// interpreterOf is the program that a script's first line names, or "".
func interpreterOf(command proc.Command) string {
	file, err := os.Open(command.Path)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReaderSize(file, 256).ReadSlice('\n') // the kernel reads no more
	rest, isScript := strings.CutPrefix(string(line), "#!")
	if !isScript {
		return ""
	}
	// Only the word that is run counts, or the line could name any program to have it readable.
	words := strings.Fields(rest)
	if len(words) > 1 && filepath.Base(words[0]) == "env" {
		words = words[1:]
		if words[0] == "-S" {
			words = words[1:]
		}
	}
	if len(words) == 0 {
		return ""
	}
	path, _ := proc.NewEnv(command.Env).Find(words[0], command.Dir)
	return path
}
