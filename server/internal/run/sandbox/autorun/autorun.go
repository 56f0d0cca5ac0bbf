// Package autorun takes out what a sandboxed command has put into files that other programs run or obey by
// themselves, and holds it for the user to decide on.
package autorun

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"deskhand/server/internal/host/fs/fschange"
)

// Held is content that was taken out. It lies in a folder of its own, with each file's content under its number.
type Held struct {
	// Commands are those that ran when it appeared.
	Commands []string
	Files    []HeldFile
}

// HeldFile is a file or a link as the command left it.
type HeldFile struct {
	Path string
	Mode fs.FileMode
	// Content is the name of its copy. That of a link holds the link's target.
	Content string
	// Left is the hash of what was put in its place, or a link's target. It is empty if nothing was.
	Left string
}

const listName = "list.json"

// ReadHeld reads one of the folders that a Guard has filled. One that is still being filled has no list.
func ReadHeld(dir string) (held Held, _ error) {
	text, err := os.ReadFile(filepath.Join(dir, listName))
	if err != nil {
		return held, err
	}
	return held, json.Unmarshal(text, &held)
}

// Approvals is a folder in which every sandbox sees what content was put into a file on purpose.
type Approvals string

const approvalLifetime = time.Minute

func (a Approvals) nameOf(path, hash string) string {
	return filepath.Join(string(a), fschange.Hash([]byte(path+"\x00"+hash)))
}

// Add announces content, by its hash or a link's target, just before it is written.
func (a Approvals) Add(path, hash string) error {
	return errors.Join(os.MkdirAll(string(a), 0o700), os.WriteFile(a.nameOf(path, hash), []byte{'\n'}, 0o600))
}

func (a Approvals) has(path, hash string) bool {
	info, err := os.Stat(a.nameOf(path, hash))
	return err == nil && time.Since(info.ModTime()) < approvalLifetime
}

// Prune drops those that have run out.
func (a Approvals) Prune() {
	entries, _ := os.ReadDir(string(a)) // there may be none yet
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > approvalLifetime {
			_ = os.Remove(filepath.Join(string(a), entry.Name()))
		}
	}
}
