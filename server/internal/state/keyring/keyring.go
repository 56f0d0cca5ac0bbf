// Package keyring keeps secrets. The system's keyring holds one key for each
// Deskhand home, and the secrets lie in a private file there, sealed with that
// key: a Windows credential is too small for many a token. Where there is no
// keyring, the file alone guards them.
package keyring

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/atomicfile"
)

// ErrNotFound says that no secret has that name.
var ErrNotFound = errors.New("no such secret is stored")

// Ring holds the secrets of one home. A home must have only one Ring.
type Ring struct {
	path string
	key  *sealingKey
	mu   sync.Mutex
}

// entry is a stored secret. Only one of its members is set.
type entry struct {
	Sealed []byte `json:"sealed,omitempty"`
	Plain  []byte `json:"plain,omitempty"`
}

// Open returns a home's Ring. It touches neither the disk nor the system's keyring.
func Open(home string) *Ring {
	return &Ring{path: filepath.Join(home, "secrets.json"), key: keyOf(home)}
}

// Get returns a secret, or ErrNotFound. It asks the system's keyring only for one that is sealed.
func (r *Ring) Get(name string) (string, error) {
	found, err := r.find(name)
	if err != nil || found.Sealed == nil {
		return string(found.Plain), err
	}
	cipher, err := r.key.get()
	if err != nil {
		return "", fault.Errorf(fault.Unavailable, "the system's keyring cannot be opened: %v", err).
			WithHint("Unlock it, and try again.")
	}
	secret, err := cipher.Open(nil, nil, found.Sealed, []byte(name))
	if err != nil {
		return "", fmt.Errorf("%w that the key in the system's keyring still opens", ErrNotFound)
	}
	return string(secret), nil
}

// Stored says whether there is such a secret, and whether the system's keyring guards it.
func (r *Ring) Stored(name string) (stored, sealed bool) {
	found, err := r.find(name)
	return err == nil, found.Sealed != nil
}

// Set stores a secret of any size: sealed, if the system's keyring answers.
func (r *Ring) Set(name, secret string) error {
	stored := entry{Plain: []byte(secret)}
	if cipher, err := r.key.get(); err == nil {
		stored = entry{Sealed: cipher.Seal(nil, nil, []byte(secret), []byte(name))}
	}
	return r.edit(func(entries map[string]entry) { entries[name] = stored })
}

// Delete forgets a secret, if there is one.
func (r *Ring) Delete(name string) error {
	if _, err := r.find(name); errors.Is(err, ErrNotFound) {
		return nil
	}
	return r.edit(func(entries map[string]entry) { delete(entries, name) })
}

func (r *Ring) find(name string) (entry, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries, err := r.load()
	found, ok := entries[name]
	if err == nil && !ok {
		err = ErrNotFound
	}
	return found, err
}

func (r *Ring) load() (map[string]entry, error) {
	entries := map[string]entry{}
	content, err := os.ReadFile(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return entries, nil
	}
	if err != nil {
		return entries, err
	}
	err = json.Unmarshal(content, &entries)
	if err != nil || entries == nil {
		// The decoder's error is left out, since it might quote a secret.
		return entries, fault.Errorf(fault.BadConfig, "%s is damaged", r.path).WithHint("Delete it, and log in again.")
	}
	return entries, nil
}

func (r *Ring) edit(change func(map[string]entry)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries, err := r.load()
	if err != nil {
		return err
	}
	change(entries)
	content, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	return atomicfile.Write(r.path, content)
}
