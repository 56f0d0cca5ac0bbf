package main

import (
	"context"
	"os"
	"os/exec"
	"strings"
)

// gitCommand runs git in a folder, without the user's settings.
func gitCommand(ctx context.Context, folder string, args ...string) *exec.Cmd {
	config := []string{"-c", "user.name=bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0"}
	cmd := exec.CommandContext(ctx, "git", append(config, args...)...)
	cmd.Dir = folder
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	return cmd
}

// commitAll makes a folder a repository with one commit, and gives git's version.
func commitAll(ctx context.Context, folder string) (version string, err error) {
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "--quiet", "-m", "all"}, {"version"}} {
		if version, err = output(gitCommand(ctx, folder, args...)); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(version), nil
}
