//go:build cgo

package verify_test

import (
	"testing"

	"deskhand/server/testenv/servertest"
)

func TestScripts(t *testing.T) { servertest.RunScripts(t, "testdata") }
