package keyring

import (
	"encoding/base64"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fspath"
)

func ringWith(home string, fetch func() (string, error)) *Ring {
	ring := Open(home)
	ring.key.fetch = fetch
	return ring
}

func holding(key string) func() (string, error) { return func() (string, error) { return key, nil } }

func set(t *testing.T, ring *Ring, name, secret string) {
	t.Helper()
	if err := ring.Set(name, secret); err != nil {
		t.Fatal(err)
	}
}

func TestATemporaryHomeUsesOnlyItsFile(t *testing.T) {
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+t.TempDir()+"/none")
	home, _ := fspath.ResolveTyped(t.TempDir())
	ring := Open(home)
	set(t, ring, "a", "one\xff")
	if _, err := ring.key.get(); err == nil || !strings.Contains(err.Error(), "temporary") {
		t.Errorf("the keyring was tried: %v", err)
	}
	if secret, err := Open(home).Get("a"); secret != "one\xff" || err != nil {
		t.Errorf("got %q, %v", secret, err)
	}
	if err := errors.Join(ring.Delete("a"), ring.Delete("a")); err != nil {
		t.Fatal(err)
	}
	if _, err := ring.Get("a"); !errors.Is(err, ErrNotFound) {
		t.Errorf("after Delete: %v", err)
	}
}

func TestASealedSecretNeedsItsKey(t *testing.T) {
	home := t.TempDir()
	long := strings.Repeat("secret", 2000)
	ring := ringWith(home, holding("right"))
	set(t, ring, "a", long)
	content, _ := os.ReadFile(ring.path)
	_, sealed := ring.Stored("a")
	if !sealed || strings.Contains(string(content), base64.StdEncoding.EncodeToString([]byte("secretsecret"))) {
		t.Error("the secret is not sealed")
	}
	if secret, err := ringWith(home, holding("right")).Get("a"); secret != long || err != nil {
		t.Errorf("got %d bytes, %v", len(secret), err)
	}
	if _, err := ringWith(home, holding("wrong")).Get("a"); !errors.Is(err, ErrNotFound) {
		t.Errorf("with another key: %v", err)
	}
}

func TestAHungKeyringCostsOneTimeout(t *testing.T) {
	home := t.TempDir()
	set(t, ringWith(home, holding("key")), "a", "one")
	synctest.Test(t, func(t *testing.T) {
		unlocked := make(chan struct{})
		began := time.Now()
		ring := ringWith(home, func() (string, error) { <-unlocked; return "key", nil })
		for range 3 {
			if _, err := ring.Get("a"); fault.CodeOf(err) != fault.Unavailable {
				t.Errorf("while locked: %v", err)
			}
			set(t, ring, "b", "two")
		}
		if waited := time.Since(began); waited != answerTimeout {
			t.Errorf("waited %v", waited)
		}
		close(unlocked)
		synctest.Wait()
		if secret, err := ring.Get("a"); secret != "one" || err != nil {
			t.Errorf("once unlocked: %q, %v", secret, err)
		}
	})
}
