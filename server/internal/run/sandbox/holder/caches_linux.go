package holder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/process/confine/helper"
)

// caches are mounted once for all commands, so that their locks and writes are shared.
type caches struct {
	dir string

	mu      sync.Mutex
	sources map[Cache]string
}

func (c *caches) open(wanted []Cache) (places []helper.Place, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cache := range wanted {
		if c.sources[cache] == "" {
			source, err := c.mount(cache)
			if err != nil {
				return nil, err
			}
			c.sources[cache] = source
		}
		places = append(places, helper.Place{
			Path: cache.Path, Source: c.sources[cache], Access: helper.Write, IsPrivate: true, Optional: true,
		})
	}
	return places, nil
}

// mount gives the folder that stands in for a cache. Where no overlay can be had, it starts empty.
func (c *caches) mount(cache Cache) (string, error) {
	dir := filepath.Join(c.dir, filepath.Base(cache.Path)+"-"+fschange.Hash([]byte(cache.Path))[:8])
	plain := filepath.Join(dir, "plain")
	if err := os.MkdirAll(plain, 0o700); err != nil || !cache.ShowsUsers {
		return plain, err
	}
	changes, work := filepath.Join(dir, "changes"), filepath.Join(dir, "work")
	if err := errors.Join(os.MkdirAll(changes, 0o700), os.MkdirAll(work, 0o700)); err != nil {
		return "", err
	}
	// By descriptors, since the options cannot hold every path.
	options := "userxattr"
	for layer, path := range map[string]string{"lowerdir": cache.Path, "upperdir": changes, "workdir": work} {
		folder, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return plain, nil //nolint:nilerr // the user has just deleted theirs
		}
		defer unix.Close(folder)
		options += fmt.Sprintf(",%s=/proc/self/fd/%d", layer, folder)
	}
	_ = unix.Mount("overlay", plain, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
	return plain, nil
}
