package store

import (
	"crypto/rand"
	"strings"
)

// NewID makes an id that cannot be guessed and says what it names: "op_k3f…".
func NewID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:12]) }
