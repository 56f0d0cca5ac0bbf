package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"os"
	"sync"
	"time"

	system "github.com/zalando/go-keyring"

	"deskhand/server/internal/host/fs/fspath"
)

const (
	service = "Deskhand"
	// answerTimeout leaves time to type the keyring's password.
	answerTimeout = 15 * time.Second
	// retryDelay keeps a prompt that was dismissed from coming straight back.
	retryDelay = time.Minute
)

// sealingKey is a home's entry in the system's keyring.
type sealingKey struct {
	fetch         func() (string, error)
	answerTimeout time.Duration

	mu     sync.Mutex
	latest *attempt
}

// attempt is one request to the keyring. It cannot be cancelled, so it is
// left running: an answer that comes late still counts.
type attempt struct {
	deadline time.Time
	done     chan struct{}
	cipher   cipher.AEAD
	err      error
}

func keyOf(home string) *sealingKey {
	return &sealingKey{answerTimeout: answerTimeout, fetch: func() (string, error) {
		if os.Getenv("DESKHAND_KEYRING") == "file" {
			return "", errors.New("DESKHAND_KEYRING turns it off")
		}
		// The keyring's entry for a temporary home would stay behind for ever.
		// This also keeps every test away from the user's keyring.
		if temp, err := fspath.ResolveTyped(os.TempDir()); err == nil && fspath.Within(temp, home) {
			return "", errors.New("a temporary home does not use it")
		}
		return fetchKey(home)
	}}
}

func fetchKey(home string) (string, error) {
	if err := checkSessionBus(); err != nil {
		return "", err
	}
	key, err := system.Get(service, home)
	if errors.Is(err, system.ErrNotFound) {
		key = rand.Text() + rand.Text()
		err = system.Set(service, home, key)
	}
	return key, err
}

func (k *sealingKey) get() (cipher.AEAD, error) {
	a := k.currentAttempt()
	select {
	case <-a.done:
	case <-time.After(time.Until(a.deadline)):
	}
	if !a.ended() {
		return nil, errors.New("it is locked, or does not answer")
	}
	return a.cipher, a.err
}

// currentAttempt returns the latest attempt, or starts one if none was made or a retry is due.
func (k *sealingKey) currentAttempt() *attempt {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.latest != nil && !k.latest.dueForRetry() {
		return k.latest
	}
	a := &attempt{deadline: time.Now().Add(k.answerTimeout), done: make(chan struct{})}
	k.latest = a
	go func() {
		defer close(a.done)
		key, err := k.fetch()
		if err != nil {
			a.err = err
			return
		}
		sum := sha256.Sum256([]byte(key))
		block, _ := aes.NewCipher(sum[:]) // it fails only for a key of the wrong size
		a.cipher, a.err = cipher.NewGCMWithRandomNonce(block)
	}()
	return a
}

func (a *attempt) dueForRetry() bool {
	return a.ended() && a.err != nil && time.Since(a.deadline) >= retryDelay
}

func (a *attempt) ended() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}
