package tunnel

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"deskhand/server/control"
	"deskhand/server/internal/core/config"
)

const (
	manifestName = "cloudflared-manifest.json"
	// savedSumsName holds the sums of a set's files, as they were unpacked.
	savedSumsName = "sums.json"
	// lastGoodName holds the tag of the last set whose client came up.
	lastGoodName   = "last-good"
	maxMemberBytes = 512 << 20
)

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

// members are the files of a set. No other name is taken from an archive.
var members = []string{executable(flavor), executable("cloudflared"), manifestName}

// downloadDir is the folder of downloads. Each release's set of files lies under its tag.
type downloadDir string

// client is a tunnel client that has passed its checks.
type client struct {
	path, version string
	// warning says why it is not the one that was wanted.
	warning string
}

func (d downloadDir) path(parts ...string) string {
	return filepath.Join(string(d), filepath.Join(parts...))
}

// wanted returns the client that the settings name, downloading it if need be.
func (d downloadDir) wanted(ctx context.Context, settings control.TunnelSettings, downloading func()) (client, error) {
	if settings.Binary != "" {
		version, err := clientVersion(ctx, settings.Binary, settings.Version)
		return client{path: settings.Binary, version: version}, err
	}
	if pinned, err := d.open(settings.Version); err == nil {
		return pinned, nil
	}
	found, err := findRelease(ctx, settings)
	if err != nil {
		return client{}, err
	}
	if kept, err := d.open(found.Tag); err == nil {
		return kept, nil
	}
	downloading()
	if err := d.install(ctx, found); err != nil {
		return client{}, err
	}
	return d.open(found.Tag)
}

// lastGood returns the set that came up last, or else any that is whole.
func (d downloadDir) lastGood() (client, bool) {
	proven, _ := os.ReadFile(d.path(lastGoodName))
	for _, tag := range append([]string{string(proven)}, d.tags()...) {
		if kept, err := d.open(tag); err == nil {
			return kept, true
		}
	}
	return client{}, false
}

// tags lists the sets, about newest first.
func (d downloadDir) tags() (tags []string) {
	entries, _ := os.ReadDir(string(d)) // without the folder there are none
	for _, entry := range slices.Backward(entries) {
		if config.TunnelVersion.MatchString(entry.Name()) {
			tags = append(tags, entry.Name())
		}
	}
	return tags
}

// markGood notes that a set came up, and drops the others.
func (d downloadDir) markGood(tag string) error {
	err := os.WriteFile(d.path(lastGoodName), []byte(tag), 0o600)
	return errors.Join(err, d.dropAllBut(tag))
}

func (d downloadDir) dropAllBut(keep ...string) (err error) {
	for _, tag := range d.tags() {
		if !slices.Contains(keep, tag) {
			err = errors.Join(err, os.RemoveAll(d.path(tag)))
		}
	}
	return err
}

// open returns a set's client, if no file of the set has changed.
func (d downloadDir) open(tag string) (client, error) {
	if !config.TunnelVersion.MatchString(tag) {
		return client{}, os.ErrNotExist
	}
	var receipt map[string]string
	text, err := os.ReadFile(d.path(tag, savedSumsName))
	if err == nil {
		err = json.Unmarshal(text, &receipt)
	}
	sums, sumErr := sumsOf(d.path(tag))
	if err != nil || sumErr != nil || !maps.Equal(sums, receipt) {
		return client{}, fmt.Errorf("the files of the tunnel client %s have changed since they were checked", tag)
	}
	return client{path: d.path(tag, members[0]), version: tag}, nil
}

func sumsOf(dir string) (map[string]string, error) {
	sums := map[string]string{}
	for _, name := range members {
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		hash := sha256.New()
		_, err = io.Copy(hash, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		sums[name] = hex.EncodeToString(hash.Sum(nil))
	}
	return sums, nil
}
