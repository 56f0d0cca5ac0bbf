// Package fspath is the one resolver of paths. A resolved path is absolute,
// holds no link and is spelled as the file system spells it, so policy can
// judge it as text; and it is opened so that a link swapped in later cannot
// lead elsewhere.
package fspath

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const (
	separator = string(filepath.Separator)
	maxLength = 4096
)

// Expand turns a path as typed (with ~, as a file URL, in any Windows
// spelling) into a plain one, which may be relative. It touches no disk.
func Expand(typed string) (string, error) {
	path := typed
	const scheme = "file://"
	switch {
	case path == "":
		return "", errors.New("the path is empty")
	case len(path) > maxLength:
		return "", fmt.Errorf("the path is %d bytes long, and the limit is %d", len(path), maxLength)
	case len(path) >= len(scheme) && strings.EqualFold(path[:len(scheme)], scheme):
		var err error
		if path, err = fromFileURL(path[len(scheme):]); err != nil {
			return "", fmt.Errorf("%s: %w", typed, err)
		}
	case path == "~" || len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1]):
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = home + path[1:]
	}
	if strings.ContainsRune(path, 0) {
		return "", fmt.Errorf("the path %q holds a NUL character", typed)
	}
	return nativeSpelling(path)
}

func fromFileURL(rest string) (string, error) {
	path, err := url.PathUnescape(rest)
	if err != nil {
		return "", err
	}
	host, below, _ := strings.Cut(path, "/")
	local := host == "" || strings.EqualFold(host, "localhost")
	windows := runtime.GOOS == "windows"
	switch {
	case local && windows && hasDrive(below):
		return below, nil
	case local:
		return "/" + below, nil
	case windows && hasDrive(path):
		return path, nil
	case windows:
		return "//" + path, nil
	}
	return "", fmt.Errorf("the file URL names another computer, %q", host)
}

func hasDrive(path string) bool {
	if len(path) < 2 || path[1] != ':' {
		return false
	}
	letter := path[0]
	return 'a' <= letter && letter <= 'z' || 'A' <= letter && letter <= 'Z'
}

// IsNetwork reports whether touching path would contact another computer.
func IsNetwork(path string) bool {
	return runtime.GOOS == "windows" && strings.HasPrefix(path, `\\`)
}

// Key maps all spellings of a resolved path to one string.
func Key(path string) string {
	switch runtime.GOOS {
	case "windows":
		return strings.ToLower(path)
	case "darwin":
		return strings.ToLower(norm.NFC.String(path))
	}
	return path
}

// Same reports whether two resolved paths name one entry.
func Same(a, b string) bool { return Key(a) == Key(b) }

// WithinAny is Within for several folders.
func WithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}

// Within reports whether path is dir or lies below it. Both are resolved.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(Key(path), Key(dir))
	return ok && dir != "" && (rest == "" || rest[0] == filepath.Separator || strings.HasSuffix(dir, separator))
}

// IsRoot reports whether path is the top of a drive or of the file system.
func IsRoot(path string) bool {
	return !IsNetwork(path) && filepath.Dir(path) == path
}

// CommonFolder is the innermost folder above all of some paths. There must be one path at least.
func CommonFolder(paths []string) string {
	folder := filepath.Dir(paths[0])
	for _, path := range paths {
		for !Within(folder, path) && filepath.Dir(folder) != folder {
			folder = filepath.Dir(folder)
		}
	}
	return folder
}
