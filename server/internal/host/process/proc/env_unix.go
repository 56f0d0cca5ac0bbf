//go:build unix

package proc

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

var loginEnv = sync.OnceValue(func() []string {
	usual := "/bin/bash"
	if runtime.GOOS == "darwin" {
		usual = "/bin/zsh"
	}
	return askShell(cmp.Or(os.Getenv("SHELL"), usual))
})

// KeepOwnEnv spares a helper that was started with UserEnv from asking the login shell again. Call it first.
func KeepOwnEnv() { loginEnv = func() []string { return nil } }

// askShell returns what the user's start-up files add to the environment.
func askShell(shell string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	mark := rand.Text() // start-up files print greetings
	// Interactive, because version managers set themselves up in .bashrc and .zshrc.
	cmd := exec.CommandContext(ctx, shell, "-i", "-l", "-c", "printf "+mark+"; /usr/bin/env -0; printf "+mark)
	cmd.Dir, _ = os.UserHomeDir()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 200 * time.Millisecond // an agent that the start-up files launch may keep the pipe open
	inherited := os.Environ()
	output, err := cmd.Output()
	parts := strings.Split(string(output), mark)
	if len(parts) != 3 {
		slog.Warn("the login shell gave no environment; commands get Deskhand's own", "shell", shell, "error", err)
		return nil
	}
	return slices.DeleteFunc(strings.Split(parts[1], "\x00"), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		unchanged := name != "PATH" && slices.Contains(inherited, entry)
		shellsOwn := slices.Contains([]string{"_", "PWD", "OLDPWD", "SHLVL"}, name)
		return unchanged || shellsOwn
	})
}

func (Env) spellings(name string) []string { return []string{name} }

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
