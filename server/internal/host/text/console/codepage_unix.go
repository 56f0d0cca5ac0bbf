//go:build unix

package console

import (
	"cmp"
	"os"
	"strings"
)

// codePage is the character set of a locale such as ru_RU.CP866@modifier.
func codePage() string {
	locale := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"))
	_, name, _ := strings.Cut(locale, ".")
	name, _, _ = strings.Cut(name, "@")
	return name
}
