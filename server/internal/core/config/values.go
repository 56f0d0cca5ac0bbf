package config

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fspath"
)

// ResolveWorkspace resolves an absolute path that may be a workspace.
func ResolveWorkspace(typed string) (string, error) {
	path, err := fspath.Expand(typed)
	if err == nil && !filepath.IsAbs(path) {
		err = fmt.Errorf("the workspace %q is not an absolute path", typed)
	}
	if err == nil {
		path, err = fspath.Resolve(path, fspath.Options{})
	}
	if err != nil {
		return "", fault.Errorf(fault.InvalidArgument, "%v", err)
	}
	home, _ := fspath.ResolveTyped("~")
	if fspath.IsRoot(path) || fspath.Within(path, home) {
		return "", fault.Errorf(fault.InvalidArgument,
			"%s holds your whole home or drive, which is too wide for a workspace", path).
			WithHint("Choose a project's folder.")
	}
	return path, nil
}

// CheckFolder returns an error if a workspace's folder does not exist.
func CheckFolder(path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return fault.Errorf(fault.NotFound, "the workspace %s is not a folder that exists", path)
	}
	return nil
}

// CheckMode returns an error for an unknown mode.
func CheckMode(mode control.Mode) error {
	if !slices.Contains(control.Modes, mode) {
		return fault.Errorf(fault.InvalidArgument, "the mode must be one of %v, not %q", control.Modes, mode)
	}
	return nil
}

func checkLoopback(setting, address string) error {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s must be an address and a port, such as 127.0.0.1:8765, not %q", setting, address)
	case !IsLoopback(host):
		return fmt.Errorf("%s must be a loopback address, such as 127.0.0.1, not %q", setting, address)
	}
	return nil
}

// IsLoopback reports whether a host names this computer and no other.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// parseWait reads a duration, or a number of seconds.
func parseWait(text string) (time.Duration, error) {
	wait, err := time.ParseDuration(text)
	if err != nil {
		wait, err = time.ParseDuration(text + "s")
	}
	if err != nil || wait < 0 || wait > 10*time.Minute {
		return 0, fmt.Errorf("approval_wait must be a time from 0s to 10m, such as 40s, not %q", text)
	}
	return wait, nil
}
