package git

import (
	"bytes"
	"debug/elf"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/fs/walk"
	"deskhand/server/internal/host/process/confine/helper"
)

const (
	mayRead = unix.LANDLOCK_ACCESS_FS_READ_FILE
	mayRun  = unix.LANDLOCK_ACCESS_FS_EXECUTE
	mayMove = unix.LANDLOCK_ACCESS_FS_REFER
)

var systemFolders = strings.Fields("/usr /lib /lib64 /etc /opt /nix/store /gnu/store /dev /proc/self")

// startAlone starts git so that it can run only itself, and read only the system, the user's settings and some folders.
func (r *Repo) startAlone(cmd *exec.Cmd, folders []string) error {
	allowed := map[string]uint64{"/": mayMove}
	// Where the repository's git folder is, a command could have said itself, unless its top is out of reach.
	if !slices.ContainsFunc(folders, func(folder string) bool { return fspath.Within(folder, r.Root) }) {
		folders = append(folders, r.Root, walk.CommonGitDir(r.Root))
	}
	own := installationOf(r.program)
	for _, path := range slices.Concat(systemFolders, folders, userSettings(), []string{own.prefix}) {
		allowed[path] |= mayRead
	}
	for _, program := range own.programs {
		allowed[program] |= mayRead | mayRun
	}
	cmd.Path = own.programs[0]
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := helper.Landlock(unix.LandlockRulesetAttr{Handled_access_fs: mayRead | mayRun | mayMove}, allowed)
		if err == nil {
			err = cmd.Start()
		}
		started <- err
	}()
	return <-started
}

// userSettings are the user's configs, and the files that those name.
func userSettings() []string {
	const mostFiles = 50
	files := walk.UserGitConfigs()
	for i := 0; i < len(files) && i < mostFiles; i++ {
		dir := filepath.Dir(files[i])
		for _, key := range []string{"path", "excludesfile", "attributesfile"} {
			files = append(files, walk.GitPaths(files[i], key, dir)...)
		}
		if filepath.Base(files[i]) == "config" {
			files = append(files, filepath.Join(dir, "ignore"), filepath.Join(dir, "attributes"))
		}
	}
	return files
}

// installation is what it takes to run a git.
type installation struct {
	// programs begins with git itself, even if what is on PATH is a script.
	programs []string
	// prefix holds its libraries, if it has any of its own.
	prefix string
}

var installations sync.Map // installation, by the program on PATH

func installationOf(program string) installation {
	if known, found := installations.Load(program); found {
		return known.(installation)
	}
	own := installation{programs: []string{program}}
	if core, err := exec.Command(program, "--exec-path").Output(); err == nil {
		dir := string(bytes.TrimSpace(core))
		own.prefix = filepath.Join(dir, "../../lib")
		own.programs = append(own.programs, filepath.Join(dir, "git"))
	}
	if loaderOf(program) == "" && len(own.programs) > 1 {
		own.programs = own.programs[1:]
	}
	own.programs = append(own.programs, loaderOf(own.programs[0]))
	installations.Store(program, own)
	return own
}

// loaderOf is empty for a script, and for a program that needs none.
func loaderOf(program string) string {
	file, err := elf.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	for _, part := range file.Progs {
		if part.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(part.Open()) // without it git does not start, and says so
			return string(bytes.TrimRight(name, "\x00"))
		}
	}
	return ""
}
